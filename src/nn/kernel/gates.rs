//! The LSTM cell's element-wise arithmetic, forward and backward.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::lanes::{LANES, NEGLIGIBLE};
use super::product::Strided;

/// The one gate of the four that is a tanh.
const CANDIDATE: usize = 2;

/// One step's activations. Each slice has a row a unit; `gates` has four such blocks.
pub(super) struct Forward<'a> {
    /// Sums on entry, activated gates on return.
    pub gates: &'a mut [f32],
    pub previous_cell: &'a [f32],
    pub cell: &'a mut [f32],
    pub hidden: &'a mut [f32],
}

pub(super) struct Backward<'a> {
    pub gates: &'a [f32],
    pub previous_cell: &'a [f32],
    pub cell: &'a [f32],
    pub hidden_slope: &'a [f32],
    /// This step's on entry, the previous step's on return.
    pub cell_slope: &'a mut [f32],
    /// Receives the slopes of the gates' sums.
    pub deltas: Strided<&'a mut [f32]>,
}

impl Forward<'_> {
    pub(super) fn run(self, level: Level) {
        dispatch!(level, simd => self.apply(simd));
    }

    /// Three short loops overlap their long chains of latency better than one would.
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S) {
        let len = S::f32s::LEN;
        let block = self.cell.len();
        for (gate, sums) in self.gates.chunks_exact_mut(block).enumerate() {
            // sigmoid(x) = tanh(x / 2) / 2 + 1 / 2
            let scale = if gate == CANDIDATE { 1.0 } else { 0.5 };
            let shift = 1.0 - scale;
            for sums in sums.chunks_exact_mut(len) {
                tanh(simd, load(simd, sums, 0) * scale)
                    .mul_add(scale, shift)
                    .store_slice(sums);
            }
        }
        for (index, cell) in self.cell.chunks_exact_mut(len).enumerate() {
            let at = index * len;
            let kept = load(simd, self.gates, block + at) * load(simd, self.previous_cell, at);
            let new =
                load(simd, self.gates, at).mul_add(load(simd, self.gates, 2 * block + at), kept);
            flush(simd, new).store_slice(cell);
        }
        let inputs = self
            .cell
            .chunks_exact(len)
            .zip(self.gates[3 * block..].chunks_exact(len));
        for (hidden, (cell, output)) in self.hidden.chunks_exact_mut(len).zip(inputs) {
            (load(simd, output, 0) * tanh(simd, load(simd, cell, 0))).store_slice(hidden);
        }
    }
}

impl Backward<'_> {
    pub(super) fn run(self, level: Level, width: usize) {
        dispatch!(level, simd => self.apply(simd, width));
    }

    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, width: usize) {
        let len = S::f32s::LEN;
        let block = self.cell.len();
        let units = block / LANES;
        let one = S::f32s::splat(simd, 1.0);
        let Strided {
            values: deltas,
            stride,
        } = self.deltas;
        for unit in 0..units {
            for lane in (0..width).step_by(len) {
                let at = unit * LANES + lane;
                let input = load(simd, self.gates, at);
                let forget = load(simd, self.gates, block + at);
                let candidate = load(simd, self.gates, 2 * block + at);
                let output = load(simd, self.gates, 3 * block + at);
                let squashed = tanh(simd, load(simd, self.cell, at));
                let through = load(simd, self.hidden_slope, at) * output;
                let slope =
                    through.mul_add(one - squashed * squashed, load(simd, self.cell_slope, at));
                let written = slope * input;
                let kept = flush(simd, slope * forget);
                kept.store_slice(&mut self.cell_slope[at..][..len]);
                let slopes = [
                    written * candidate * (one - input),
                    kept * load(simd, self.previous_cell, at) * (one - forget),
                    written * (one - candidate * candidate),
                    through * squashed * (one - output),
                ];
                for (gate, &slope) in slopes.iter().enumerate() {
                    let at = (gate * units + unit) * stride + lane;
                    flush(simd, slope).store_slice(&mut deltas[at..][..len]);
                }
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[at..][..S::f32s::LEN])
}

#[inline(always)]
fn flush<S: Simd>(simd: S, value: S::f32s) -> S::f32s {
    value
        .abs()
        .simd_lt(NEGLIGIBLE)
        .select(S::f32s::splat(simd, 0.0), value)
}

/// A minimax rational fit on [-8, 8], beyond which tanh is ±1 to within rounding.
#[inline(always)]
fn tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const NUMERATOR: [f32; 5] = [
        1.529_227_8e-8,
        2.193_900_4e-5,
        3.574_306_4e-3,
        0.134_467_9,
        1.0,
    ];
    const DENOMINATOR: [f32; 5] = [
        8.547_623e-7,
        3.415_707e-4,
        2.617_477_8e-2,
        0.467_801_18,
        1.0,
    ];
    let x = x.max(-8.0).min(8.0);
    // The tiny addend keeps the square of a tiny x from being a denormal.
    let square = x.mul_add(x, NEGLIGIBLE);
    let mut numerator = S::f32s::splat(simd, NUMERATOR[0]);
    let mut denominator = S::f32s::splat(simd, DENOMINATOR[0]);
    for degree in 1..NUMERATOR.len() {
        numerator = numerator.mul_add(square, NUMERATOR[degree]);
        denominator = denominator.mul_add(square, DENOMINATOR[degree]);
    }
    x * numerator / denominator
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gates_are_within_a_millionth_and_safe_at_extremes() {
        let sweep = (-40_000..40_000).map(|i| i as f32 / 2_000.0);
        let mut sums: Vec<f32> = sweep
            .chain([f32::MAX, f32::MIN, f32::INFINITY, 1e-42])
            .collect();
        sums.resize(sums.len().next_multiple_of(LANES), f32::NEG_INFINITY);
        for level in crate::nn::tests::levels() {
            let mut gates = sums.repeat(4);
            let zeros = vec![0.0; sums.len()];
            let cell = &mut zeros.clone();
            let hidden = &mut zeros.clone();
            Forward {
                gates: &mut gates,
                previous_cell: &zeros,
                cell,
                hidden,
            }
            .run(level);
            for (at, &sum) in sums.iter().enumerate() {
                let sum = f64::from(sum);
                assert!(
                    (f64::from(gates[at]) - 1.0 / (1.0 + (-sum).exp())).abs() < 1e-6,
                    "{sum}"
                );
                assert!(
                    (f64::from(gates[2 * sums.len() + at]) - sum.tanh()).abs() < 1e-6,
                    "{sum}"
                );
            }
        }
    }
}

//! The LSTM cell's element-wise arithmetic, forward and backward.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::lanes::{LANES, NEGLIGIBLE};
use super::product::PITCH;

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
    /// Receives the slopes of the gates' sums, in rows that are [`PITCH`] apart.
    pub deltas: &'a mut [f32],
}

/// The four gates' rows, in PyTorch's order.
struct Gates<T> {
    input: T,
    forget: T,
    candidate: T,
    output: T,
}

impl<T> Gates<T> {
    #[inline(always)]
    fn of(mut blocks: impl Iterator<Item = T>) -> Self {
        let mut next = || blocks.next().expect("a layer has four gates");
        Self {
            input: next(),
            forget: next(),
            candidate: next(),
            output: next(),
        }
    }
}

impl Forward<'_> {
    pub(super) fn run(self, level: Level) {
        dispatch!(level, simd => self.apply(simd));
    }

    /// Two short loops overlap their long chains of latency better than one would.
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S) {
        let len = S::f32s::LEN;
        let cell = self.cell.as_chunks_mut().0;
        let units = cell.len();
        let gates = Gates::of(self.gates.as_chunks_mut().0.chunks_exact_mut(units));
        let previous_cell = &self.previous_cell.as_chunks().0[..units];
        let hidden = &mut self.hidden.as_chunks_mut::<LANES>().0[..units];
        for unit in 0..units {
            for lane in (0..LANES).step_by(len) {
                // sigmoid(x) = tanh(x / 2) / 2 + 1 / 2
                let sums = [
                    load(simd, &gates.input[unit], lane) * 0.5,
                    load(simd, &gates.forget[unit], lane) * 0.5,
                    load(simd, &gates.candidate[unit], lane),
                    load(simd, &gates.output[unit], lane) * 0.5,
                ];
                let [input, forget, candidate, output] = tanh(simd, sums);
                let input = input.mul_add(0.5, 0.5);
                let forget = forget.mul_add(0.5, 0.5);
                let output = output.mul_add(0.5, 0.5);
                let kept = forget * load(simd, &previous_cell[unit], lane);
                let new = flush(simd, input.mul_add(candidate, kept));
                input.store_slice(&mut gates.input[unit][lane..][..len]);
                forget.store_slice(&mut gates.forget[unit][lane..][..len]);
                candidate.store_slice(&mut gates.candidate[unit][lane..][..len]);
                output.store_slice(&mut gates.output[unit][lane..][..len]);
                new.store_slice(&mut cell[unit][lane..][..len]);
            }
        }
        for unit in 0..units {
            for first in (0..LANES).step_by(2 * len) {
                for (index, squashed) in squash_pair(simd, &cell[unit], first)
                    .into_iter()
                    .enumerate()
                {
                    let lane = first + index * len;
                    let output = load(simd, &gates.output[unit], lane);
                    (output * squashed).store_slice(&mut hidden[unit][lane..][..len]);
                }
            }
        }
    }
}

impl Backward<'_> {
    pub(super) fn run(self, level: Level) {
        dispatch!(level, simd => self.apply(simd));
    }

    #[inline(always)]
    fn apply<S: Simd>(self, simd: S) {
        let len = S::f32s::LEN;
        let one = S::f32s::splat(simd, 1.0);
        let cell = self.cell.as_chunks().0;
        let units = cell.len();
        let gates = Gates::of(self.gates.as_chunks().0.chunks_exact(units));
        let deltas = Gates::of(
            self.deltas
                .as_chunks_mut::<PITCH>()
                .0
                .chunks_exact_mut(units),
        );
        let previous_cell = &self.previous_cell.as_chunks().0[..units];
        let hidden_slope = &self.hidden_slope.as_chunks().0[..units];
        let cell_slope = &mut self.cell_slope.as_chunks_mut().0[..units];
        for unit in 0..units {
            for first in (0..LANES).step_by(2 * len) {
                for (index, squashed) in squash_pair(simd, &cell[unit], first)
                    .into_iter()
                    .enumerate()
                {
                    let lane = first + index * len;
                    let input = load(simd, &gates.input[unit], lane);
                    let forget = load(simd, &gates.forget[unit], lane);
                    let candidate = load(simd, &gates.candidate[unit], lane);
                    let output = load(simd, &gates.output[unit], lane);
                    let previous = load(simd, &previous_cell[unit], lane);
                    let later = load(simd, &cell_slope[unit], lane);
                    let through = load(simd, &hidden_slope[unit], lane) * output;
                    let slope = through.mul_add(one - squashed * squashed, later);
                    let written = slope * input;
                    let kept = flush(simd, slope * forget);
                    kept.store_slice(&mut cell_slope[unit][lane..][..len]);
                    flush(simd, written * candidate * (one - input))
                        .store_slice(&mut deltas.input[unit][lane..][..len]);
                    flush(simd, kept * previous * (one - forget))
                        .store_slice(&mut deltas.forget[unit][lane..][..len]);
                    flush(simd, written * (one - candidate * candidate))
                        .store_slice(&mut deltas.candidate[unit][lane..][..len]);
                    flush(simd, through * squashed * (one - output))
                        .store_slice(&mut deltas.output[unit][lane..][..len]);
                }
            }
        }
    }
}

/// The tanh of two neighbouring vectors.
#[inline(always)]
fn squash_pair<S: Simd>(simd: S, row: &[f32; LANES], first: usize) -> [S::f32s; 2] {
    let second = first + S::f32s::LEN;
    tanh(simd, [load(simd, row, first), load(simd, row, second)])
}

#[inline(always)]
fn load<S: Simd>(simd: S, row: &[f32; LANES], lane: usize) -> S::f32s {
    S::f32s::from_slice(simd, &row[lane..][..S::f32s::LEN])
}

#[inline(always)]
fn flush<S: Simd>(simd: S, value: S::f32s) -> S::f32s {
    value
        .abs()
        .simd_lt(NEGLIGIBLE)
        .select(S::f32s::splat(simd, 0.0), value)
}

/// A minimax rational fit on [-8, 8], beyond which tanh is ±1 to within rounding.
/// It takes several vectors, whose chains of latency then overlap.
#[inline(always)]
fn tanh<S: Simd, const N: usize>(simd: S, mut x: [S::f32s; N]) -> [S::f32s; N] {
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
    let mut square = x;
    for n in 0..N {
        x[n] = x[n].max(-8.0).min(8.0);
        // The tiny addend keeps the square of a tiny x from being a denormal.
        square[n] = x[n].mul_add(x[n], NEGLIGIBLE);
    }
    let mut numerator = [S::f32s::splat(simd, NUMERATOR[0]); N];
    let mut denominator = [S::f32s::splat(simd, DENOMINATOR[0]); N];
    for degree in 1..NUMERATOR.len() {
        for n in 0..N {
            numerator[n] = numerator[n].mul_add(square[n], NUMERATOR[degree]);
            denominator[n] = denominator[n].mul_add(square[n], DENOMINATOR[degree]);
        }
    }
    for n in 0..N {
        x[n] = x[n] * numerator[n] / denominator[n];
    }
    x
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

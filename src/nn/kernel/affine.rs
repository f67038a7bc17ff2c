//! One matrix applied to a tile, step after step: its inputs, its slopes and its gradient.

use std::ops::Range;

use fearless_simd::Level;

use super::gradient::{Gradient, padded};
use super::lanes::{Aligned, LANES, Strided, VECTOR, warm};
use super::product::{PITCH, Product};
use super::transpose::transpose;
use super::weights::Weights;
use crate::nn::architecture::Matrix;

/// Steps whose weight gradients are summed by one product.
const BLOCK: usize = PITCH / LANES;

/// Where the next step's output slopes go, beside the slopes of the inputs.
pub(super) struct Slopes<'a> {
    /// In rows that are [`PITCH`] apart.
    pub deltas: &'a mut [f32],
    pub of_inputs: &'a [f32],
}

pub(super) struct Affine {
    pub matrix: Matrix,
    /// `[slot, column, lane]`, with ones in the bias columns. Steps wrap around the slots.
    inputs: Aligned,
    slots: usize,
    /// Slopes of the outputs of the steps not yet in the gradient, `[row, step × lane]`.
    deltas: Aligned,
    /// Those steps' inputs, `[step × lane, column]`.
    transposed_inputs: Aligned,
    /// Lanes held in `deltas`.
    pending: usize,
    /// Slopes of the inputs of the last step taken back, `[column, lane]`.
    pub input_slopes: Aligned,
}

impl Affine {
    pub(super) fn new(matrix: Matrix, slots: usize, training: bool) -> Self {
        let mut inputs = Aligned::rows(slots * matrix.columns());
        for slot in inputs.chunks_exact_mut(matrix.columns() * LANES) {
            slot[matrix.inputs * LANES..matrix.state_start() * LANES].fill(1.0);
        }
        let when_training = |len| Aligned::zeros(if training { len } else { 0 });
        Self {
            matrix,
            inputs,
            slots,
            // A spare row, since a product reads whole rows from any step's offset.
            deltas: when_training((matrix.rows + 1) * PITCH),
            transposed_inputs: when_training(BLOCK * LANES * padded(&matrix)),
            pending: 0,
            input_slopes: when_training(matrix.columns() * LANES),
        }
    }

    fn span(&self, step: usize, columns: Range<usize>) -> Range<usize> {
        let first = step % self.slots * self.matrix.columns();
        (first + columns.start) * LANES..(first + columns.end) * LANES
    }

    pub(super) fn columns(&self, step: usize, columns: Range<usize>) -> &[f32] {
        &self.inputs[self.span(step, columns)]
    }

    pub(super) fn columns_mut(&mut self, step: usize, columns: Range<usize>) -> &mut [f32] {
        let span = self.span(step, columns);
        &mut self.inputs[span]
    }

    pub(super) fn input_mut(&mut self, step: usize) -> &mut [f32] {
        self.columns_mut(step, 0..self.matrix.inputs)
    }

    /// Multiplies the first `columns` columns of `step`'s inputs into `outputs`.
    pub(super) fn forward(
        &self,
        weights: &Weights,
        step: usize,
        columns: usize,
        width: usize,
        outputs: &mut [f32],
    ) {
        let inputs = Strided::new(self.columns(step, 0..columns), LANES);
        weights.forward(&self.matrix).times(
            weights.level,
            0..self.matrix.rows,
            columns,
            inputs,
            width,
            outputs,
        );
    }

    pub(super) fn slopes(&mut self) -> Slopes<'_> {
        Slopes {
            deltas: &mut self.deltas[self.pending..],
            of_inputs: &self.input_slopes,
        }
    }

    pub(super) fn set_deltas(&mut self, slopes: &[f32], width: usize) {
        let rows = self.slopes().deltas.chunks_mut(PITCH);
        for (row, slopes) in rows.zip(slopes.as_chunks::<LANES>().0) {
            row[..width].copy_from_slice(&slopes[..width]);
        }
    }

    /// Carries the deltas just set back to `columns` of `input_slopes`.
    pub(super) fn propagate(&mut self, weights: &Weights, columns: Range<usize>, width: usize) {
        let deltas = Strided::new(&self.deltas[self.pending..], PITCH);
        let slopes = &mut self.input_slopes[columns.start * LANES..];
        weights.transposed(&self.matrix).times(
            weights.level,
            columns,
            self.matrix.rows,
            deltas,
            width,
            slopes,
        );
    }

    /// Zeroes the slopes of the inputs that a ReLU cut off at `step`.
    pub(super) fn undo_relu(&mut self, step: usize) {
        let inputs = &self.inputs[self.span(step, 0..self.matrix.inputs)];
        for (slope, &input) in self.input_slopes.iter_mut().zip(inputs) {
            *slope = if input > 0.0 { *slope } else { 0.0 };
        }
    }

    /// Queues the deltas just set, with the first `columns` inputs of `step`, for the gradient.
    /// The queue is added when it is full or on `last`; its steps must share `columns`.
    pub(super) fn accumulate(
        &mut self,
        level: Level,
        step: usize,
        columns: usize,
        width: usize,
        last: bool,
        gradient: &mut Gradient,
    ) {
        let stride = padded(&self.matrix);
        let source = Strided::new(&self.inputs[self.span(step, 0..columns)], LANES);
        warm(source.values);
        let target = Strided::new(&mut self.transposed_inputs[self.pending * stride..], stride);
        transpose(level, source, target, columns, width);
        if columns < self.matrix.columns() {
            // The product runs to the end of a vector, into columns that an earlier step filled.
            for row in self
                .transposed_inputs
                .chunks_exact_mut(stride)
                .skip(self.pending)
                .take(width)
            {
                row[columns..columns.next_multiple_of(VECTOR)].fill(0.0);
            }
        }
        self.pending += width;
        if last || self.pending + width > BLOCK * LANES {
            Product {
                a: &self.deltas.as_chunks().0[..self.matrix.rows],
                b: Strided::new(&self.transposed_inputs, stride),
                c: Strided::new(gradient.of(&self.matrix), stride),
                depth: std::mem::take(&mut self.pending),
                width: columns,
                accumulate: true,
            }
            .run(level);
        }
    }
}

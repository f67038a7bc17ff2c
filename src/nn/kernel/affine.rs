//! One matrix applied to a tile, step after step: its inputs, its slopes and its gradient.

use std::ops::Range;

use fearless_simd::Level;

use super::lanes::{Aligned, LANES, VECTOR};
use super::product::{Product, Strided, transpose};
use crate::nn::architecture::{Layout, Matrix};

/// Steps whose weight gradients are summed by one product.
const BLOCK: usize = 4;

pub(super) struct Weights<'a> {
    pub level: Level,
    pub forward: &'a [f32],
    /// The matrices transposed, at the same offsets.
    pub transposed: &'a [f32],
}

pub(super) fn transpose_all(layout: &Layout, weights: &[f32], transposed: &mut Vec<f32>) {
    transposed.resize(layout.len, 0.0);
    // No slope flows back through the skip connection.
    for matrix in layout
        .encoder
        .iter()
        .chain(&layout.decoder)
        .chain(&layout.head)
    {
        let source = Strided::new(&weights[matrix.range()], matrix.columns());
        let target = Strided::new(&mut transposed[matrix.range()], matrix.rows);
        transpose(Level::new(), source, target, matrix.rows, matrix.columns());
    }
}

/// A running sum of weight gradients, in the order of the matrices.
pub(super) struct Gradient(Vec<MatrixSums>);

struct MatrixSums {
    /// The matrix's, among the weights.
    offset: usize,
    /// With rows padded to whole vectors.
    sums: Aligned,
}

/// Where the next step's output slopes go, beside the slopes of the inputs.
pub(super) struct Slopes<'a> {
    pub deltas: Strided<&'a mut [f32]>,
    pub of_inputs: &'a [f32],
}

fn padded(matrix: &Matrix) -> usize {
    matrix.columns().next_multiple_of(VECTOR)
}

impl Gradient {
    pub(super) fn new(layout: &Layout) -> Self {
        Self(
            layout
                .matrices()
                .map(|matrix| MatrixSums {
                    offset: matrix.offset,
                    sums: Aligned::zeros(matrix.rows * padded(matrix)),
                })
                .collect(),
        )
    }

    pub(super) fn clear(&mut self) {
        self.0.iter_mut().for_each(|own| own.sums.fill(0.0));
    }

    fn of(&mut self, matrix: &Matrix) -> &mut [f32] {
        let index = self.0.partition_point(|own| own.offset < matrix.offset);
        &mut self.0[index].sums
    }

    /// The sum of `shares`, in their order, laid out like the weights.
    pub(super) fn total(shares: &[Self], layout: &Layout) -> Vec<f32> {
        let mut total = vec![0.0; layout.len];
        for (index, matrix) in layout.matrices().enumerate() {
            for share in shares {
                let rows = total[matrix.range()].chunks_exact_mut(matrix.columns());
                for (sums, row) in rows.zip(share.0[index].sums.chunks_exact(padded(matrix))) {
                    sums.iter_mut()
                        .zip(row)
                        .for_each(|(sum, value)| *sum += value);
                }
            }
        }
        total
    }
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

/// One vector more than the steps need, so that rows do not share cache sets.
const DELTA_STRIDE: usize = BLOCK * LANES + VECTOR;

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
            deltas: when_training((matrix.rows + 1) * DELTA_STRIDE),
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
        Product {
            a: Strided::new(&weights.forward[self.matrix.range()], self.matrix.columns()),
            b: Strided::new(self.columns(step, 0..columns), LANES),
            c: Strided::new(outputs, LANES),
            rows: self.matrix.rows,
            depth: columns,
            width,
            accumulate: false,
        }
        .run(weights.level);
    }

    pub(super) fn slopes(&mut self) -> Slopes<'_> {
        Slopes {
            deltas: Strided::new(&mut self.deltas[self.pending..], DELTA_STRIDE),
            of_inputs: &self.input_slopes,
        }
    }

    pub(super) fn set_deltas(&mut self, slopes: &[f32], width: usize) {
        let Strided {
            values: deltas,
            stride,
        } = self.slopes().deltas;
        for (row, slopes) in deltas.chunks_mut(stride).zip(slopes.chunks_exact(LANES)) {
            row[..width].copy_from_slice(&slopes[..width]);
        }
    }

    /// Carries the deltas just set back to `columns` of `input_slopes`.
    pub(super) fn propagate(&mut self, weights: &Weights, columns: Range<usize>, width: usize) {
        let rows = self.matrix.rows;
        Product {
            a: Strided::new(
                &weights.transposed[self.matrix.offset + columns.start * rows..],
                rows,
            ),
            b: Strided::new(&self.deltas[self.pending..], DELTA_STRIDE),
            c: Strided::new(&mut self.input_slopes[columns.start * LANES..], LANES),
            rows: columns.len(),
            depth: rows,
            width,
            accumulate: false,
        }
        .run(weights.level);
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
                a: Strided::new(&self.deltas, DELTA_STRIDE),
                b: Strided::new(&self.transposed_inputs, stride),
                c: Strided::new(gradient.of(&self.matrix), stride),
                rows: self.matrix.rows,
                depth: std::mem::take(&mut self.pending),
                width: columns,
                accumulate: true,
            }
            .run(level);
        }
    }
}

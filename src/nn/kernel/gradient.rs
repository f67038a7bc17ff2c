//! Sums of weight gradients, added in an order that does not depend on the threads.

use std::collections::BTreeMap;

use super::lanes::{Aligned, VECTOR};
use crate::nn::architecture::{Layout, Matrix};

/// The loss and weight gradients of some examples.
pub(super) struct Gradient {
    pub loss: f64,
    /// In the order of the matrices.
    matrices: Vec<MatrixSums>,
}

struct MatrixSums {
    matrix: Matrix,
    /// With rows padded to whole vectors.
    sums: Aligned,
}

/// The sum of a batch's shares in their own order, whichever is finished first.
#[derive(Default)]
pub(super) struct OrderedSum {
    total: Option<Gradient>,
    /// Shares in `total`.
    added: usize,
    /// Finished shares that wait for an earlier one.
    waiting: BTreeMap<usize, Gradient>,
    /// Zeroed, and perhaps still in cache.
    spare: Vec<Gradient>,
}

pub(super) fn padded(matrix: &Matrix) -> usize {
    matrix.columns().next_multiple_of(VECTOR)
}

impl Gradient {
    fn new(layout: &Layout) -> Self {
        let zeros = |matrix: &Matrix| MatrixSums {
            matrix: *matrix,
            sums: Aligned::zeros(matrix.rows * padded(matrix)),
        };
        Self {
            loss: 0.0,
            matrices: layout.matrices().map(zeros).collect(),
        }
    }

    pub(super) fn of(&mut self, matrix: &Matrix) -> &mut [f32] {
        &mut self.matrices[matrix.index].sums
    }

    /// Moves `other`'s sums into these, and leaves it zero.
    fn absorb(&mut self, other: &mut Self) {
        self.loss += std::mem::take(&mut other.loss);
        for (own, other) in self.matrices.iter_mut().zip(&mut other.matrices) {
            for (sum, value) in own.sums.iter_mut().zip(other.sums.iter_mut()) {
                *sum += std::mem::take(value);
            }
        }
    }
}

impl OrderedSum {
    /// A zero gradient for a share to fill.
    pub(super) fn blank(&mut self, layout: &Layout) -> Gradient {
        self.spare.pop().unwrap_or_else(|| Gradient::new(layout))
    }

    pub(super) fn add(&mut self, share: usize, gradient: Gradient) {
        self.waiting.insert(share, gradient);
        while let Some(mut next) = self.waiting.remove(&self.added) {
            self.added += 1;
            match &mut self.total {
                Some(total) => {
                    total.absorb(&mut next);
                    self.spare.push(next);
                }
                None => self.total = Some(next),
            }
        }
    }

    /// Moves the gradient into `flat`, laid out like the weights, and returns the loss.
    pub(super) fn finish(&mut self, flat: &mut [f32]) -> f64 {
        let Some(mut total) = self.total.take() else {
            return 0.0;
        };
        for MatrixSums { matrix, sums } in &mut total.matrices {
            let rows = flat[matrix.range()].chunks_exact_mut(matrix.columns());
            for (row, sums) in rows.zip(sums.chunks_exact(padded(matrix))) {
                row.copy_from_slice(&sums[..row.len()]);
            }
            sums.fill(0.0);
        }
        let loss = std::mem::take(&mut total.loss);
        self.spare.push(total);
        self.added = 0;
        loss
    }
}

//! A network's weights, laid out as the left sides of its products.

use std::ops::Range;

use fearless_simd::Level;

use super::lanes::{Aligned, LANES, Strided};
use super::product::{PITCH, Product};
use super::transpose::transpose;
use crate::nn::architecture::{Layout, Matrix};

pub(super) struct Weights {
    pub level: Level,
    /// In the order of the matrices.
    all: Vec<Arranged>,
}

struct Arranged {
    forward: Strips,
    transposed: Strips,
}

/// A matrix cut into strips of columns, each narrow enough for one product.
pub(super) struct Strips {
    /// `[strip, row, PITCH]`, and empty until it is first filled.
    values: Aligned,
    rows: usize,
    columns: usize,
    /// Columns in each strip but the last.
    breadth: usize,
}

impl Weights {
    pub(super) fn new(layout: &Layout, level: Level) -> Self {
        let arranged = |matrix: &Matrix| Arranged {
            forward: Strips::new(matrix.rows, matrix.columns()),
            transposed: Strips::new(matrix.columns(), matrix.rows),
        };
        Self {
            level,
            all: layout.matrices().map(arranged).collect(),
        }
    }

    /// Takes the values of `flat`, for forward passes.
    pub(super) fn load(&mut self, layout: &Layout, flat: &[f32]) {
        for matrix in layout.matrices() {
            for (columns, strip) in self.all[matrix.index].forward.strips_mut() {
                let rows = flat[matrix.range()].chunks_exact(matrix.columns());
                for (row, target) in rows.zip(strip.as_chunks_mut::<PITCH>().0) {
                    target[..columns.len()].copy_from_slice(&row[columns.clone()]);
                }
            }
        }
    }

    /// Takes the values of `flat`, for backward passes.
    pub(super) fn load_transposed(&mut self, layout: &Layout, flat: &[f32]) {
        // No slope flows back through the skip connection.
        for matrix in layout
            .encoder
            .iter()
            .chain(&layout.decoder)
            .chain(&layout.head)
        {
            let transposed = &mut self.all[matrix.index].transposed;
            let stride = matrix.columns();

            for (rows, strip) in transposed.strips_mut() {
                let source = Strided::new(&flat[matrix.offset + rows.start * stride..], stride);
                transpose(
                    self.level,
                    source,
                    Strided::new(strip, PITCH),
                    rows.len(),
                    stride,
                );
            }
        }
    }

    pub(super) fn forward(&self, matrix: &Matrix) -> &Strips {
        &self.all[matrix.index].forward
    }

    pub(super) fn transposed(&self, matrix: &Matrix) -> &Strips {
        &self.all[matrix.index].transposed
    }
}

impl Strips {
    fn new(rows: usize, columns: usize) -> Self {
        let strips = columns.div_ceil(PITCH);
        Self {
            values: Aligned::zeros(0),
            rows,
            columns,
            breadth: columns.div_ceil(strips),
        }
    }

    fn strips_mut(&mut self) -> impl Iterator<Item = (Range<usize>, &mut [f32])> {
        if self.values.is_empty() {
            self.values = Aligned::zeros(self.columns.div_ceil(self.breadth) * self.rows * PITCH);
        }
        let strips = self.values.chunks_exact_mut(self.rows * PITCH);
        cut(self.columns, self.breadth).zip(strips)
    }

    /// `c = self[rows, ..depth] · b`, as in [`Product`], for rows of `c` that are [`LANES`] apart.
    pub(super) fn times(
        &self,
        level: Level,
        rows: Range<usize>,
        depth: usize,
        b: Strided<&[f32]>,
        width: usize,
        c: &mut [f32],
    ) {
        let strips = self.values.as_chunks().0.chunks_exact(self.rows);
        for (columns, strip) in cut(depth, self.breadth).zip(strips) {
            Product {
                a: &strip[rows.clone()],
                b: Strided::new(&b.values[columns.start * b.stride..], b.stride),
                c: Strided::new(c, LANES),
                depth: columns.len(),
                width,
                accumulate: columns.start > 0,
            }
            .run(level);
        }
    }
}

fn cut(len: usize, breadth: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len)
        .step_by(breadth)
        .map(move |start| start..len.min(start + breadth))
}

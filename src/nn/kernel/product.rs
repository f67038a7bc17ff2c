//! The one matrix product behind the forward pass, the backward pass and the weight gradients.

use super::lanes::VECTOR;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// Part of a row-major matrix.
pub(super) struct Strided<T> {
    pub values: T,
    /// From the start of one row to that of the next.
    pub stride: usize,
}

impl<T> Strided<T> {
    pub(super) fn new(values: T, stride: usize) -> Self {
        Self { values, stride }
    }
}

/// `c[rows, width] = a[rows, depth] · b[depth, width]`.
/// `width` is rounded up to whole vectors, for which `b` and `c` must have room.
pub(super) struct Product<'a> {
    pub a: Strided<&'a [f32]>,
    pub b: Strided<&'a [f32]>,
    pub c: Strided<&'a mut [f32]>,
    pub rows: usize,
    pub depth: usize,
    pub width: usize,
    /// Adds to `c` instead of replacing it.
    pub accumulate: bool,
}

impl Product<'_> {
    pub(super) fn run(mut self, level: Level) {
        dispatch!(level, simd => self.panels(simd));
    }

    /// A block's sums, one vector of `b` for each of its columns, and a factor must fit the registers:
    /// 6 rows by 2 vectors in sixteen, and 6 by 4 or 8 by 2 in thirty-two.
    #[inline(always)]
    fn panels<S: Simd>(&mut self, simd: S) {
        let len = S::f32s::LEN;
        let is_roomy = len == VECTOR || cfg!(target_arch = "aarch64");
        let vectors = self.width.div_ceil(len);
        let mut done = 0;
        while done < vectors {
            let column = done * len;
            done += match vectors - done {
                1 => self.panel::<S, 8, 1>(simd, column),
                _ if !is_roomy => self.panel::<S, 6, 2>(simd, column),
                2 => self.panel::<S, 8, 2>(simd, column),
                3 | 5 => self.panel::<S, 8, 3>(simd, column),
                _ => self.panel::<S, 6, 4>(simd, column),
            };
        }
    }

    #[inline(always)]
    fn panel<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        column: usize,
    ) -> usize {
        let mut row = 0;
        while row < self.rows {
            row += match self.rows - row {
                // Two blocks of four are faster than one of six and one of two.
                left if left >= ROWS && left != ROWS + 2 => {
                    self.block::<S, ROWS, VECTORS>(simd, row, column)
                }
                1 => self.block::<S, 1, VECTORS>(simd, row, column),
                2 | 3 => self.block::<S, 2, VECTORS>(simd, row, column),
                _ => self.block::<S, 4, VECTORS>(simd, row, column),
            };
        }
        VECTORS
    }

    #[inline(always)]
    fn block<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
    ) -> usize {
        let len = S::f32s::LEN;
        let depth = self.depth;
        let mut a: [&[f32]; ROWS] = [&[]; ROWS];
        for (r, a) in a.iter_mut().enumerate() {
            *a = &self.a.values[(row + r) * self.a.stride..][..depth];
        }
        let zero = S::f32s::splat(simd, 0.0);
        let mut sums = [[zero; VECTORS]; ROWS];
        assert!(column < self.b.stride && VECTORS * len <= self.b.stride - column);
        for (k, b) in (0..depth).zip(self.b.values.chunks_exact(self.b.stride)) {
            let b = &b[column..][..VECTORS * len];
            let mut loaded = [zero; VECTORS];
            for (v, loaded) in loaded.iter_mut().enumerate() {
                *loaded = S::f32s::from_slice(simd, &b[v * len..][..len]);
            }
            for r in 0..ROWS {
                let factor = S::f32s::splat(simd, a[r][k]);
                for v in 0..VECTORS {
                    sums[r][v] = factor.mul_add(loaded[v], sums[r][v]);
                }
            }
        }
        for (r, sums) in sums.iter().enumerate() {
            let c = &mut self.c.values[(row + r) * self.c.stride + column..][..VECTORS * len];
            for (v, &sum) in sums.iter().enumerate() {
                let c = &mut c[v * len..][..len];
                let sum = if self.accumulate {
                    sum + S::f32s::from_slice(simd, c)
                } else {
                    sum
                };
                sum.store_slice(c);
            }
        }
        ROWS
    }
}

/// `target[column, row] = source[row, column]`
pub(super) fn transpose(
    level: Level,
    source: Strided<&[f32]>,
    target: Strided<&mut [f32]>,
    rows: usize,
    columns: usize,
) {
    dispatch!(level, simd => transpose_by_blocks(simd, source, target, rows, columns));
}

#[inline(always)]
fn transpose_by_blocks<S: Simd>(
    simd: S,
    source: Strided<&[f32]>,
    target: Strided<&mut [f32]>,
    rows: usize,
    columns: usize,
) {
    let len = S::f32s::LEN;
    if rows < len || columns < len {
        for row in 0..rows {
            for column in 0..columns {
                target.values[column * target.stride + row] =
                    source.values[row * source.stride + column];
            }
        }
        return;
    }
    // The last block overlaps the one before, so that none is cut short.
    let starts = |count: usize| {
        (0..count)
            .step_by(len)
            .map(move |start| start.min(count - len))
    };
    for row in starts(rows) {
        for column in starts(columns) {
            let mut block = [S::f32s::splat(simd, 0.0); VECTOR];
            for (r, vector) in block[..len].iter_mut().enumerate() {
                *vector = S::f32s::from_slice(
                    simd,
                    &source.values[(row + r) * source.stride + column..][..len],
                );
            }
            // Each riffle of the two halves moves one bit of the row's number into the column's.
            for _ in 0..len.ilog2() {
                let before = block;
                for r in 0..len / 2 {
                    (block[2 * r], block[2 * r + 1]) = before[r].interleave(before[r + len / 2]);
                }
            }
            for (c, vector) in block[..len].iter().enumerate() {
                vector.store_slice(&mut target.values[(column + c) * target.stride + row..][..len]);
            }
        }
    }
}

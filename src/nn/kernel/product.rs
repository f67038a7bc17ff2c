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
    let block_rows = rows / 4 * 4;
    let block_columns = columns / 4 * 4;
    dispatch!(level, simd => {
        for row in (0..block_rows).step_by(4) {
            for column in (0..block_columns).step_by(4) {
                let from = &source.values[row * source.stride + column..];
                let to = &mut target.values[column * target.stride + row..];
                transpose_block(simd, Strided::new(from, source.stride), Strided::new(to, target.stride));
            }
        }
    });
    for row in 0..rows {
        for column in if row < block_rows { block_columns } else { 0 }..columns {
            target.values[column * target.stride + row] =
                source.values[row * source.stride + column];
        }
    }
}

#[inline(always)]
fn transpose_block<S: Simd>(simd: S, source: Strided<&[f32]>, target: Strided<&mut [f32]>) {
    let mut rows = [fearless_simd::f32x4::splat(simd, 0.0); 4];
    for (r, row) in rows.iter_mut().enumerate() {
        *row = fearless_simd::f32x4::from_slice(simd, &source.values[r * source.stride..][..4]);
    }
    let (even_low, even_high) = rows[0].interleave(rows[2]);
    let (odd_low, odd_high) = rows[1].interleave(rows[3]);
    let (first, second) = even_low.interleave(odd_low);
    let (third, fourth) = even_high.interleave(odd_high);
    for (c, column) in [first, second, third, fourth].into_iter().enumerate() {
        column.store_slice(&mut target.values[c * target.stride..][..4]);
    }
}

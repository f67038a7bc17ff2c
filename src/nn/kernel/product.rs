//! The one matrix product behind the forward pass, the backward pass and the weight gradients.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::lanes::{Strided, VECTOR};

/// Floats from one row of a product's left side to the next, and so the most that its depth can be.
/// As a constant it needs no address arithmetic, and it keeps the right side in the first cache.
/// An odd number of cache lines spreads the rows over the cache's sets.
pub(super) const PITCH: usize = 9 * VECTOR;

/// `c[rows, width] = a[rows, depth] · b[depth, width]`.
/// `width` is rounded up to whole vectors, for which `b` and `c` must have room.
pub(super) struct Product<'a> {
    pub a: &'a [[f32; PITCH]],
    pub b: Strided<&'a [f32]>,
    pub c: Strided<&'a mut [f32]>,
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
        while row < self.a.len() {
            row += match self.a.len() - row {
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
        let depth = self.depth.min(PITCH);
        let a = &self.a[row..][..ROWS];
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

//! Turning a matrix over, in blocks of whole vectors.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::lanes::{Strided, VECTOR};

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

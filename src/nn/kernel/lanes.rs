//! Memory in which a row holds one quantity for each example of a tile.

use std::ops::{Deref, DerefMut};

use fearless_simd::{Level, dispatch};

/// Examples in a tile.
pub(super) const LANES: usize = 32;

/// Floats in the widest vector (AVX-512), which is also one cache line.
pub(super) const VECTOR: usize = 16;

/// Values below this are set to zero, so that no product of two of them is a slow denormal.
pub(super) const NEGLIGIBLE: f32 = 1e-18;

/// Zeroed floats that start on a cache line.
pub(super) struct Aligned {
    values: Vec<f32>,
    start: usize,
}

impl Aligned {
    pub(super) fn zeros(len: usize) -> Self {
        let mut values = vec![0.0; len + VECTOR];
        let start = values
            .as_ptr()
            .align_offset(VECTOR * size_of::<f32>())
            .min(VECTOR);
        values.truncate(start + len);
        Self { values, start }
    }

    pub(super) fn rows(rows: usize) -> Self {
        Self::zeros(rows * LANES)
    }
}

impl Deref for Aligned {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.values[self.start..]
    }
}

impl DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values[self.start..]
    }
}

/// Fills `rows` with the values from `start` of each `len`-long record, one record to a lane.
pub(super) fn gather(records: &[f32], len: usize, start: usize, rows: &mut [f32]) {
    rows.fill(0.0);
    let rows = rows.as_chunks_mut::<LANES>().0;
    for (lane, record) in records.chunks_exact(len).enumerate().take(LANES) {
        for (row, &value) in rows.iter_mut().zip(&record[start..]) {
            row[lane] = if value.abs() < NEGLIGIBLE { 0.0 } else { value };
        }
    }
}

/// `target = source`, times the dropout `mask` if there is one.
pub(super) fn copy_masked(source: &[f32], mask: Option<&[f32]>, target: &mut [f32]) {
    match mask {
        None => target.copy_from_slice(source),
        Some(mask) => {
            target
                .iter_mut()
                .zip(source.iter().zip(mask))
                .for_each(|(t, (s, m))| *t = s * m);
        }
    }
}

/// `target += source`, times the dropout `mask` if there is one.
pub(super) fn add_masked(source: &[f32], mask: Option<&[f32]>, target: &mut [f32]) {
    match mask {
        None => target.iter_mut().zip(source).for_each(|(t, s)| *t += s),
        Some(mask) => {
            target
                .iter_mut()
                .zip(source.iter().zip(mask))
                .for_each(|(t, (s, m))| *t += s * m);
        }
    }
}

/// The largest absolute value. The bits of sizes have their order, and as integers they vectorise.
pub(super) fn largest_size(level: Level, values: &[f32]) -> f32 {
    let bits = values.iter().map(|value| value.abs().to_bits());
    f32::from_bits(dispatch!(level, _simd => bits.fold(0, u32::max)))
}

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

/// Brings `values` into the cache. A bare loop waits for many lines at once, and a busy one for few.
pub(super) fn warm(values: &[f32]) {
    let firsts = values.iter().step_by(VECTOR);
    std::hint::black_box(firsts.fold(0, |bits, value| bits | value.to_bits()));
}

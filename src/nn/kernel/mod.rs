//! The fused CPU kernel: the whole network, forward and backward, one tile of examples at a time.
//!
//! A tile lays its examples across the SIMD lanes and goes through every step, the head, the loss
//! and the backward pass while it is in cache. Tiles and the order of every sum depend on the
//! batch alone, so results do not depend on the number of threads.

mod affine;
mod gates;
mod gradient;
mod head;
mod lanes;
mod product;
mod recurrent;
mod tile;
mod transpose;
mod weights;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fearless_simd::Level;
use rayon::prelude::*;

use self::gradient::OrderedSum;
use self::lanes::LANES;
use self::tile::Tile;
use self::weights::Weights;
use super::Architecture;
use super::architecture::Layout;
use super::batch::{Batch, Criterion};

/// The fewest shares that a large batch is split into, and so the cores that it is sure to fill.
const SHARES: usize = 8;

/// A share is at most this part of the tiles left, so that cores of unequal speed finish together.
const TAPER: usize = 4;

/// Kernels alive in this process. While they fill every core, none splits its batches.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Kernel {
    sizes: Architecture,
    layout: Layout,
    /// By thread.
    tiles: Vec<Tiles>,
    weights: Mutex<Weights>,
    sum: Mutex<OrderedSum>,
}

/// One thread's working memory, made at first use.
#[derive(Default)]
struct Tiles {
    training: Mutex<Option<Tile>>,
    /// It keeps no activations.
    predicting: Mutex<Option<Tile>>,
}

#[derive(Debug, PartialEq)]
pub(super) struct LossAndGradient {
    pub loss: f32,
    /// Laid out like the weights.
    pub gradient: Vec<f32>,
}

impl Kernel {
    pub(super) fn new(sizes: &Architecture) -> Self {
        Self::at_level(sizes, Level::new())
    }

    pub(super) fn at_level(sizes: &Architecture, level: Level) -> Self {
        RUNNING.fetch_add(1, Ordering::Relaxed);
        Self {
            sizes: sizes.clone(),
            layout: sizes.layout(),
            tiles: (0..rayon::current_num_threads())
                .map(|_| Default::default())
                .collect(),
            weights: Mutex::new(Weights::new(&sizes.layout(), level)),
            sum: Mutex::default(),
        }
    }

    /// Outputs `[example, output]`. Keeps no activations.
    pub(super) fn predict(&self, flat: &[f32], inputs: &[f32]) -> Vec<f32> {
        let window = self.sizes.window_len();
        let outputs = self.sizes.outputs;
        let mut weights = lock(&self.weights);
        weights.load(&self.layout, flat);
        let weights = &*weights;
        let mut result = vec![0.0; inputs.len() / window * outputs];
        let tiles = inputs
            .chunks(LANES * window)
            .zip(result.chunks_mut(LANES * outputs));
        on_idle_cores(tiles, |(inputs, result)| {
            self.with_tile(false, |tile| {
                tile.forward(weights, inputs, &[]);
                tile.read_outputs(result);
            });
        });
        result
    }

    pub(super) fn loss(&self, weights: &[f32], batch: &Batch, criterion: &dyn Criterion) -> f32 {
        let mut outputs = self.predict(weights, &batch.inputs);
        let examples = outputs.chunks_exact_mut(self.sizes.outputs).enumerate();
        let losses = examples.map(|(example, outputs)| {
            f64::from(criterion.judge(outputs, batch.targets_of(example)) * batch.weights[example])
        });
        (losses.sum::<f64>() / batch.len() as f64) as f32
    }

    pub(super) fn loss_and_gradient(
        &self,
        flat: &[f32],
        batch: &Batch,
        criterion: &dyn Criterion,
    ) -> LossAndGradient {
        let mut weights = lock(&self.weights);
        weights.load(&self.layout, flat);
        weights.load_transposed(&self.layout, flat);
        let weights = &*weights;
        let shares = shares(batch.len().div_ceil(LANES));
        on_idle_cores(shares.into_iter().enumerate(), |(share, tiles)| {
            let mut gradient = lock(&self.sum).blank(&self.layout);
            self.with_tile(true, |tile| {
                for index in tiles {
                    let examples = index * LANES..batch.len().min((index + 1) * LANES);
                    tile.train(weights, batch, examples, criterion, &mut gradient);
                }
            });
            lock(&self.sum).add(share, gradient);
        });
        let mut gradient = vec![0.0; flat.len()];
        let loss = lock(&self.sum).finish(&mut gradient);
        LossAndGradient {
            loss: (loss / batch.len() as f64) as f32,
            gradient,
        }
    }

    fn with_tile<T>(&self, training: bool, work: impl FnOnce(&mut Tile) -> T) -> T {
        let thread = rayon::current_thread_index().unwrap_or(0) % self.tiles.len();
        let own = &self.tiles[thread];
        let mut tile = lock(if training {
            &own.training
        } else {
            &own.predicting
        });
        work(tile.get_or_insert_with(|| Tile::new(&self.sizes, &self.layout, training)))
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Runs of tiles that each sum a gradient of their own.
fn shares(tiles: usize) -> Vec<Range<usize>> {
    let mut shares = Vec::new();
    let mut start = 0;
    while start < tiles {
        let len = (tiles - start).div_ceil(TAPER).min(tiles / SHARES).max(1);
        shares.push(start..start + len);
        start += len;
    }
    shares
}

/// Starts `parts` in their order, on several cores only if other networks leave some idle.
fn on_idle_cores<P: Send>(
    parts: impl ExactSizeIterator<Item = P> + Send,
    work: impl Fn(P) + Send + Sync,
) {
    if parts.len() > 1 && RUNNING.load(Ordering::Relaxed) < rayon::current_num_threads() {
        parts.par_bridge().for_each(work);
    } else {
        parts.for_each(work);
    }
}

/// A panic in one share ends the whole step, so no result rests on what it left.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_hold_each_tile_once_and_taper_to_one() {
        for tiles in (1..200).chain([30_000]) {
            let shares = shares(tiles);
            assert!(shares.iter().cloned().flatten().eq(0..tiles));
            assert!(shares.is_sorted_by(|earlier, later| earlier.len() >= later.len()));
            assert_eq!(shares.last().map(Range::len), Some(1));
            assert!((tiles.min(SHARES)..40).contains(&shares.len()), "{tiles}");
        }
    }
}

//! The fused CPU kernel: the whole network, forward and backward, one tile of examples at a time.
//!
//! A tile lays its examples across the SIMD lanes and goes through every step, the head, the loss
//! and the backward pass while it is in cache. Tiles and the order of every sum depend on the
//! batch alone, so results do not depend on the number of threads.

mod affine;
mod gates;
mod head;
mod lanes;
mod product;
mod recurrent;
mod tile;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fearless_simd::Level;
use rayon::prelude::*;

use self::affine::{Gradient, Weights};
use self::lanes::LANES;
use self::tile::Tile;
use super::Architecture;
use super::architecture::Layout;
use super::batch::{Batch, Criterion};

/// Most shares that a batch is split into. Each sums a gradient of its own.
const SHARES: usize = 8;

/// Kernels alive in this process. While they fill every core, none splits its batches.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Kernel {
    sizes: Architecture,
    layout: Layout,
    level: Level,
    /// Working memory by thread, made at first use: for training, and without activations.
    tiles: Vec<[Mutex<Option<Tile>>; 2]>,
    scratch: Mutex<Scratch>,
}

#[derive(Debug, PartialEq)]
pub(super) struct LossAndGradient {
    pub loss: f32,
    /// Laid out like the weights.
    pub gradient: Vec<f32>,
}

#[derive(Default)]
struct Scratch {
    transposed: Vec<f32>,
    gradients: Vec<Gradient>,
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
            level,
            tiles: (0..rayon::current_num_threads())
                .map(|_| Default::default())
                .collect(),
            scratch: Mutex::default(),
        }
    }

    /// Outputs `[example, output]`. Keeps no activations.
    pub(super) fn predict(&self, weights: &[f32], inputs: &[f32]) -> Vec<f32> {
        let window = self.sizes.window_len();
        let outputs = self.sizes.outputs;
        let weights = Weights {
            level: self.level,
            forward: weights,
            transposed: &[],
        };
        let mut result = vec![0.0; inputs.len() / window * outputs];
        let tiles = inputs
            .chunks(LANES * window)
            .zip(result.chunks_mut(LANES * outputs));
        on_idle_cores(tiles.collect(), |(inputs, result)| {
            self.with_tile(false, |tile| {
                tile.forward(&weights, inputs, &[]);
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
        weights: &[f32],
        batch: &Batch,
        criterion: &dyn Criterion,
    ) -> LossAndGradient {
        let Scratch {
            transposed,
            gradients,
        } = &mut *lock(&self.scratch);
        affine::transpose_all(&self.layout, weights, transposed);
        let weights = Weights {
            level: self.level,
            forward: weights,
            transposed,
        };
        let tiles = batch.len().div_ceil(LANES);
        let shares = tiles.min(SHARES);
        while gradients.len() < shares {
            gradients.push(Gradient::new(&self.layout));
        }
        let totals = on_idle_cores(
            gradients[..shares].iter_mut().enumerate().collect(),
            |(share, gradient)| {
                gradient.clear();
                self.with_tile(true, |tile| {
                    let own = share * tiles / shares..(share + 1) * tiles / shares;
                    let examples =
                        own.map(|index| index * LANES..batch.len().min((index + 1) * LANES));
                    examples
                        .map(|examples| tile.train(&weights, batch, examples, criterion, gradient))
                        .sum::<f64>()
                })
            },
        );
        let mean = totals.iter().sum::<f64>() / batch.len() as f64;
        LossAndGradient {
            loss: mean as f32,
            gradient: Gradient::total(&gradients[..shares], &self.layout),
        }
    }

    fn with_tile<T>(&self, training: bool, work: impl FnOnce(&mut Tile) -> T) -> T {
        let thread = rayon::current_thread_index().unwrap_or(0) % self.tiles.len();
        let mut tile = lock(&self.tiles[thread][usize::from(training)]);
        work(tile.get_or_insert_with(|| Tile::new(&self.sizes, &self.layout, training)))
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Maps `work` over `parts`, on several cores only if other networks leave some idle.
fn on_idle_cores<P: Send, T: Send>(parts: Vec<P>, work: impl Fn(P) -> T + Send + Sync) -> Vec<T> {
    if parts.len() > 1 && RUNNING.load(Ordering::Relaxed) < rayon::current_num_threads() {
        parts.into_par_iter().map(work).collect()
    } else {
        parts.into_iter().map(work).collect()
    }
}

/// Scratch memory is overwritten before it is read, so a panic elsewhere cannot spoil it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

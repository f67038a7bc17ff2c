//! The training loop: batches, schedule, early stopping, and keeping the best weights.

use std::f64::consts::PI;

use anyhow::{Result, ensure};
use burn::tensor::Tensor;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::batch::{Batch, Examples, Loss};
use super::engine::Engine;
use super::optimizer::FusedAdamW;
use super::{Device, Network};
use crate::sorting;

/// Epochs of a loss curve that are kept; a plot resolves no more.
pub(crate) const CURVE_POINTS: usize = 400;

/// A share of the loss that is more than the noise between epochs.
const CLEAR_FALL: f32 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Schedule {
    Constant,
    Cosine,
}

#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub loss: Loss,
    pub epochs: usize,
    pub batch_size: usize,
    pub learning_rate: f64,
    pub schedule: Schedule,
    pub weight_decay: f64,
    pub clip: f64,
    pub dropout: f64,
    /// Epochs without a better validation loss before training stops.
    pub patience: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LossCurve {
    pub training: Vec<EpochLoss>,
    pub validation: Vec<EpochLoss>,
    pub epochs: usize,
    /// Epochs of training that the kept weights have had.
    pub best_epoch: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EpochLoss {
    pub epoch: usize,
    pub loss: f32,
}

impl LossCurve {
    /// Whether the last tenth of the epochs clearly lowered the loss that picks the weights.
    pub(crate) fn was_still_falling(&self) -> bool {
        let losses = if self.validation.is_empty() {
            &self.training
        } else {
            &self.validation
        };
        let (early, late) = losses
            .split_at(losses.partition_point(|point| point.epoch < self.epochs - self.epochs / 10));
        let least = |points: &[EpochLoss]| points.iter().map(|point| point.loss).reduce(f32::min);
        least(early)
            .zip(least(late))
            .is_some_and(|(early, late)| late < (1.0 - CLEAR_FALL) * early)
    }
}

/// Weights that training may keep.
struct Checkpoint {
    weights: Tensor<1>,
    score: f32,
    /// Epochs of training that they have had.
    epochs: usize,
}

/// Trains `network` and leaves it with the weights of the lowest loss: on `validation` if that
/// has examples, else on `training`. `on_epoch` gets each epoch's training loss.
pub(crate) fn train(
    network: &mut Network,
    training: &dyn Examples,
    validation: &dyn Examples,
    recipe: &Recipe,
    device: Device,
    rng: &mut impl Rng,
    on_epoch: &dyn Fn(f32),
) -> Result<LossCurve> {
    let sizes = &network.sizes;
    let adamw = FusedAdamW {
        weight_decay: recipe.weight_decay as f32,
        clip: recipe.clip as f32,
    };
    let mut engine = Engine::new(network, &recipe.loss, adamw, device)?;
    let mut held_out = Batch::default();
    held_out.load(sizes, validation, &Vec::from_iter(0..validation.len()));
    let validates = validation.len() > 0;

    let mut order = Vec::from_iter(0..training.len());
    let batches = order.len().div_ceil(recipe.batch_size);
    let mut batch = Batch::default();
    let mut curve = LossCurve::default();
    let mut best = Checkpoint {
        weights: engine.weights(),
        score: if validates {
            engine.loss(&held_out)
        } else {
            f32::INFINITY
        },
        epochs: 0,
    };

    for epoch in 1..=recipe.epochs {
        let before = engine.weights();
        if batches > 1 {
            order.shuffle(rng);
        }
        let mut total = 0.0;
        for (index, examples) in order.chunks(recipe.batch_size).enumerate() {
            if batches > 1 || epoch == 1 {
                batch.load(sizes, training, examples);
            }
            drop_out(&mut batch, sizes.layers * sizes.hidden, recipe.dropout, rng);
            let done = ((epoch - 1) * batches + index) as f64 / (recipe.epochs * batches) as f64;
            let rate = recipe.learning_rate * recipe.schedule.at(done);
            total += f64::from(engine.step(&batch, rate)) * examples.len() as f64;
        }
        let loss = (total / order.len() as f64) as f32;
        // A full batch's loss belongs to the weights before its step.
        let latest = match (validates, batches) {
            (true, _) => Checkpoint {
                weights: engine.weights(),
                score: engine.loss(&held_out),
                epochs: epoch,
            },
            (false, 1) => Checkpoint {
                weights: before,
                score: loss,
                epochs: epoch - 1,
            },
            (false, _) => Checkpoint {
                weights: engine.weights(),
                score: loss,
                epochs: epoch,
            },
        };
        ensure!(
            loss.is_finite() && latest.score.is_finite(),
            "the loss turned NaN or infinite in epoch {epoch}\n\
             help: lower `learning_rate`, or leave `scaling` to its default"
        );
        curve.epochs = epoch;
        curve.training.push(EpochLoss { epoch, loss });
        curve.validation.extend(validates.then_some(EpochLoss {
            epoch,
            loss: latest.score,
        }));
        on_epoch(loss);
        if latest.score < best.score {
            best = latest;
        } else if validates && epoch - best.epochs >= recipe.patience {
            break;
        }
    }
    network.weights = engine.values(best.weights);
    curve.best_epoch = best.epochs;
    Ok(LossCurve {
        training: extremes(curve.training),
        validation: extremes(curve.validation),
        ..curve
    })
}

impl Schedule {
    /// The share of the learning rate that is left when the share `done` of all steps is done.
    pub(crate) fn at(self, done: f64) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Cosine => 0.5 * (1.0 + (PI * done).cos()),
        }
    }
}

fn drop_out(batch: &mut Batch, units: usize, rate: f64, rng: &mut impl Rng) {
    if rate > 0.0 {
        let kept = (1.0 - rate).recip() as f32;
        let masks =
            (0..batch.len() * units).map(|_| if rng.random_bool(rate) { 0.0 } else { kept });
        batch.masks = masks.collect();
    }
}

/// Keeps each stretch's lowest and highest loss, so that spikes still show.
fn extremes(points: Vec<EpochLoss>) -> Vec<EpochLoss> {
    let stretch = points.len().div_ceil(CURVE_POINTS / 2).max(1);
    let mut kept = Vec::new();
    for points in points.chunks(stretch) {
        kept.extend(
            points
                .iter()
                .min_by(|a, b| a.loss.total_cmp(&b.loss))
                .copied(),
        );
        kept.extend(
            points
                .iter()
                .max_by(|a, b| a.loss.total_cmp(&b.loss))
                .copied(),
        );
    }
    sorting::by_key(&mut kept, |point| point.epoch);
    kept.dedup();
    kept
}

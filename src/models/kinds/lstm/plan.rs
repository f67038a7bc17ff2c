//! Every setting of one fit, resolved from the user's keys and the preset.

use anyhow::{Result, ensure};

use super::keys::{BatchSize, LstmSpec};
use super::preset::{Preset, Start};
use crate::limits;
use crate::models::contract::Footprint;
use crate::models::kinds::windows::Windows;
use crate::nn::{Architecture, CURVE_POINTS, Recipe, Schedule};

/// Validation examples that each epoch is judged on.
pub(super) const VALIDATION_EXAMPLES: usize = 2_048;

/// Batches grow with the data, so that an epoch has about this many, within the sizes below.
const BATCHES: usize = 2_000;
const LEAST_BATCH: usize = 64;
const LARGEST_BATCH: usize = 512;

const MOST_EPOCHS: usize = 100;

/// PyTorch's default for AdamW.
const WEIGHT_DECAY: f64 = 0.01;

// In a model file: a network's sizes and best epoch, and an epoch's two losses.
const NETWORK_BYTES: usize = 300;
const EPOCH_BYTES: usize = 60;

pub(super) struct Plan {
    pub sizes: Architecture,
    pub recipe: Recipe,
    pub networks: usize,
    pub start: Start,
    pub refit: bool,
    pub must_earn_trust: bool,
}

impl Plan {
    pub(super) fn new(spec: &LstmSpec, windows: &Windows, examples: usize) -> Result<Self> {
        let preset = Preset::of(windows.scaling);
        let sizes = architecture(spec, &preset, windows)?;
        let has_ridge = sizes.skip && windows.len() <= limits::LINEAR_INPUTS;
        Ok(Self {
            recipe: recipe(spec, &preset, examples),
            networks: spec.ensemble.unwrap_or(preset.ensemble),
            start: if preset.start == Start::Ridge && !has_ridge {
                Start::Centre
            } else {
                preset.start
            },
            refit: spec.refit.unwrap_or(preset.refit),
            must_earn_trust: preset.must_earn_trust,
            sizes,
        })
    }

    pub(super) fn footprint(&self) -> Footprint {
        let each = self
            .sizes
            .training_floats(self.recipe.batch_size + VALIDATION_EXAMPLES);
        let network = NETWORK_BYTES + self.sizes.tensors() * Footprint::TENSOR_BYTES;
        Footprint {
            weights: self.sizes.parameters() * self.networks,
            metadata_bytes: self.networks * network
                + self.recipe.epochs.min(CURVE_POINTS) * EPOCH_BYTES,
            working_floats: each * self.networks.min(rayon::current_num_threads()),
        }
    }
}

fn architecture(spec: &LstmSpec, preset: &Preset, windows: &Windows) -> Result<Architecture> {
    let season = windows
        .season
        .filter(|&season| preset.feeds_seasons && windows.window.is_multiple_of(season));
    let rows_per_step = spec.rows_per_step.or(season).unwrap_or(1);
    ensure!(
        windows.window.is_multiple_of(rows_per_step),
        "`window` ({}) must be a multiple of `rows_per_step` ({rows_per_step})",
        windows.window
    );
    Ok(Architecture {
        steps: windows.window / rows_per_step,
        inputs: windows.channels() * rows_per_step,
        hidden: spec.hidden.unwrap_or(preset.hidden),
        layers: spec.layers.unwrap_or(1),
        head: spec.head.clone().unwrap_or_default(),
        outputs: windows.horizon,
        skip: spec.skip.unwrap_or(preset.skip),
        decoder: spec.has_decoder.unwrap_or(false),
        queries: None,
    })
}

fn recipe(spec: &LstmSpec, preset: &Preset, examples: usize) -> Recipe {
    let batch_size = match spec.batch_size {
        Some(BatchSize::Full) => usize::MAX,
        Some(BatchSize::Rows(rows)) => rows,
        None => (examples / BATCHES)
            .next_power_of_two()
            .clamp(LEAST_BATCH, LARGEST_BATCH),
    };
    let batch_size = batch_size.min(examples);
    let affordable = preset.steps.div_ceil(examples.div_ceil(batch_size));
    Recipe {
        loss: spec.loss.unwrap_or(preset.loss),
        epochs: spec.epochs.unwrap_or(affordable.min(MOST_EPOCHS)),
        patience: spec.patience.unwrap_or(preset.patience),
        learning_rate: spec.learning_rate.unwrap_or(preset.learning_rate),
        schedule: spec.schedule.unwrap_or(Schedule::Cosine),
        weight_decay: spec.weight_decay.unwrap_or(WEIGHT_DECAY),
        clip: spec.clip.unwrap_or(1.0),
        dropout: spec.dropout.unwrap_or(0.0),
        batch_size,
    }
}

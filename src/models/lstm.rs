//! An ensemble of LSTM networks on scaled windows, and the defaults that make it a good one.

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cutter::Cutter;
use super::origins::Origin;
use super::predictor::{Fit, HOLDOUT, Predictor, Shuffle, Task};
use super::ridge::Ridge;
use super::windows::Windows;
use super::{BatchSize, Decoder, LstmSpec, Scaling};
use crate::data::Panel;
use crate::limits;
use crate::nn::{self, Architecture, Examples, Loss, LossCurve, Network, Recipe, Schedule, Tensors};
use crate::statistics::{mean, spread_sample};
use crate::words::count;

/// Validation examples that each epoch is judged on.
const VALIDATION_EXAMPLES: usize = 2_048;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lstm {
    pub windows: Windows,
    recipe: Recipe,
    networks: Vec<Network>,
    pub curves: Vec<LossCurve>,
    /// The share of the networks' move away from the last value that is kept.
    trust: f32,
}

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

impl Lstm {
    pub(super) fn fit(spec: &LstmSpec, training: &Panel, task: &Task) -> Result<Fit> {
        let windows = Windows::fit(&spec.inputs, training, task)?;
        let holdout = windows.holdout(training, spec.validation.unwrap_or(HOLDOUT))?;
        let (sizes, recipe) = (architecture(spec, &windows)?, recipe(spec, &windows, holdout.early.len()));
        let members = spec.ensemble.unwrap_or(knob("K_ENS", 4.0) as usize);
        ensure_feasible(&sizes, &recipe, members)?;

        let cutter = Cutter::new(&windows, training, holdout.early.iter().chain(&holdout.late))?;
        let judged: Vec<Origin> = spread_sample(&holdout.late, VALIDATION_EXAMPLES).copied().collect();
        let (examples, validation) = (cutter.examples(&holdout.early), cutter.examples(&judged));
        let linear_start =
            (sizes.skip && windows.len() <= limits::LINEAR_INPUTS && knob("K_RIDGE", 1.0) > 0.0).then(|| {
                let ridge = Ridge::new(&windows, &cutter, &holdout.early);
                ridge.solve(ridge.choose_penalty(&windows, &cutter, &holdout.late))
            });
        let progress = task.observer.begin(task.name, members * recipe.epochs);
        let train = |member: usize| {
            let mut rng =
                Xoshiro256PlusPlus::seed_from_u64(task.seed ^ (member as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
            let mut network = Network::new(sizes.clone(), &mut rng);
            if !is_article(&windows) {
                network.start_from(linear_start.as_deref());
            }
            let on_epoch = |loss| progress.advance(1, Some(loss));
            let curve = nn::train(&mut network, (&examples, &validation), &recipe, task.device, &mut rng, &on_epoch)?;
            progress.advance(recipe.epochs - curve.epochs, None);
            Ok((network, curve))
        };
        let trained: Vec<Result<_>> = (0..members).into_par_iter().with_max_len(1).map(train).collect();
        let (networks, curves) = trained.into_iter().collect::<Result<_>>()?;

        let mut lstm = Self { windows: windows.clone(), recipe, networks, curves, trust: 1.0 };
        if windows.scaling == Scaling::Relative && !judged.is_empty() && knob("K_TRUST", 1.0) > 0.0 {
            lstm.trust = lstm.earned_trust(&validation);
        }
        Fit::tried_on(Predictor::Lstm(lstm), training, &holdout.late, task)
    }

    pub(super) fn forecast(&self, panel: &Panel, origins: &[Origin], shuffle: Option<&Shuffle>) -> Result<Vec<f64>> {
        self.windows.forecast(panel, origins, shuffle, |inputs| self.outputs(inputs))
    }

    fn outputs(&self, inputs: &[f32]) -> Vec<f32> {
        let mut means = vec![0.0; inputs.len() / self.windows.len() * self.windows.horizon];
        let share = self.trust / self.networks.len() as f32;
        for network in &self.networks {
            means.iter_mut().zip(network.predict(inputs)).for_each(|(mean, output)| *mean += share * output);
        }
        means
    }

    /// On a wandering series most of what a network learns is noise. Its moves are kept only as far
    /// as they gained on the last value over the validation rows by more than chance would.
    fn earned_trust(&self, validation: &dyn Examples) -> f32 {
        let (len, horizon) = (self.windows.len(), self.windows.horizon);
        let (mut inputs, mut targets) = (vec![0.0; validation.len() * len], vec![0.0; validation.len() * horizon]);
        for (index, (inputs, targets)) in inputs.chunks_mut(len).zip(targets.chunks_mut(horizon)).enumerate() {
            validation.fill(index, inputs, targets);
        }
        let outputs = self.outputs(&inputs);
        let gain = |(outputs, targets): (&[f32], &[f32])| {
            mean(outputs.iter().zip(targets).map(|(o, t)| f64::from(t.abs() - (t - o).abs())))
        };
        let gains: Vec<f64> = outputs.chunks(horizon).zip(targets.chunks(horizon)).map(gain).collect();
        // Forecasts less than a horizon apart share their outcomes.
        let independent = gains.len() as f64 / horizon as f64;
        let t = mean(gains.iter().copied()) / crate::statistics::deviation(&gains) * independent.sqrt();
        ((t - knob("K_T0", 1.0)) / knob("K_T1", 2.0)).max(0.0).min(1.0) as f32
    }

    pub(super) fn describe(&self) -> String {
        let networks = count(self.networks.len(), "network");
        let epochs = crate::words::list(self.curves.iter().map(|curve| curve.best_epoch), 8);
        let trust = match self.trust {
            1.0 => String::new(),
            0.0 => "; it gained nothing clear on the validation rows, so it forecasts the last value".to_owned(),
            share => {
                format!("; its gain on the validation rows was slight, so it keeps {:.0}% of its moves", 100.0 * share)
            }
        };
        format!(
            "{networks} of {} units, best at epoch {epochs}; {}{trust}",
            self.networks[0].sizes.hidden,
            self.windows.describe()
        )
    }

    /// A lone network's tensors have PyTorch's bare names.
    fn prefix(prefix: &str, index: usize, networks: usize) -> String {
        if networks == 1 { prefix.to_owned() } else { format!("{prefix}networks.{index}.") }
    }

    pub(super) fn export(&self, prefix: &str, tensors: &mut Tensors) {
        for (index, network) in self.networks.iter().enumerate() {
            network.export(&Self::prefix(prefix, index, self.networks.len()), tensors);
        }
    }

    pub(super) fn import(&mut self, prefix: &str, tensors: &Tensors) -> Result<()> {
        let networks = self.networks.len();
        self.networks
            .iter_mut()
            .enumerate()
            .try_for_each(|(index, network)| network.import(&Self::prefix(prefix, index, networks), tensors))
    }
}

/// `divide_by` means the article's plain network: our additions are off unless asked for.
fn is_article(windows: &Windows) -> bool {
    matches!(windows.scaling, Scaling::DivideBy(_))
}

fn architecture(spec: &LstmSpec, windows: &Windows) -> Result<Architecture> {
    let whole_seasons = |season: &usize| windows.scaling == Scaling::Window && windows.window.is_multiple_of(*season);
    let rows_per_step = spec.rows_per_step.or(windows.season.filter(whole_seasons)).unwrap_or(1);
    ensure!(
        windows.window.is_multiple_of(rows_per_step),
        "`window` ({}) must be a multiple of `rows_per_step` ({rows_per_step})",
        windows.window
    );
    Ok(Architecture {
        steps: windows.window / rows_per_step,
        inputs: windows.channels() * rows_per_step,
        hidden: spec.hidden.unwrap_or(if windows.scaling == Scaling::Window { 64 } else { 32 }),
        layers: spec.layers.unwrap_or(1),
        head: spec.head.clone().unwrap_or_default(),
        outputs: windows.horizon,
        skip: spec.skip.unwrap_or(!is_article(windows)),
        decoder: spec.decoder == Some(Decoder::Lstm),
    })
}

fn recipe(spec: &LstmSpec, windows: &Windows, examples: usize) -> Recipe {
    let seasonal = windows.scaling == Scaling::Window;
    let batch_size = match spec.batch_size {
        Some(BatchSize::Full) => examples,
        Some(BatchSize::Rows(rows)) => rows.min(examples),
        None => (examples / 2_000).next_power_of_two().clamp(64, 512).min(examples),
    };
    // The default is a budget of steps, so that a large panel does not take hours.
    let steps = knob("K_STEPS", if seasonal { 4_000.0 } else { 2_000.0 }) as usize;
    Recipe {
        loss: spec.loss.unwrap_or(if seasonal { Loss::Mae } else { Loss::Huber }),
        epochs: spec
            .epochs
            .unwrap_or_else(|| steps.div_ceil(examples.div_ceil(batch_size)).min(knob("K_EPOCHS", 100.0) as usize)),
        patience: spec.patience.unwrap_or(if seasonal { 30 } else { 8 }),
        learning_rate: spec.learning_rate.unwrap_or(0.002),
        schedule: spec.schedule.unwrap_or(Schedule::Cosine),
        weight_decay: spec.weight_decay.unwrap_or(0.01),
        clip: spec.clip.unwrap_or(1.0),
        dropout: spec.dropout.unwrap_or(0.0),
        batch_size,
    }
}

fn ensure_feasible(sizes: &Architecture, recipe: &Recipe, members: usize) -> Result<()> {
    let (parameters, remedy) = (sizes.parameters(), "lower `hidden`, `layers`, `window`, `batch_size` or `ensemble`");
    ensure!(
        parameters * members <= limits::PARAMETERS,
        "it has {} weights, past the limit of {}\nhelp: {remedy}",
        parameters * members,
        limits::PARAMETERS
    );
    let each = sizes.training_floats(recipe.batch_size + VALIDATION_EXAMPLES);
    limits::ensure_memory(each * members.min(rayon::current_num_threads()) + 3 * parameters * members, remedy)
}

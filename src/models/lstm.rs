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
use crate::nn::{
    self, Architecture, Examples, Loss, LossCurve, Network, Recipe, Schedule, Tensors,
};
use crate::observer::Progress;
use crate::statistics::{mean, spread_sample};
use crate::words::{count, list};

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
    /// Whether the networks were trained again, on the validation rows too.
    refitted: bool,
}

impl Lstm {
    pub(super) fn fit(spec: &LstmSpec, training: &Panel, task: &Task) -> Result<Fit> {
        let windows = Windows::fit(&spec.inputs, training, task)?;
        let holdout = windows.holdout(training, spec.validation.unwrap_or(HOLDOUT))?;
        let all = windows.holdout(training, 0.0)?.early;
        let sizes = architecture(spec, &windows)?;
        let recipe = recipe(spec, &windows, holdout.early.len());
        let members = spec
            .ensemble
            .unwrap_or(if is_article(&windows) { 1 } else { 4 });
        ensure_feasible(&sizes, &recipe, members)?;

        let cutter = Cutter::new(&windows, training, all.iter())?;
        let judged: Vec<Origin> = spread_sample(&holdout.late, VALIDATION_EXAMPLES)
            .copied()
            .collect();
        let seasonal = windows.scaling == Scaling::Window;
        let refits = spec.refit.unwrap_or(seasonal) && !judged.is_empty();
        // Before a refit, the first networks only find the number of epochs and size the intervals.
        let scouts = if refits { members.min(2) } else { members };
        let progress = task.observer.begin(
            task.name,
            (scouts + if refits { members } else { 0 }) * recipe.epochs,
        );
        let trainer = Trainer {
            windows: &windows,
            cutter: &cutter,
            sizes,
            task,
            progress: &*progress,
            epochs: recipe.epochs,
        };
        // A season is mostly linear, so the network starts from the ridge fit and learns the rest.
        let starts_linear =
            seasonal && trainer.sizes.skip && windows.len() <= limits::LINEAR_INPUTS;
        let ridge = starts_linear.then(|| Ridge::new(&windows, &cutter, &holdout.early));
        let penalty = ridge
            .as_ref()
            .map(|ridge| ridge.choose_penalty(&windows, &cutter, &holdout.late));
        let start = ridge
            .zip(penalty)
            .map(|(ridge, penalty)| ridge.solve(penalty));
        let (networks, curves) =
            trainer.train(scouts, &recipe, start.as_deref(), &holdout.early, &judged)?;

        let mut lstm = Self {
            windows: windows.clone(),
            recipe,
            networks,
            curves,
            trust: 1.0,
            refitted: false,
        };
        if windows.scaling == Scaling::Relative && !judged.is_empty() {
            lstm.trust = lstm.earned_trust(&cutter.examples(&judged));
        }
        let fit = Fit::tried_on(Predictor::Lstm(lstm.clone()), training, &holdout.late, task)?;
        if !refits {
            return Ok(fit);
        }
        lstm.recipe.epochs = lstm
            .curves
            .iter()
            .map(|curve| curve.best_epoch)
            .max()
            .unwrap_or(0);
        if spec.batch_size == Some(BatchSize::Full) {
            lstm.recipe.batch_size = all.len();
        }
        let start = penalty.map(|penalty| Ridge::new(&windows, &cutter, &all).solve(penalty));
        lstm.networks = trainer
            .train(members, &lstm.recipe, start.as_deref(), &all, &[])?
            .0;
        lstm.refitted = true;
        Ok(Fit {
            predictor: Predictor::Lstm(lstm),
            ..fit
        })
    }

    pub(super) fn forecast(
        &self,
        panel: &Panel,
        origins: &[Origin],
        shuffle: Option<&Shuffle>,
    ) -> Result<Vec<f64>> {
        self.windows
            .forecast(panel, origins, shuffle, |inputs| self.outputs(inputs))
    }

    fn outputs(&self, inputs: &[f32]) -> Vec<f32> {
        let mut means = vec![0.0; inputs.len() / self.windows.len() * self.windows.horizon];
        let share = self.trust / self.networks.len() as f32;
        for network in &self.networks {
            means
                .iter_mut()
                .zip(network.predict(inputs))
                .for_each(|(mean, output)| *mean += share * output);
        }
        means
    }

    /// On a wandering series most of what a network learns is noise. Its moves are kept only as far
    /// as they gained on the last value over the validation rows by more than chance would.
    fn earned_trust(&self, validation: &dyn Examples) -> f32 {
        let len = self.windows.len();
        let horizon = self.windows.horizon;
        let mut inputs = vec![0.0; validation.len() * len];
        let mut targets = vec![0.0; validation.len() * horizon];
        for (index, (inputs, targets)) in inputs
            .chunks_mut(len)
            .zip(targets.chunks_mut(horizon))
            .enumerate()
        {
            validation.fill(index, inputs, targets);
        }
        let outputs = self.outputs(&inputs);
        let gain = |(outputs, targets): (&[f32], &[f32])| {
            mean(
                outputs
                    .iter()
                    .zip(targets)
                    .map(|(o, t)| f64::from(t.abs() - (t - o).abs())),
            )
        };
        let gains: Vec<f64> = outputs
            .chunks(horizon)
            .zip(targets.chunks(horizon))
            .map(gain)
            .collect();
        // Forecasts less than a horizon apart share their outcomes.
        let independent = gains.len() as f64 / horizon as f64;
        let t =
            mean(gains.iter().copied()) / crate::statistics::deviation(&gains) * independent.sqrt();
        // No trust up to one standard error, and full trust from three.
        if t > 1.0 {
            ((t - 1.0) / 2.0).min(1.0) as f32
        } else {
            0.0
        }
    }

    pub(super) fn describe(&self) -> String {
        let networks = count(self.networks.len(), "network");
        let epochs = match self.refitted {
            true => format!(
                "refitted on all training rows for {}",
                count(self.recipe.epochs, "epoch")
            ),
            false => format!(
                "best at epoch {}",
                list(self.curves.iter().map(|curve| curve.best_epoch), 8)
            ),
        };
        let trust = match self.trust {
            1.0 => String::new(),
            0.0 => {
                "; it gained nothing clear on the validation rows, so it forecasts the last value"
                    .to_owned()
            }
            share => {
                format!(
                    "; its gain on the validation rows was slight, so it keeps {:.0}% of its moves",
                    100.0 * share
                )
            }
        };
        format!(
            "{networks} of {} units, {epochs}; {}{trust}",
            self.networks[0].sizes.hidden,
            self.windows.describe()
        )
    }

    /// A lone network's tensors have PyTorch's bare names.
    fn prefix(prefix: &str, index: usize, networks: usize) -> String {
        if networks == 1 {
            prefix.to_owned()
        } else {
            format!("{prefix}networks.{index}.")
        }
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
            .try_for_each(|(index, network)| {
                network.import(&Self::prefix(prefix, index, networks), tensors)
            })
    }
}

/// What the networks of one fit share.
struct Trainer<'a> {
    windows: &'a Windows,
    cutter: &'a Cutter<'a>,
    sizes: Architecture,
    task: &'a Task<'a>,
    progress: &'a dyn Progress,
    /// Each network's share of the progress bar.
    epochs: usize,
}

impl Trainer<'_> {
    /// Each network has a generator of its own, so the order in which they run changes nothing.
    fn train(
        &self,
        networks: usize,
        recipe: &Recipe,
        start: Option<&[f32]>,
        origins: &[Origin],
        judged: &[Origin],
    ) -> Result<(Vec<Network>, Vec<LossCurve>)> {
        let examples = self.cutter.examples(origins);
        let validation = self.cutter.examples(judged);
        let train = |member: usize| {
            let mut rng =
                Xoshiro256PlusPlus::seed_from_u64(self.task.seed ^ (member as u64).rotate_right(8));
            let mut network = Network::new(self.sizes.clone(), &mut rng);
            if !is_article(self.windows) {
                network.start_from(start);
            }
            let on_epoch = |loss| self.progress.advance(1, Some(loss));
            let curve = nn::train(
                &mut network,
                (&examples, &validation),
                recipe,
                self.task.device,
                &mut rng,
                &on_epoch,
            )?;
            self.progress.advance(self.epochs - curve.epochs, None);
            Ok((network, curve))
        };
        let trained: Vec<Result<_>> = (0..networks)
            .into_par_iter()
            .with_max_len(1)
            .map(train)
            .collect();
        trained.into_iter().collect()
    }
}

/// `divide_by` means the article's plain network: our additions are off unless asked for.
fn is_article(windows: &Windows) -> bool {
    matches!(windows.scaling, Scaling::DivideBy(_))
}

fn architecture(spec: &LstmSpec, windows: &Windows) -> Result<Architecture> {
    let whole_seasons = |season: &usize| {
        windows.scaling == Scaling::Window && windows.window.is_multiple_of(*season)
    };
    let rows_per_step = spec
        .rows_per_step
        .or(windows.season.filter(whole_seasons))
        .unwrap_or(1);
    ensure!(
        windows.window.is_multiple_of(rows_per_step),
        "`window` ({}) must be a multiple of `rows_per_step` ({rows_per_step})",
        windows.window
    );
    Ok(Architecture {
        steps: windows.window / rows_per_step,
        inputs: windows.channels() * rows_per_step,
        hidden: spec
            .hidden
            .unwrap_or(if windows.scaling == Scaling::Window {
                64
            } else {
                32
            }),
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
        None => (examples / 2_000)
            .next_power_of_two()
            .clamp(64, 512)
            .min(examples),
    };
    // The default is a budget of steps, so that a large panel does not take hours.
    let steps = if seasonal { 4_000usize } else { 2_000 };
    Recipe {
        loss: spec
            .loss
            .unwrap_or(if seasonal { Loss::Mae } else { Loss::Huber }),
        epochs: spec
            .epochs
            .unwrap_or_else(|| steps.div_ceil(examples.div_ceil(batch_size)).min(100)),
        patience: spec.patience.unwrap_or(if seasonal { 30 } else { 8 }),
        learning_rate: spec
            .learning_rate
            .unwrap_or(if seasonal { 0.002 } else { 0.005 }),
        schedule: spec.schedule.unwrap_or(Schedule::Cosine),
        weight_decay: spec.weight_decay.unwrap_or(0.01),
        clip: spec.clip.unwrap_or(1.0),
        dropout: spec.dropout.unwrap_or(0.0),
        batch_size,
    }
}

fn ensure_feasible(sizes: &Architecture, recipe: &Recipe, members: usize) -> Result<()> {
    let parameters = sizes.parameters();
    let remedy = "lower `hidden`, `layers`, `window`, `batch_size` or `ensemble`";
    ensure!(
        parameters * members <= limits::PARAMETERS,
        "it has {} weights, past the limit of {}\nhelp: {remedy}",
        parameters * members,
        limits::PARAMETERS
    );
    let each = sizes.training_floats(recipe.batch_size + VALIDATION_EXAMPLES);
    limits::ensure_memory(
        each * members.min(rayon::current_num_threads()) + 3 * parameters * members,
        remedy,
    )
}

//! Trains an ensemble.

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::fitted::Lstm;
use super::keys::{BatchSize, LstmSpec};
use super::plan::{Plan, VALIDATION_EXAMPLES};
use super::preset::Start;
use crate::data::Panel;
use crate::forecast::Origin;
use crate::models::contract::{Fit, Needs, Spec, Task};
use crate::models::kinds::windows::{Cutter, Ridge, Windows};
use crate::nn::{self, Examples, LossCurve, Network, Recipe};
use crate::observer::Progress;
use crate::statistics::{deviation, mean, thin};
use crate::validation::HELD_OUT_SHARE;

/// Before a refit, this many networks find the number of epochs and size the intervals.
const SCOUTS: usize = 2;

// A gain on the validation rows, in standard errors, earns no trust up to the first and all of it
// from the second.
const NO_TRUST: f64 = 1.0;
const FULL_TRUST: f64 = 3.0;

impl Spec for LstmSpec {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let windows = Windows::fit(&self.inputs, training, task)?;
        let holdout = windows.holdout(training, self.validation.unwrap_or(HELD_OUT_SHARE))?;
        let all = windows.all_origins(training)?;
        let plan = Plan::new(self, &windows, holdout.early.len())?;
        let cutter = Cutter::new(&windows, training, all.iter())?;
        let judged: Vec<Origin> = thin(&holdout.late, VALIDATION_EXAMPLES).copied().collect();

        let refits = plan.refit && !judged.is_empty();
        let scouts = if refits {
            plan.networks.min(SCOUTS)
        } else {
            plan.networks
        };
        let trainings = if refits {
            scouts + plan.networks
        } else {
            scouts
        };
        let progress = task
            .observer
            .begin(task.name, trainings * plan.recipe.epochs);
        let trainer = Trainer {
            plan: &plan,
            cutter: &cutter,
            task,
            progress: &*progress,
        };

        let ridge = (plan.start == Start::Ridge).then(|| Ridge::new(&cutter, &holdout.early));
        let penalty = ridge
            .as_ref()
            .map(|ridge| ridge.choose_penalty(&cutter, &holdout.late));
        let start = ridge
            .zip(penalty)
            .map(|(ridge, penalty)| ridge.solve(penalty))
            .transpose()?;
        let mut understudy = trainer.train(
            scouts,
            &plan.recipe,
            start.as_deref(),
            &holdout.early,
            &judged,
        )?;
        if plan.must_earn_trust && !judged.is_empty() {
            understudy.trust = earned_trust(&understudy, &cutter.examples(&judged));
        }

        let mut lstm = understudy.clone();
        if refits {
            let mut recipe = plan.recipe.clone();
            recipe.epochs = lstm
                .curves
                .iter()
                .map(|curve| curve.best_epoch)
                .max()
                .unwrap_or(0);
            if self.batch_size == Some(BatchSize::Full) {
                recipe.batch_size = all.len();
            }
            let start = penalty
                .map(|penalty| Ridge::new(&cutter, &all).solve(penalty))
                .transpose()?;
            lstm.networks = trainer
                .train(plan.networks, &recipe, start.as_deref(), &all, &[])?
                .networks;
            lstm.refit_epochs = Some(recipe.epochs);
        }
        Fit::new(lstm, &understudy, &holdout.tried, training, task)
    }

    fn needs(&self, horizon: usize, _: Option<usize>) -> Needs {
        self.inputs.needs(horizon)
    }

    fn named_features(&self) -> &[String] {
        self.inputs.named_features()
    }

    fn features(&self, panel: &Panel) -> Result<Vec<usize>> {
        self.inputs.columns(panel)
    }

    fn is_per_series(&self) -> bool {
        self.inputs.local
    }
}

/// What the networks of one fit share.
struct Trainer<'a> {
    plan: &'a Plan,
    cutter: &'a Cutter<'a>,
    task: &'a Task<'a>,
    progress: &'a dyn Progress,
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
    ) -> Result<Lstm> {
        let training = self.cutter.examples(origins);
        let validation = self.cutter.examples(judged);
        let train = |index: usize| {
            let mut rng =
                Xoshiro256PlusPlus::seed_from_u64(self.task.seed ^ (index as u64).rotate_right(8));
            let mut network = Network::new(self.plan.sizes.clone(), &mut rng);
            if self.plan.start != Start::Random {
                network.start_from(start);
            }
            let on_epoch = |loss| self.progress.advance(1, Some(loss));
            let curve = nn::train(
                &mut network,
                &training,
                &validation,
                recipe,
                self.task.device,
                &mut rng,
                &on_epoch,
            )?;
            self.progress
                .advance(self.plan.recipe.epochs.saturating_sub(curve.epochs), None);
            Ok((network, curve))
        };
        let trained: Vec<Result<_>> = (0..networks)
            .into_par_iter()
            .with_max_len(1)
            .map(train)
            .collect();
        let (networks, curves): (Vec<Network>, Vec<LossCurve>) =
            trained.into_iter().collect::<Result<_>>()?;
        Ok(Lstm {
            windows: self.cutter.windows.clone(),
            networks,
            curves,
            trust: 1.0,
            refit_epochs: None,
        })
    }
}

/// How far the networks gained on the last value over the validation rows by more than chance would.
fn earned_trust(lstm: &Lstm, validation: &dyn Examples) -> f32 {
    let len = lstm.windows.len();
    let horizon = lstm.windows.horizon;
    let mut inputs = vec![0.0; validation.len() * len];
    let mut targets = vec![0.0; validation.len() * horizon];
    for (index, (inputs, targets)) in inputs
        .chunks_mut(len)
        .zip(targets.chunks_mut(horizon))
        .enumerate()
    {
        validation.fill(index, inputs, targets);
    }
    let outputs = lstm.outputs(&inputs);
    let gain = |(outputs, targets): (&[f32], &[f32])| {
        let saved = outputs
            .iter()
            .zip(targets)
            .map(|(output, target)| target.abs() - (target - output).abs());
        mean(saved.map(f64::from))
    };
    let gains: Vec<f64> = outputs
        .chunks(horizon)
        .zip(targets.chunks(horizon))
        .map(gain)
        .collect();
    // Forecasts less than a horizon apart share their outcomes.
    let independent = gains.len() as f64 / horizon as f64;
    let evidence = mean(gains.iter().copied()) / deviation(&gains) * independent.sqrt();
    if evidence > NO_TRUST {
        ((evidence - NO_TRUST) / (FULL_TRUST - NO_TRUST)).min(1.0) as f32
    } else {
        0.0
    }
}

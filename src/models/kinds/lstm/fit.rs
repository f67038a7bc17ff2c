//! Fits an ensemble: which rows train it, which stop it, and how far it is trusted.

use std::sync::Arc;

use anyhow::Result;

use super::fitted::Lstm;
use super::keys::LstmSpec;
use super::plan::{Plan, VALIDATION_EXAMPLES};
use super::preset::Start;
use super::trainer::Trainer;
use crate::data::Panel;
use crate::forecast::Origin;
use crate::models::contract::{Fit, Footprint, Forecaster, Needs, Spec, Task};
use crate::models::kinds::windows::{Cutter, Ridge, Windows};
use crate::nn::Examples;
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
        let holdout = windows.holdout(training, self.held_out_share())?;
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
        let recipes = vec![plan.recipe.clone(); scouts];
        let mut understudy = trainer.train(&recipes, start.as_deref(), &holdout.early, &judged)?;
        understudy.penalty = penalty;
        if plan.must_earn_trust && !judged.is_empty() {
            understudy.trust = earned_trust(&understudy, &cutter.examples(&judged));
        }

        let lstm = if refits {
            trainer.train_again(self, &understudy, &all)?
        } else {
            understudy.clone()
        };
        Fit::new(lstm, &understudy, &holdout.tried, training, task)
    }

    fn refit(
        &self,
        judged: &dyn Forecaster,
        rows: &Panel,
        task: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        let judged = judged.as_kind::<Lstm>()?;
        let windows = judged.windows.scaled_to(rows)?;
        let all = windows.all_origins(rows)?;
        let plan = Plan::new(self, &windows, all.len())?;
        let cutter = Cutter::new(&windows, rows, all.iter())?;
        let progress = task
            .observer
            .begin(task.name, plan.networks * plan.recipe.epochs);
        let trainer = Trainer {
            plan: &plan,
            cutter: &cutter,
            task,
            progress: &*progress,
        };
        Ok(Arc::new(trainer.train_again(self, judged, &all)?))
    }

    fn held_out_share(&self) -> f64 {
        self.validation.unwrap_or(HELD_OUT_SHARE)
    }

    fn takes_known(&self) -> bool {
        true
    }

    fn footprint(&self, training: &Panel, task: &Task) -> Result<Footprint> {
        let windows = Windows::choose(&self.inputs, training, task)?;
        let rows = training.rows();
        let plan = Plan::new(self, &windows, rows)?;
        Ok(windows.footprint(training).and(plan.footprint()))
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
        mean(saved.filter(|saved| !saved.is_nan()).map(f64::from))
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

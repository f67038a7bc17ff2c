//! The settings that a search tries, and how each has scored.

use std::cmp::Ordering;
use std::collections::HashSet;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use toml::Value;

use crate::config::{Config, Dimension, TuneLoss, TuneSpec};
use crate::keys::Document;
use crate::models::ModelSpec;
use crate::scoring::Metrics;
use crate::statistics::mean;

const DEFAULT_TRIALS: usize = 16;

/// With a time budget, more than it will allow.
const BUDGETED_TRIALS: usize = 1_000;

/// After this many draws a trial, a small space has shown all its settings.
const DRAWS_A_TRIAL: usize = 50;

#[derive(Serialize)]
pub(crate) struct Candidate {
    pub trial: usize,
    pub settings: IndexMap<String, Value>,
    /// The mean over the folds that it reached.
    mase: Option<f64>,
    /// Latest fold first.
    mase_by_fold: Vec<f64>,
    /// On the scale of MASE.
    pinball: Option<f64>,
    pinball_by_fold: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    #[serde(skip)]
    pub(super) model: ModelSpec,
}

impl Candidate {
    /// Distinct settings in a seeded order; all of them, if there are no more than the trials.
    pub(super) fn draw_all(config: &Config, plan: &TuneSpec) -> Result<Vec<Self>> {
        let wanted = plan.trials.unwrap_or(if plan.budget.is_some() {
            BUDGETED_TRIALS
        } else {
            DEFAULT_TRIALS
        });
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(config.seed);
        let mut seen = HashSet::new();
        let draws = (0..DRAWS_A_TRIAL * wanted).map(|_| -> IndexMap<String, Value> {
            plan.space
                .iter()
                .map(|(key, dimension)| (key.clone(), draw(dimension, &mut rng)))
                .collect()
        });
        let distinct = draws.filter(|settings| seen.insert(format!("{settings:?}")));
        let candidate = |(trial, settings)| {
            let mut models = Config::new(document_with(config, plan, &settings)?)?
                .models
                .into_iter();
            Ok(Self {
                model: models
                    .find(|model| model.name == plan.model)
                    .context("the tuned model is missing")?,
                trial,
                settings,
                mase: None,
                mase_by_fold: Vec::new(),
                pinball: None,
                pinball_by_fold: Vec::new(),
                failure: None,
            })
        };
        (1..=wanted).zip(distinct).map(candidate).collect()
    }

    /// Where every history is constant, and so gives no scale, the plain losses stand in.
    pub(super) fn record(&mut self, fold: &Metrics) {
        self.mase_by_fold.push(fold.mase.unwrap_or(fold.mae));
        self.pinball_by_fold
            .extend(fold.scaled_pinball.or(fold.pinball));
        self.mase = Some(mean(self.mase_by_fold.iter().copied()));
        self.pinball = Some(mean(self.pinball_by_fold.iter().copied()));
    }

    pub(super) fn fail(&mut self, cause: String) {
        self.failure = Some(cause);
        self.mase = None;
        self.pinball = None;
    }

    /// The folds that it has been scored on.
    pub(crate) fn folds(&self) -> usize {
        self.mase_by_fold.len()
    }

    /// Its mean loss over the first `folds` folds.
    pub(crate) fn loss(&self, loss: TuneLoss, folds: usize) -> f64 {
        let by_fold = match loss {
            TuneLoss::Mase => &self.mase_by_fold,
            TuneLoss::Pinball => &self.pinball_by_fold,
        };
        mean(by_fold.iter().take(folds).copied())
    }

    /// The better first: not failed, then further in the search, then with the lower loss.
    pub(super) fn rank(&self, other: &Self, loss: TuneLoss) -> Ordering {
        let overall = |candidate: &Self| candidate.loss(loss, candidate.folds());
        self.failure
            .is_some()
            .cmp(&other.failure.is_some())
            .then(other.folds().cmp(&self.folds()))
            .then(overall(self).total_cmp(&overall(other)))
            .then(self.trial.cmp(&other.trial))
    }
}

/// The config with `settings` in place of its search.
pub(super) fn document_with(
    config: &Config,
    plan: &TuneSpec,
    settings: &IndexMap<String, Value>,
) -> Result<Document> {
    let mut document = config.document.clone();
    document.table.remove("tune");
    for (key, value) in settings {
        let cause = format!("`tune.{key}` in {}", document.name);
        document.set(&["models", &plan.model, key], value.clone(), &cause)?;
    }
    Ok(document)
}

fn draw(dimension: &Dimension, rng: &mut Xoshiro256PlusPlus) -> Value {
    match *dimension {
        Dimension::Values(ref values) => values.choose(rng).cloned().unwrap_or(Value::from(0)),
        Dimension::Range {
            min,
            max,
            log,
            whole,
        } => {
            let share = rng.random::<f64>();
            let top = if whole { max + 1.0 } else { max };
            let value = if log {
                min * (top / min).powf(share)
            } else {
                min + (top - min) * share
            };
            // Three digits are as many as a search can tell apart.
            let rounded = format!("{value:.2e}")
                .parse()
                .unwrap_or(value)
                .clamp(min, max);
            if whole {
                Value::from(value.floor().min(max) as i64)
            } else {
                Value::from(rounded)
            }
        }
    }
}

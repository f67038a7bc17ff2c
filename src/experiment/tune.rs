//! A seeded search over a model's settings, by successive halving on walk-forward folds.

use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::Serialize;
use toml::Value;

use super::run::{Entry, Run};
use super::{Experiment, Jobs};
use crate::config::{Config, Dimension, TuneSpec};
use crate::data::{Fold, Source, SplitBy, Time, Walk};
use crate::keys::Document;
use crate::limits;
use crate::models::ModelSpec;
use crate::scoring::Metrics;
use crate::statistics::mean;

const DEFAULT_TRIALS: usize = 16;
const DEFAULT_FOLDS: usize = 4;

#[derive(Serialize)]
pub(crate) struct Tuning {
    pub data: String,
    pub model: String,
    /// The last date that any trial saw.
    pub tuned_until: Time,
    /// Best first.
    pub trials: Vec<Candidate>,
    /// The config with the best settings, as TOML.
    #[serde(skip)]
    pub best: String,
}

#[derive(Serialize)]
pub(crate) struct Candidate {
    pub trial: usize,
    pub settings: IndexMap<String, Value>,
    /// The mean over the folds that it reached.
    pub mase: Option<f64>,
    /// Latest fold first.
    pub mase_by_fold: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    #[serde(skip)]
    spec: ModelSpec,
}

impl Experiment<'_> {
    /// `None` from a shard. Each shard halves its own trials, which does most of the jobs that the
    /// whole search will ask for.
    pub(crate) fn tune(&self, jobs: &Jobs) -> Result<Option<Tuning>> {
        let help = "help: add a [tune] table that lists values for a model's keys, such as hidden = [16, 32, 64]";
        let plan = self
            .config
            .tune
            .as_ref()
            .filter(|plan| !plan.space.is_empty());
        let plan = plan.with_context(|| {
            format!("{} has nothing to tune\n{help}", self.config.document.name)
        })?;
        ensure!(
            plan.budget.is_none() || jobs.shard.is_none(),
            "a time budget cannot be shared among shards\nhelp: replace `tune.budget` with `tune.trials`"
        );
        ensure!(
            self.config.data.source != Source::Sample,
            "the best config must name a data file\nhelp: give one with --data"
        );
        let mut candidates = self.candidates(plan)?;
        let folds = self.tuning_folds(plan, &candidates)?;
        candidates.retain(|candidate| jobs.owns(candidate.trial - 1));

        let started = Instant::now();
        let mut reached = 0;
        let mut alive = candidates.len();
        while reached < folds.len() {
            // The first round may use half of a time budget, and leaves the rest to the finalists.
            let share = if reached == 0 && folds.len() > 1 {
                0.5
            } else {
                1.0
            };
            let is_late = || {
                plan.budget
                    .is_some_and(|budget| started.elapsed() > budget.mul_f64(share))
            };
            let round = reached..(2 * reached).clamp(1, folds.len());
            self.run_round(
                jobs,
                &mut candidates[..alive],
                &folds[round.clone()],
                &is_late,
            )?;
            candidates.retain(|candidate| candidate.mase.is_some() || candidate.failure.is_some());
            let rank = |candidate: &Candidate| {
                (
                    candidate.failure.is_some(),
                    std::cmp::Reverse(candidate.mase_by_fold.len()),
                )
            };
            candidates.sort_by(|a, b| {
                rank(a)
                    .cmp(&rank(b))
                    .then(a.mase.unwrap_or(0.0).total_cmp(&b.mase.unwrap_or(0.0)))
                    .then(a.trial.cmp(&b.trial))
            });
            reached = round.end;
            let through = candidates
                .iter()
                .filter(|candidate| {
                    candidate.failure.is_none() && candidate.mase_by_fold.len() == reached
                })
                .count();
            alive = through.div_ceil(2).max(2).min(through);
        }
        if jobs.shard.is_some() {
            return Ok(None);
        }
        if let Some(failure) = &candidates[0].failure {
            bail!("every trial failed; the first: {failure}");
        }
        let ends = self
            .panel()
            .series
            .iter()
            .zip(&folds[0].test)
            .filter_map(|(series, rows)| {
                Some((&*series.name, *series.times()[..rows.end].last()?))
            });
        // Settings that an earlier search chose stay in the config, and so does its date.
        let earlier = |name: &str| self.config.tuned_until(name);
        let ends: IndexMap<&str, Time> = ends
            .map(|(name, end)| (name, earlier(name).map_or(end, |earlier| earlier.max(end))))
            .collect();
        let tuned_until = *ends
            .values()
            .max()
            .context("no rows were left to tune on")?;
        let best = self.best_config(plan, &candidates[0], tuned_until, &ends)?;
        Ok(Some(Tuning {
            data: self.data.name.clone(),
            model: plan.model.clone(),
            tuned_until,
            trials: candidates,
            best,
        }))
    }

    /// Distinct settings in a seeded order; all of them, if there are no more than the trials.
    fn candidates(&self, plan: &TuneSpec) -> Result<Vec<Candidate>> {
        let wanted = plan.trials.unwrap_or(if plan.budget.is_some() {
            limits::TRIALS / 10
        } else {
            DEFAULT_TRIALS
        });
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.config.seed);
        let mut seen = IndexSet::new();
        let mut candidates = Vec::new();
        for _ in 0..50 * wanted {
            let settings: IndexMap<String, Value> = plan
                .space
                .iter()
                .map(|(key, dimension)| (key.clone(), draw(dimension, &mut rng)))
                .collect();
            if seen.insert(format!("{settings:?}")) {
                let mut models = Config::new(self.document_with(plan, &settings)?)?
                    .models
                    .into_iter();
                let spec = models
                    .find(|model| model.name == plan.model)
                    .context("the tuned model is missing")?;
                candidates.push(Candidate {
                    trial: seen.len(),
                    settings,
                    mase: None,
                    mase_by_fold: Vec::new(),
                    failure: None,
                    spec,
                });
            }
            if candidates.len() == wanted {
                break;
            }
        }
        Ok(candidates)
    }

    fn document_with(
        &self,
        plan: &TuneSpec,
        settings: &IndexMap<String, Value>,
    ) -> Result<Document> {
        let mut document = self.config.document.clone();
        document.table.remove("tune");
        for (key, value) in settings {
            document.set(
                &["models", &plan.model, key],
                value.clone(),
                &format!("`tune.{key}` in {}", document.name),
            )?;
        }
        Ok(document)
    }

    /// Latest first. They end before the test rows, and before the config's first backtest fold.
    fn tuning_folds(&self, plan: &TuneSpec, candidates: &[Candidate]) -> Result<Vec<Fold>> {
        let specs: Vec<ModelSpec> = candidates
            .iter()
            .map(|candidate| candidate.spec.clone())
            .collect();
        let later = if self.config.backtest.is_some() {
            self.backtest_walk()?
        } else {
            Walk::ONE
        };
        let count = plan
            .folds
            .map_or_else(|| self.default_folds(DEFAULT_FOLDS, later.folds), Ok)?;
        let mut folds = self.folds(
            &specs,
            Walk {
                folds: count,
                skipped: later.folds,
                window: later.window,
            },
        )?;
        folds.reverse();
        Ok(folds)
    }

    fn run_round(
        &self,
        jobs: &Jobs,
        candidates: &mut [Candidate],
        folds: &[Fold],
        is_late: &(dyn Fn() -> bool + Sync),
    ) -> Result<()> {
        let progress = self.observer.begin(
            &format!("tune, {} trials", candidates.len()),
            candidates.len() * folds.len(),
        );
        // A queue starts the trials in order, so that a time budget cuts off the last ones.
        let queue = Mutex::new(candidates.iter_mut());
        let next = || queue.lock().ok()?.next();
        let run = |candidate: &mut Candidate| {
            let spec = [candidate.spec.clone()];
            let trials = folds
                .par_iter()
                .map(|fold| Ok(self.run_jobs(jobs, &spec, fold, &*progress)?.remove(0)))
                .collect::<Result<Vec<_>>>()?;
            match trials
                .into_iter()
                .zip(folds)
                .map(|(trial, fold)| self.mase(trial?, fold))
                .collect::<Result<Vec<f64>>>()
            {
                Ok(scores) => candidate.mase_by_fold.extend(scores),
                Err(error) => {
                    candidate.failure = format!("{error:#}").lines().next().map(str::to_owned)
                }
            }
            candidate.mase = candidate
                .failure
                .is_none()
                .then(|| mean(candidate.mase_by_fold.iter().copied()));
            anyhow::Ok(())
        };
        (0..rayon::current_num_threads())
            .into_par_iter()
            .with_max_len(1)
            .try_for_each(|_| {
                std::iter::from_fn(next)
                    .filter(|candidate| {
                        (candidate.trial == 1 && candidate.mase.is_none()) || !is_late()
                    })
                    .try_for_each(run)
            })
    }

    /// Where every history is constant, and so gives no scale, the plain error stands in.
    fn mase(&self, run: Run, fold: &Fold) -> Result<f64> {
        let entry = Entry {
            name: String::new(),
            is_baseline: false,
            runs: vec![run],
        };
        let table = self.tabulate(std::slice::from_ref(fold), &[entry]);
        ensure!(!table.rows.is_empty(), "no series is long enough for it");
        let metrics = Metrics::overall(&table, 0);
        Ok(metrics.mase.unwrap_or(metrics.mae))
    }

    fn best_config(
        &self,
        plan: &TuneSpec,
        best: &Candidate,
        until: Time,
        ends: &IndexMap<&str, Time>,
    ) -> Result<String> {
        let mut document = self.document_with(plan, &best.settings)?;
        let absolute = |path| {
            anyhow::Ok(Value::from(
                std::path::absolute(path)?.to_string_lossy().into_owned(),
            ))
        };
        if let Source::File(path) = &self.config.data.source {
            document.set(&["data", "path"], absolute(path)?, "")?;
        }
        for covariate in &self.config.data.covariates {
            document.set(
                &["covariates", &covariate.name, "path"],
                absolute(&covariate.path)?,
                "",
            )?;
        }
        let own_cutoffs = self.config.split.by(self.panel()) == SplitBy::Series
            && ends.values().any(|&end| end != until);
        let tuned_until = if own_cutoffs {
            Value::try_from(ends)?
        } else {
            Value::from(until.to_string())
        };
        document.set(&["split", "tuned_until"], tuned_until, "")?;
        let heading = format!(
            "# The best settings found for `{}`. Rows up to `split.tuned_until` chose them, and are never scored.",
            plan.model
        );
        Ok(format!("{heading}\n\n{}", document.table))
    }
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

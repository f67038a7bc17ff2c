//! Successive halving: the better half of each round goes on to twice the folds.

use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::Candidate;
use crate::config::{TuneLoss, TuneSpec};
use crate::data::{Fold, Source, Time, Walk};
use crate::experiment::run::{Entry, Run};
use crate::experiment::{Experiment, Jobs};
use crate::models::ModelSpec;
use crate::scoring::Metrics;
use crate::words::first_line;
use crate::{parallel, sorting};

const DEFAULT_FOLDS: usize = 4;

/// The share of a time budget that the first round may use; the rest is the finalists'.
const FIRST_ROUND_SHARE: f64 = 0.5;

#[derive(Serialize)]
pub(crate) struct Tuning {
    pub data: String,
    pub model: String,
    /// What the trials are ranked by.
    pub loss: TuneLoss,
    /// The last date that any trial saw.
    pub tuned_until: Time,
    /// Best first.
    pub trials: Vec<Candidate>,
    /// The config with the best settings, as TOML.
    #[serde(skip)]
    pub best: String,
}

impl Experiment<'_> {
    /// `None` from a shard. Each shard halves its own trials, which does most of the jobs that the
    /// whole search will ask for.
    pub(crate) fn tune(&self, jobs: &Jobs, loss: Option<TuneLoss>) -> Result<Option<Tuning>> {
        let plan = self.tuning_plan(jobs)?;
        let loss = loss.unwrap_or(plan.measure);
        let mut candidates = Candidate::draw_all(&self.config, plan)?;
        let folds = self.tuning_folds(plan, &candidates)?;
        candidates.retain(|candidate| jobs.owns(candidate.trial - 1));

        let started = Instant::now();
        let mut reached = 0;
        let mut alive = candidates.len();
        while reached < folds.len() {
            let share = if reached == 0 && folds.len() > 1 {
                FIRST_ROUND_SHARE
            } else {
                1.0
            };
            let is_late = || {
                plan.budget
                    .is_some_and(|budget| started.elapsed() > budget.mul_f64(share))
            };
            let round = reached..(2 * reached).clamp(1, folds.len());
            reached = round.end;
            self.run_round(jobs, &mut candidates[..alive], &folds[round], &is_late)?;
            candidates.retain(|candidate| candidate.folds() > 0 || candidate.failure.is_some());
            sorting::by(&mut candidates, |a, b| a.rank(b, loss));
            let through = candidates
                .iter()
                .filter(|candidate| candidate.failure.is_none() && candidate.folds() == reached)
                .count();
            alive = through.div_ceil(2).max(2).min(through);
        }
        if jobs.shard.is_some() {
            return Ok(None);
        }
        if let Some(failure) = &candidates[0].failure {
            bail!("every trial failed; the first: {failure}");
        }
        let dates = self.tuned_dates(&folds[0]);
        let tuned_until = *dates
            .values()
            .max()
            .context("no rows were left to tune on")?;
        Ok(Some(Tuning {
            data: self.data.name.clone(),
            model: plan.model.clone(),
            best: self.best_config(plan, &candidates[0], tuned_until, &dates)?,
            trials: candidates,
            loss,
            tuned_until,
        }))
    }

    fn tuning_plan(&self, jobs: &Jobs) -> Result<&TuneSpec> {
        let help = "help: add a [tune] table that lists values for a model's keys, such as hidden \
                    = [16, 32, 64]";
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
            "a time budget cannot be shared among shards\n\
             help: replace `tune.budget` with `tune.trials`"
        );
        ensure!(
            matches!(self.config.data.source, Source::File(_)),
            "the best config must name a data file\nhelp: give one with --data"
        );
        Ok(plan)
    }

    /// Latest first. They end before the test rows, and before the config's first backtest fold.
    fn tuning_folds(&self, plan: &TuneSpec, candidates: &[Candidate]) -> Result<Vec<Fold>> {
        let specs: Vec<ModelSpec> = candidates
            .iter()
            .map(|candidate| candidate.model.clone())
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
        self.ensure_room(&folds)?;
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
            let model = [candidate.model.clone()];
            let on_fold = |fold| {
                let run = self.run_jobs(jobs, &model, fold, &*progress)?.remove(0);
                Ok(run.and_then(|run| self.metrics(run, fold)))
            };
            let results = parallel::try_map(folds, on_fold)?;
            match results.into_iter().collect::<Result<Vec<Metrics>>>() {
                Ok(each) => each.iter().for_each(|metrics| candidate.record(metrics)),
                Err(error) => candidate.fail(first_line(&error)),
            }
            anyhow::Ok(())
        };
        let may_start = |candidate: &&mut Candidate| {
            (candidate.trial == 1 && candidate.folds() == 0) || !is_late()
        };
        let work = |_| std::iter::from_fn(next).filter(may_start).try_for_each(run);
        parallel::try_map(0..rayon::current_num_threads(), work).map(drop)
    }

    fn metrics(&self, run: Run, fold: &Fold) -> Result<Metrics> {
        let entry = Entry {
            name: String::new(),
            is_baseline: false,
            runs: vec![run],
        };
        let table = self.tabulate(std::slice::from_ref(fold), &mut [entry]);
        ensure!(!table.rows.is_empty(), "no series is long enough for it");
        Ok(Metrics::overall(&table, 0))
    }
}

//! Walk-forward refits, scored like one evaluation.

use anyhow::{Context, Result};

use super::evaluate::ensure_named;
use super::run::{Entry, Run};
use super::{Experiment, Failure, Jobs};
use crate::data::{Fold, Walk};
use crate::models::{ModelSpec, registry};
use crate::parallel;
use crate::report::Evaluation;
use crate::scoring::TestOptions;

const DEFAULT_FOLDS: usize = 5;

pub(crate) struct Backtested {
    /// `None` from one shard, and where every model failed.
    pub evaluation: Option<Evaluation>,
    pub failures: Vec<Failure>,
}

impl Experiment<'_> {
    pub(super) fn backtest_walk(&self) -> Result<Walk> {
        let plan = self.config.backtest;
        let folds = match plan.and_then(|plan| plan.folds) {
            Some(folds) => folds,
            None => self.default_folds(DEFAULT_FOLDS, 0)?,
        };
        Ok(Walk {
            folds,
            skipped: 0,
            window: plan.and_then(|plan| plan.train),
        })
    }

    pub(crate) fn backtest(&self, jobs: &Jobs, options: &TestOptions) -> Result<Backtested> {
        let folds = self.folds(&self.config.models, self.backtest_walk()?)?;
        self.ensure_scorable(&folds)?;
        // Only the first fold's training rows are scored in no fold, so they choose the baselines.
        let earliest = folds[0].training_rows(self.panel());
        let baselines = registry::baselines(&earliest, self.task(&earliest).seasons)?;
        let models = [self.config.models.clone(), baselines].concat();
        ensure_named(options, &models)?;
        let latest = folds[folds.len() - 1].training_rows(self.panel());
        self.ensure_feasible(&latest, &self.task(&latest))?;

        let mut entries = Vec::new();
        let mut failures = Vec::new();
        for (model, runs) in models.iter().zip(self.run_folds(jobs, &models, &folds)?) {
            match runs.into_iter().collect() {
                Ok(runs) => entries.push(Entry {
                    name: model.name.clone(),
                    is_baseline: model.kind.is_baseline,
                    runs,
                }),
                Err(error) => failures.push(Failure {
                    model: model.name.clone(),
                    error,
                }),
            }
        }
        let is_configured = |entry: &Entry| {
            self.config
                .models
                .iter()
                .any(|model| model.name == entry.name)
        };
        let is_complete = jobs.shard.is_none() && entries.iter().any(is_configured);
        let evaluation = is_complete.then(|| self.score(&folds, &mut entries, &failures, options));
        Ok(Backtested {
            evaluation: evaluation.transpose()?,
            failures,
        })
    }

    /// Each model's runs on the folds that this shard owns.
    fn run_folds(
        &self,
        jobs: &Jobs,
        models: &[ModelSpec],
        folds: &[Fold],
    ) -> Result<Vec<Vec<Result<Run>>>> {
        // Counted model by model, so that every shard gets its share of the slow ones.
        let owned = |fold: usize| {
            (0..models.len()).filter(move |model| jobs.owns(model * folds.len() + fold))
        };
        let progress = self
            .observer
            .begin("backtest", (0..folds.len()).flat_map(owned).count());
        let run = |fold: usize| {
            let own: Vec<ModelSpec> = owned(fold).map(|model| models[model].clone()).collect();
            self.run_jobs(jobs, &own, &folds[fold], &*progress)
        };
        let by_fold = parallel::try_map(0..folds.len(), run)?;

        let mut by_model: Vec<Vec<Result<Run>>> = models.iter().map(|_| Vec::new()).collect();
        for (fold, runs) in by_fold.into_iter().enumerate() {
            for (model, run) in owned(fold).zip(runs) {
                by_model[model].push(run.with_context(|| format!("fold {}", fold + 1)));
            }
        }
        Ok(by_model)
    }
}

//! Walk-forward refits, scored like one evaluation.

use anyhow::{Context, Error, Result};
use rayon::prelude::*;

use super::trials::{Entry, Trial};
use super::{Experiment, Jobs};
use crate::report::Evaluation;
use crate::scoring::TestOptions;

const DEFAULT_FOLDS: usize = 5;

impl Experiment<'_> {
    pub(super) fn backtest_folds(&self) -> Result<usize> {
        self.config
            .backtest
            .and_then(|plan| plan.folds)
            .map_or_else(|| self.default_folds(DEFAULT_FOLDS, 0), Ok)
    }

    /// The evaluation, unless this is one shard or every model failed; and the models' failures.
    pub(crate) fn backtest(
        &self,
        jobs: &Jobs,
        options: &TestOptions,
    ) -> Result<(Option<Evaluation>, Vec<Error>)> {
        let specs = [self.config.models.clone(), self.baselines()].concat();
        let folds = self.folds(
            &specs,
            self.backtest_folds()?,
            0,
            self.config.backtest.and_then(|plan| plan.train),
        )?;
        self.ensure_scorable(&folds)?;

        // Counted model by model, so that every shard gets its share of the slow ones.
        let owned = |fold: usize| -> Vec<usize> {
            (0..specs.len())
                .filter(|model| jobs.owns(model * folds.len() + fold))
                .collect()
        };
        let progress = self.observer.begin(
            "backtest",
            (0..folds.len()).map(|fold| owned(fold).len()).sum(),
        );
        let run = |fold: usize| {
            let own: Vec<_> = owned(fold)
                .into_iter()
                .map(|model| specs[model].clone())
                .collect();
            self.run_jobs(jobs, &own, &folds[fold], &*progress)
        };
        let by_fold = (0..folds.len())
            .into_par_iter()
            .with_max_len(1)
            .map(run)
            .collect::<Result<Vec<_>>>()?;
        drop(progress);

        let mut by_model: Vec<Vec<Result<Trial>>> = specs.iter().map(|_| Vec::new()).collect();
        for (fold, trials) in by_fold.into_iter().enumerate() {
            for (model, trial) in owned(fold).into_iter().zip(trials) {
                by_model[model].push(
                    trial.with_context(|| format!("model `{}`, fold {}", specs[model].0, fold + 1)),
                );
            }
        }
        let mut entries = Vec::new();
        let mut failures = Vec::new();
        for (spec, trials) in specs.iter().zip(by_model) {
            match trials.into_iter().collect() {
                Ok(trials) => entries.push(Entry::new(spec, trials)),
                Err(error) => failures.push(error),
            }
        }
        let complete = jobs.shard.is_none()
            && entries.iter().any(|entry| {
                self.config
                    .models
                    .iter()
                    .any(|(name, _)| *name == entry.name)
            });
        Ok((
            complete
                .then(|| self.score(&folds, &entries, options))
                .transpose()?,
            failures,
        ))
    }
}

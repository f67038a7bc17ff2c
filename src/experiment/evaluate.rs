//! Scoring fitted models, and the baselines, on the test rows.

use anyhow::{Result, ensure};

use super::run::Entry;
use super::{Experiment, Models};
use crate::data::Fold;
use crate::models::{ModelSpec, fit_all, registry};
use crate::report::Evaluation;
use crate::scoring::{TestOptions, find_baseline};

impl Experiment<'_> {
    /// A model that cannot forecast is left out, and its error joins `models.failures`.
    pub(crate) fn evaluate(
        &self,
        models: &mut Models,
        options: &TestOptions,
    ) -> Result<Evaluation> {
        let folds = [self.unseen_fold(models)?];
        self.ensure_scorable(&folds)?;
        let [fold] = &folds;
        let mut entries = models.entries(|name, model| self.entry(name, model, fold))?;

        let training = fold.training_rows(self.panel());
        let task = self.task(&training);
        let baselines = registry::baselines(&training, task.seasons)?;
        let fitted = fit_all(&baselines, &training, &task, |index, model| {
            self.entry(&baselines[index].name, &model?, fold)
        });
        entries.extend(fitted.into_iter().collect::<Result<Vec<Entry>>>()?);
        self.score(&folds, &mut entries, &models.failures, options)
    }

    /// Refuses, before any training, what `evaluate` would refuse after it.
    pub(crate) fn ensure_evaluable(&self, options: &TestOptions) -> Result<()> {
        let folds = [self.test_fold(&self.config.models)?];
        self.ensure_scorable(&folds)?;
        if options.baselines.is_empty() {
            return Ok(());
        }
        let training = folds[0].training_rows(self.panel());
        let baselines = registry::baselines(&training, self.task(&training).seasons)?;
        ensure_named(options, &[self.config.models.clone(), baselines].concat())
    }

    /// The test rows that none of `models` was trained on.
    fn unseen_fold(&self, models: &Models) -> Result<Fold> {
        let mut fold = self.test_fold(&[registry::with_defaults("naive")?])?;
        let mut seen = 0;
        for (series, (training, test)) in fold.training.iter_mut().zip(&mut fold.test).enumerate() {
            let trained = models
                .fitted
                .values()
                .map(|model| model.rows_seen(self.panel(), series));
            let start = trained.max().unwrap_or(0).clamp(test.start, test.end);
            seen = seen.max(start - test.start);
            training.end = start;
            test.start = start;
        }
        ensure!(
            fold.test
                .iter()
                .any(|rows| rows.len() >= self.config.split.horizon),
            "the models were trained on the test rows, so there is nothing to score\n\
             help: run `train` again"
        );
        if seen > 0 {
            self.observer.warn(&format!(
                "the models were trained on the first {seen} of the test rows, so those are not \
                 scored"
            ));
        }
        Ok(fold)
    }
}

/// Fails if `--baseline` names none of `models`.
pub(super) fn ensure_named(options: &TestOptions, models: &[ModelSpec]) -> Result<()> {
    let names: Vec<&str> = models.iter().map(|model| model.name.as_str()).collect();
    options
        .baselines
        .iter()
        .try_for_each(|name| find_baseline(name, &names).map(drop))
}

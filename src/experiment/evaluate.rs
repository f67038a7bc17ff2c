//! Scoring fitted models, and the baselines, on the test rows.

use anyhow::{Result, ensure};

use super::run::Entry;
use super::{Experiment, Models};
use crate::data::Fold;
use crate::models::{fit_all, registry};
use crate::report::Evaluation;
use crate::scoring::TestOptions;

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
        self.score(&folds, &entries, options)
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
            "the models were trained on the test rows, so there is nothing to score\nhelp: run `train` again"
        );
        if seen > 0 {
            self.observer.warn(&format!("the models were trained on the first {seen} of the test rows, so those are not scored"));
        }
        Ok(fold)
    }
}

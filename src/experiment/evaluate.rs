//! Scoring fitted models, and the baselines, on the test rows.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::trials::{Entry, Trial};
use super::{Experiment, Models};
use crate::models::fit_all;
use crate::report::Evaluation;
use crate::scoring::TestOptions;

impl Experiment<'_> {
    /// A model that cannot forecast is left out, and its error joins `models.failures`.
    pub(crate) fn evaluate(
        &self,
        models: &mut Models,
        options: &TestOptions,
    ) -> Result<Evaluation> {
        let panel = self.panel();
        let baselines = self.baselines();
        let mut fold = self.folds(&baselines, 1, 0, None)?.remove(0);
        let mut seen = 0;
        for (series, (training, test)) in fold.training.iter_mut().zip(&mut fold.test).enumerate() {
            let trained = models
                .fitted
                .iter()
                .map(|(_, model)| model.rows_seen(panel, series))
                .max()
                .unwrap_or(0);
            let start = trained.clamp(test.start, test.end);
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
            self.observer.warn(&format!(
                "the models were trained on the first {seen} of the test rows, so those are not scored"
            ));
        }
        let folds = [fold];
        self.ensure_scorable(&folds)?;

        let trials: Vec<Result<Trial>> = models
            .fitted
            .par_iter()
            .map(|(_, model)| Trial::run(model, panel, &folds[0]))
            .collect();
        let mut entries = Vec::new();
        for ((name, model), trial) in models.fitted.iter().zip(trials) {
            match trial.with_context(|| format!("model `{name}`")) {
                Ok(trial) => entries.push(Entry {
                    name: name.clone(),
                    is_baseline: model.settings.spec.is_baseline(),
                    trials: vec![trial],
                }),
                Err(error) => models.failures.push(error),
            }
        }
        if entries.is_empty() {
            return Err(models
                .failures
                .pop()
                .context("there is no model to score")?);
        }
        let run = |index: usize, model: Result<&_>| {
            Ok(Entry::new(
                &baselines[index],
                vec![Trial::run(model?, panel, &folds[0])?],
            ))
        };
        entries.extend(
            fit_all(
                &baselines,
                &folds[0].training_rows(panel),
                &self.task(),
                run,
            )
            .into_iter()
            .collect::<Result<Vec<_>>>()?,
        );
        self.score(&folds, &entries, options)
    }
}

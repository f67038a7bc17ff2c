//! Fitting an experiment's models.

use anyhow::{Context, Result};

use super::{Experiment, Folder, Models};
use crate::data::{Fold, Panel};
use crate::models::{Model, ModelSpec, Task, ensure_feasible, fit_all, refit_all};

impl Experiment<'_> {
    /// Fits on the training rows.
    pub(crate) fn train(&self) -> Result<Models> {
        let training = self
            .test_fold(&self.config.models)?
            .training_rows(self.panel());
        let task = self.task(&training);
        self.ensure_feasible(&training, &task)?;
        Ok(self.gather(
            &training,
            fit_all(&self.config.models, &training, &task, |_, model| model),
        ))
    }

    /// Fits on the test rows too. Each model keeps the choices of its fit on the training rows,
    /// which is the one that gets judged, and which is taken from `saved` if it is there.
    pub(crate) fn train_final(&self, saved: Option<&Folder>) -> Result<Models> {
        let judged = saved.and_then(|out| self.fresh_models(out).ok());
        self.train_final_after(judged.unwrap_or_default())
    }

    /// As [`Self::train_final`], with the models that were `judged`.
    pub(crate) fn train_final_after(&self, judged: Models) -> Result<Models> {
        let specs = &self.config.models;
        let rows = self.final_fold(specs)?.training_rows(self.panel());
        let task = self.task(&rows);
        self.ensure_feasible(&rows, &task)?;
        let mut judged = judged.fitted;
        // A split that leaves most rows to the test was not made for this file, and would choose badly.
        let lacks_some = specs.iter().any(|spec| !judged.contains_key(&spec.name));
        if lacks_some && let Some(fold) = self.test_fold(specs).ok().filter(trains_on_most_rows) {
            let missing: Vec<ModelSpec> = specs
                .iter()
                .filter(|spec| !judged.contains_key(&spec.name))
                .cloned()
                .collect();
            let training = fold.training_rows(self.panel());
            let fitted = fit_all(
                &missing,
                &training,
                &self.task(&training),
                |index, model| Some((missing[index].name.clone(), model.ok()?)),
            );
            judged.extend(fitted.into_iter().flatten());
        }
        Ok(self.gather(&rows, refit_all(specs, &judged, &rows, &task)))
    }

    /// Every refusal comes before any training.
    pub(super) fn ensure_feasible(&self, training: &Panel, task: &Task) -> Result<()> {
        for model in &self.config.models {
            ensure_feasible(model, training, task)
                .with_context(|| format!("model `{}`", model.name))?;
        }
        Ok(())
    }

    fn gather(&self, training: &Panel, fitted: Vec<Result<Model>>) -> Models {
        let mut models = Models::default();
        for (spec, model) in self.config.models.iter().zip(fitted) {
            models.add(&spec.name, model);
        }
        for (name, model) in &models.fitted {
            for warning in model.summary().warnings {
                self.observer.warn(&format!("model `{name}`: {warning}"));
            }
        }
        let is_short = |&series: &usize| {
            let rows = training.series[series].len();
            let covers = |model: &Model| {
                model
                    .first_origin(training, series)
                    .is_some_and(|first| first < rows)
            };
            !models.fitted.values().all(covers)
        };
        self.warn_left_out(
            (0..training.series.len()).filter(is_short),
            "from training, with too few rows",
        );
        models
    }
}

fn trains_on_most_rows(fold: &Fold) -> bool {
    let rows = |ranges: &[std::ops::Range<usize>]| {
        ranges.iter().map(ExactSizeIterator::len).sum::<usize>()
    };
    rows(&fold.training) >= rows(&fold.test)
}

//! Fitting an experiment's models.

use anyhow::{Context, Error, Result};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::Experiment;
use super::run::Entry;
use crate::data::Fold;
use crate::models::{Model, fit_all};

/// The models that are usable, and why the others are not.
#[derive(Default)]
pub(crate) struct Models {
    pub fitted: IndexMap<String, Model>,
    pub failures: Vec<Error>,
}

impl Models {
    pub(super) fn add(&mut self, name: &str, result: Result<Model>) {
        match result {
            Ok(model) => drop(self.fitted.insert(name.to_owned(), model)),
            Err(error) => self.fail(name, error),
        }
    }

    fn fail(&mut self, name: &str, error: Error) {
        self.fitted.shift_remove(name);
        self.failures.push(error.context(format!("model `{name}`")));
    }

    /// Each model's entry. One that fails joins the failures; the call fails if none is left.
    pub(super) fn entries(
        &mut self,
        run: impl Fn(&str, &Model) -> Result<Entry> + Sync,
    ) -> Result<Vec<Entry>> {
        let models = Vec::from_iter(&self.fitted);
        let results: Vec<_> = models
            .into_par_iter()
            .map(|(name, model)| (name.clone(), run(name, model)))
            .collect();
        let mut entries = Vec::new();
        for (name, result) in results {
            match result {
                Ok(entry) => entries.push(entry),
                Err(error) => self.fail(&name, error),
            }
        }
        if entries.is_empty() {
            return Err(self.failures.pop().context("there is no model")?);
        }
        Ok(entries)
    }
}

impl Experiment<'_> {
    /// Fits on the training rows.
    pub(crate) fn train(&self) -> Result<Models> {
        Ok(self.fit(&self.test_fold(&self.config.models)?))
    }

    /// Fits on the test rows too.
    pub(crate) fn train_final(&self) -> Result<Models> {
        Ok(self.fit(&self.final_fold(&self.config.models)?))
    }

    fn fit(&self, fold: &Fold) -> Models {
        let specs = &self.config.models;
        let training = fold.training_rows(self.panel());
        let fitted = fit_all(specs, &training, &self.task(&training), |_, model| model);
        let mut models = Models::default();
        for (spec, model) in specs.iter().zip(fitted) {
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
                    .first_origin(&training, series)
                    .is_some_and(|first| first < rows)
            };
            !models.fitted.values().all(covers)
        };
        self.warn_left_out(
            (0..training.series.len()).filter(is_short),
            "with too few training rows",
        );
        models
    }
}

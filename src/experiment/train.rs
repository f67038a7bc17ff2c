//! Fitting an experiment's models.

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::saved::FINAL_FOLDER;
use super::setup::MOST_NAMED;
use super::{Experiment, Folder, Models};
use crate::data::{Fold, Panel, Split};
use crate::digest::Digest;
use crate::models::{Making, Model, ModelSpec, Task, ensure_feasible, fit_all, refit_all};
use crate::words::list;

impl Experiment<'_> {
    /// Fits on the training rows. A model in `saved` that is still current is kept.
    pub(crate) fn train(&self, saved: Option<&Folder>) -> Result<Models> {
        let training = self
            .test_fold(&self.config.models)?
            .training_rows(self.panel());
        let task = self.task(&training);
        self.ensure_feasible(&training, &task)?;
        Ok(self.gather(&training, saved, "", |specs| {
            fit_all(specs, &training, &task, |_, model| model)
        }))
    }

    /// Fits on the test rows too. Each model keeps the choices of its fit on the training rows,
    /// which is the one that gets judged, and which is taken from `saved` if it is there.
    pub(crate) fn train_final(&self, saved: Option<&Folder>) -> Result<Models> {
        let judged = saved.and_then(|out| self.fresh_models(out).ok());
        self.train_final_after(judged.unwrap_or_default(), saved)
    }

    /// As [`Self::train_final`], with the models that were `judged`.
    pub(crate) fn train_final_after(
        &self,
        judged: Models,
        saved: Option<&Folder>,
    ) -> Result<Models> {
        let rows = self
            .final_fold(&self.config.models)?
            .training_rows(self.panel());
        let task = self.task(&rows);
        self.ensure_feasible(&rows, &task)?;
        let Split { test, by, .. } = self.config.split;
        let folder = saved.map(|out| out.join(FINAL_FOLDER));
        let refit = |specs: &[ModelSpec]| {
            refit_all(specs, &self.all_judged(specs, judged.fitted), &rows, &task)
        };
        let mut models = self.gather(&rows, folder.as_ref(), &format!("{test:?} {by:?}"), refit);
        models.finals = models.fitted.keys().cloned().collect();
        Ok(models)
    }

    /// `judged`, with those of `specs` that it lacks.
    fn all_judged(
        &self,
        specs: &[ModelSpec],
        mut judged: IndexMap<String, Model>,
    ) -> IndexMap<String, Model> {
        let missing = without(specs, &judged);
        // A split that leaves most rows to the test was not made for this file, and would choose badly.
        if !missing.is_empty()
            && let Some(fold) = self
                .test_fold(&self.config.models)
                .ok()
                .filter(trains_on_most_rows)
        {
            let training = fold.training_rows(self.panel());
            let fitted = fit_all(
                &missing,
                &training,
                &self.task(&training),
                |index, model| Some((missing[index].name.clone(), model.ok()?)),
            );
            judged.extend(fitted.into_iter().flatten());
        }
        judged
    }

    /// What a fit depends on besides its settings and its rows.
    pub(super) fn circumstances(&self) -> Value {
        let panel = self.panel();
        let roles = panel.columns.iter().map(|column| column.role);
        json!({
            "program": env!("SOURCE_FINGERPRINT"),
            "device": self.device,
            "calendar": panel.calendar.describe(),
            "is_price": panel.is_price(),
            "prices": Vec::from_iter(roles.filter(|role| role.is_price())),
        })
    }

    fn making(&self, judged_by: &str) -> Making {
        let circumstances = json!([self.circumstances(), judged_by]);
        let overrides = self
            .config
            .document
            .overrides
            .iter()
            .map(|set| set.cause.clone());
        Making {
            circumstances: Digest::of(circumstances.to_string().as_bytes()),
            overrides: IndexSet::<String>::from_iter(
                overrides.filter(|cause| cause.starts_with("--set")),
            )
            .into_iter()
            .collect(),
        }
    }

    /// Every refusal comes before any training.
    pub(super) fn ensure_feasible(&self, training: &Panel, task: &Task) -> Result<()> {
        for model in &self.config.models {
            ensure_feasible(model, training, task)
                .with_context(|| format!("model `{}`", model.name))?;
        }
        Ok(())
    }

    /// The models that are current in `saved`, and the others from `fit`. `judged_by` is the split
    /// that a final fit's choices come from.
    fn gather(
        &self,
        training: &Panel,
        saved: Option<&Folder>,
        judged_by: &str,
        fit: impl FnOnce(&[ModelSpec]) -> Vec<Result<Model>>,
    ) -> Models {
        let making = self.making(judged_by);
        let mut kept = saved
            .map(|folder| self.current_models(folder, training, &making.circumstances))
            .unwrap_or_default();
        if !kept.is_empty() {
            let names = list(kept.keys().map(|name| format!("`{name}`")), MOST_NAMED);
            self.observer
                .note(&format!("Kept {names}, since nothing has changed"));
        }
        let mut fitted = fit(&without(&self.config.models, &kept)).into_iter();
        let mut models = Models::default();
        for spec in &self.config.models {
            if let Some(model) = kept
                .swap_remove(&spec.name)
                .map(Ok)
                .or_else(|| fitted.next())
            {
                models.add(
                    &spec.name,
                    model.map(|model| model.made_with(making.clone())),
                );
            }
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
        let short = (0..training.series.len()).filter(is_short);
        if let Some(warning) = self.left_out(short, "from training, with too few rows") {
            self.observer.warn(&warning);
        }
        models
    }
}

fn without(specs: &[ModelSpec], models: &IndexMap<String, Model>) -> Vec<ModelSpec> {
    specs
        .iter()
        .filter(|spec| !models.contains_key(&spec.name))
        .cloned()
        .collect()
}

fn trains_on_most_rows(fold: &Fold) -> bool {
    let rows = |ranges: &[std::ops::Range<usize>]| {
        ranges.iter().map(ExactSizeIterator::len).sum::<usize>()
    };
    rows(&fold.training) >= rows(&fold.test)
}

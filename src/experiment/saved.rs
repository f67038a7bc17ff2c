//! Saving an experiment's models, and loading those that may still be used.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexMap;

use super::{Experiment, Folder, Models, staging};
use crate::data::Panel;
use crate::models::{Model, ModelSpec, RESTATED, Settings};
use crate::report::File;
use crate::words::{first_line, list};
use crate::{limits, parallel};

/// Where the models that were fitted on all rows go.
pub(crate) const FINAL_FOLDER: &str = "final";

struct Saved {
    model: Model,
    written: SystemTime,
    is_final: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Score,
    Forecast,
}

impl Models {
    /// The fitted models' files, named within an output folder.
    pub(crate) fn files(&self) -> Result<Vec<File>> {
        let file =
            |(name, model): (&String, &Model)| Ok(File::new(&file_name(name), model.to_bytes()?));
        parallel::try_map(&self.fitted, file)
    }
}

impl Experiment<'_> {
    /// The saved models that may be scored on today's config and data.
    pub(crate) fn fresh_models(&self, out: &Folder) -> Result<Models> {
        let saved = self.read_saved(out);
        let has_some = saved.iter().any(Option::is_some);
        ensure!(
            has_some || !self.has_models(out),
            "the models in {} were trained on all rows, so none are left to test them on\n\
             help: `forecast`, and then `track` scores it as new rows arrive; or `train \
             --evaluate` tests on the last rows",
            out.path().display()
        );
        ensure!(
            has_some,
            "{} has no trained models\n\
             help: run `train` first, or name the models' folder with --out",
            out.path().display()
        );
        let check = |(saved, spec): (Option<Result<Saved>>, &ModelSpec)| {
            let saved = saved.context("it has not been trained\nhelp: run `train`")??;
            let fresh = self.ensure_fresh(&saved.model, spec, Purpose::Score);
            fresh.map_err(|cause| anyhow!("{cause}\nhelp: run `train` again"))?;
            Ok(saved)
        };
        let checked: Vec<Result<Saved>> = saved
            .into_iter()
            .zip(&self.config.models)
            .map(check)
            .collect();
        // A model that failed to train again has kept its older file, with another cutoff.
        let newest = checked.iter().flatten().max_by_key(|saved| saved.written);
        let cutoff = newest.and_then(|saved| saved.model.last_training_date());
        let same_run = |Saved { model, .. }| {
            ensure!(
                model.last_training_date() == cutoff,
                "it is stale: it is from an earlier run than the others\nhelp: run `train` again"
            );
            Ok(model)
        };
        let mut models = Models::default();
        for (spec, saved) in self.config.models.iter().zip(checked) {
            models.add(&spec.name, saved.and_then(same_run));
        }
        Ok(models)
    }

    /// The models in `folder` that training on `rows` under these `circumstances` would only make again.
    pub(super) fn current_models(
        &self,
        folder: &Folder,
        rows: &Panel,
        circumstances: &str,
    ) -> IndexMap<String, Model> {
        let current = |(saved, spec): (Option<Result<Saved>>, &ModelSpec)| {
            let model = saved?.ok()?.model;
            let is_current = model.making.circumstances == circumstances
                && model
                    .history
                    .is_of(rows, &model.settings.columns(rows).ok()?)
                && self.ensure_fresh(&model, spec, Purpose::Score).is_ok();
            is_current.then(|| (spec.name.clone(), model))
        };
        self.read_saved(folder)
            .into_iter()
            .zip(&self.config.models)
            .filter_map(current)
            .collect()
    }

    pub(crate) fn has_models(&self, out: &Folder) -> bool {
        let is_saved = |model: &ModelSpec| {
            [out.path(), &out.path().join(FINAL_FOLDER)]
                .iter()
                .any(|folder| folder.join(file_name(&model.name)).exists())
        };
        self.config.models.iter().any(is_saved)
    }

    /// Of each model, whichever of `train`'s and `train --final`'s is usable and has seen the later date.
    pub(crate) fn latest_models(&self, out: &Folder) -> Result<Models> {
        ensure!(
            self.has_models(out),
            "{} has no trained models\n\
             help: run `train --final` first, or name the models' folder with --out",
            out.path().display()
        );
        let both = self
            .read_saved(&out.join(FINAL_FOLDER))
            .into_iter()
            .zip(self.read_saved(out));
        let mut models = Models::default();
        for (spec, (whole, judged)) in self.config.models.iter().zip(both) {
            let whole = whole.map(|saved| {
                Ok(Saved {
                    is_final: true,
                    ..saved?
                })
            });
            let chosen = self.later_model(spec, whole, judged);
            if chosen.as_ref().is_ok_and(|saved| saved.is_final) {
                models.finals.insert(spec.name.clone());
            }
            models.add(&spec.name, chosen.map(|saved| saved.model));
        }
        Ok(models)
    }

    fn later_model(
        &self,
        spec: &ModelSpec,
        whole: Option<Result<Saved>>,
        judged: Option<Result<Saved>>,
    ) -> Result<Saved> {
        let check = |saved: Result<Saved>| {
            let saved = saved?;
            let history = &saved.model.history;
            history.ensure_calendar_is_shown(&self.panel().calendar)?;
            let fresh = self.ensure_fresh(&saved.model, spec, Purpose::Forecast);
            fresh.map_err(|cause| anyhow!("{cause}\nhelp: run `train --final` again"))?;
            Ok(saved)
        };
        let chosen = match (whole.map(check), judged.map(check)) {
            (Some(Ok(whole)), Some(Ok(judged))) => std::cmp::max_by_key(judged, whole, |saved| {
                (saved.model.last_training_date(), saved.written)
            }),
            (Some(Err(error)), Some(Ok(judged))) => {
                let name = &spec.name;
                self.observer.warn(&format!(
                    "model `{name}` is the one from `train`, since the final one is unusable: {}",
                    first_line(&error)
                ));
                judged
            }
            (Some(only), _) | (None, Some(only)) => only?,
            (None, None) => bail!("it has not been trained\nhelp: run `train --final`"),
        };
        let own = chosen.model.settings.horizon;
        let configured = self.config.split.horizon;
        if own != configured {
            self.observer.warn(&format!(
                "model `{}` forecasts the {own} steps that it was trained for, not {configured}",
                spec.name
            ));
        }
        Ok(chosen)
    }

    /// Fails with the cause if the model's settings, or the rows that it trained on, have changed.
    fn ensure_fresh(&self, model: &Model, spec: &ModelSpec, purpose: Purpose) -> Result<()> {
        let mut settings = Settings::new(
            spec,
            self.panel(),
            &self.task(&self.panel().with_series(Vec::new())),
        )?;
        // A longer forecast holds the shorter one.
        if purpose == Purpose::Forecast {
            settings.horizon = settings.horizon.max(model.settings.horizon);
        }
        if model.settings.is_of_format_1() {
            settings.drop_unnamed_ticker_prices(spec, self.panel());
        }
        let changed = model.settings.changed_keys(&settings);
        let overrides = match &model.making.overrides[..] {
            [] => String::new(),
            overrides => format!(" (with {})", overrides.join(" ")),
        };
        ensure!(
            changed.is_empty(),
            "it is stale: {} changed since it was trained{overrides}",
            list(changed, 4)
        );
        if !model
            .history
            .verify(self.panel(), &model.settings.columns(self.panel())?)?
        {
            ensure!(purpose == Purpose::Forecast, RESTATED);
            self.observer.warn(&format!(
                "model `{}` is from release 0.1.0, and cannot tell a file of recent rows from \
                 restated rows; train it again if they were restated",
                spec.name
            ));
        }
        Ok(())
    }

    /// Each of the config's models; `None` where there is no file.
    fn read_saved(&self, folder: &Folder) -> Vec<Option<Result<Saved>>> {
        let _held = staging::hold(folder.path());
        let read = |model: &ModelSpec| {
            let path = folder.path().join(file_name(&model.name));
            let explain = |cause| anyhow!("{}: {cause:#}\nhelp: run `train` again", path.display());
            path.exists().then(|| Saved::read(&path).map_err(explain))
        };
        parallel::map(&self.config.models, read)
    }
}

impl Saved {
    fn read(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path)?;
        ensure!(
            metadata.len() <= limits::FILE_BYTES,
            "the file is larger than any model"
        );
        Ok(Self {
            written: metadata.modified()?,
            is_final: false,
            model: Model::from_bytes(fs::read(path)?)?,
        })
    }
}

fn file_name(model: &str) -> String {
    format!("models/{model}.safetensors")
}

//! Fitting an experiment's models, saving them, and loading them again.

use std::fs;
use std::time::SystemTime;

use anyhow::{Context, Error, Result, anyhow, ensure};
use rayon::prelude::*;

use super::{Experiment, Folder};
use crate::config::Config;
use crate::data::Fold;
use crate::limits;
use crate::models::{Model, Settings, fit_all};

/// The models that are usable, and why the others are not.
#[derive(Default)]
pub(crate) struct Models {
    pub fitted: Vec<(String, Model)>,
    pub failures: Vec<Error>,
}

impl FromIterator<(String, Result<Model>)> for Models {
    fn from_iter<I: IntoIterator<Item = (String, Result<Model>)>>(results: I) -> Self {
        let mut models = Self::default();
        for (name, result) in results {
            match result {
                Ok(model) => models.fitted.push((name, model)),
                Err(error) => models
                    .failures
                    .push(error.context(format!("model `{name}`"))),
            }
        }
        models
    }
}

impl Experiment<'_> {
    /// Fits on the training rows, or with `on_all_rows` on the test rows too.
    pub(crate) fn train(&self, on_all_rows: bool) -> Result<Models> {
        let specs = &self.config.models;
        let mut fold = Fold::whole(self.panel());
        if on_all_rows {
            self.leave_out_short_series(&mut fold, specs, (0, 0))?;
        } else {
            fold = self.folds(specs, 1, 0, None)?.remove(0);
        }
        let training = fold.training_rows(self.panel());
        let models = fit_all(specs, &training, &self.task(), |index, model| {
            (specs[index].0.clone(), model.cloned())
        });
        let models: Models = models.into_iter().collect();
        let is_short = |&series: &usize| {
            let covers = |model: &Model| {
                model
                    .first_origin(&training, series)
                    .is_some_and(|first| first < training.series[series].len())
            };
            !models.fitted.iter().all(|(_, model)| covers(model))
        };
        self.warn_left_out(
            (0..training.series.len()).filter(is_short),
            "with too few training rows",
        );
        Ok(models)
    }

    /// The saved models that may be scored on today's config and data.
    pub(crate) fn fresh_models(&self, out: &Folder) -> Result<Models> {
        let saved = read_saved(&self.config, &out.join("models"));
        ensure!(
            saved.iter().any(Option::is_some),
            "{} has no trained models\nhelp: run `train` first, or name the models' folder with --out",
            out.path().display()
        );
        let checked = saved
            .into_iter()
            .zip(&self.config.models)
            .map(|(saved, (_, spec))| {
                let (written, model) =
                    saved.context("it has not been trained\nhelp: run `train`")??;
                let fresh = model.ensure_fresh(
                    &Settings::new(spec, self.panel(), &self.task())?,
                    self.panel(),
                );
                fresh.map_err(|cause| anyhow!("{cause}\nhelp: run `train` again"))?;
                Ok((written, model))
            });
        let checked: Vec<Saved> = checked.collect();
        // A model that failed to train again has kept its older file, with another cutoff.
        let newest = checked
            .iter()
            .flatten()
            .max_by_key(|(written, _)| *written)
            .map(|(_, model)| model.last_training_date());
        let same_run = |(_, model): (SystemTime, Model)| {
            ensure!(
                Some(model.last_training_date()) == newest,
                "it is stale: it is from an earlier run than the others\nhelp: run `train` again"
            );
            Ok(model)
        };
        Ok(self
            .config
            .models
            .iter()
            .zip(checked)
            .map(|((name, _), saved)| (name.clone(), saved.and_then(same_run)))
            .collect())
    }
}

impl Models {
    /// Saves the fitted models into `out/models`.
    pub(crate) fn save(&self, out: &Folder) -> Result<()> {
        let files = self
            .fitted
            .par_iter()
            .map(|(name, model)| Ok((file_name(name), model.to_bytes()?)))
            .collect::<Result<Vec<_>>>()?;
        if files.is_empty() {
            Ok(())
        } else {
            out.join("models").write(&files, &[])
        }
    }

    /// Of each model, whichever of `train`'s and `train --final`'s has seen the later date.
    pub(crate) fn latest(config: &Config, out: &Folder) -> Result<Self> {
        let split = read_saved(config, &out.join("models"));
        let whole = read_saved(config, &out.join("final").join("models"));
        ensure!(
            split.iter().chain(&whole).any(Option::is_some),
            "{} has no trained models\nhelp: run `train --final` first, or name the models' folder with --out",
            out.path().display()
        );
        let later = |(split, whole): (Option<Saved>, Option<Saved>)| {
            let both = split.into_iter().chain(whole).collect::<Result<Vec<_>>>()?;
            let latest = both
                .into_iter()
                .max_by_key(|(written, model)| (model.last_training_date(), *written));
            Ok(latest
                .context("it has not been trained\nhelp: run `train --final`")?
                .1)
        };
        Ok(config
            .models
            .iter()
            .map(|(name, _)| name.clone())
            .zip(split.into_iter().zip(whole).map(later))
            .collect())
    }
}

type Saved = Result<(SystemTime, Model)>;

fn file_name(model: &str) -> String {
    format!("{model}.safetensors")
}

/// Each of the config's models with the time it was written; `None` where there is no file.
fn read_saved(config: &Config, folder: &Folder) -> Vec<Option<Saved>> {
    let _held = folder.hold();
    let read = |(name, _): &(String, _)| {
        let path = folder.path().join(file_name(name));
        let model = || {
            let metadata = fs::metadata(&path)?;
            ensure!(
                metadata.len() <= limits::FILE_BYTES,
                "the file is larger than any model"
            );
            Ok((metadata.modified()?, Model::from_bytes(fs::read(&path)?)?))
        };
        path.exists().then(|| {
            model().map_err(|cause: Error| {
                anyhow!("{}: {cause:#}\nhelp: run `train` again", path.display())
            })
        })
    };
    config.models.par_iter().map(read).collect()
}

//! Saving an experiment's models, and loading those that may still be used.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;

use super::{Experiment, Folder, Models};
use crate::limits;
use crate::models::{Model, ModelSpec, Settings};
use crate::report::File;

struct Saved {
    model: Model,
    written: SystemTime,
}

impl Models {
    /// Saves the fitted models into `out/models`.
    pub(crate) fn save(&self, out: &Folder) -> Result<()> {
        let file =
            |(name, model): (&String, &Model)| Ok(File::new(&file_name(name), model.to_bytes()?));
        let files = Vec::from_iter(&self.fitted)
            .into_par_iter()
            .map(file)
            .collect::<Result<Vec<_>>>()?;
        if files.is_empty() {
            return Ok(());
        }
        out.join("models").write(&files, &[])
    }
}

impl Experiment<'_> {
    /// The saved models that may be scored on today's config and data.
    pub(crate) fn fresh_models(&self, out: &Folder) -> Result<Models> {
        let saved = self.read_saved(&out.join("models"));
        ensure!(
            saved.iter().any(Option::is_some),
            "{} has no trained models\nhelp: run `train` first, or name the models' folder with --out",
            out.path().display()
        );
        let task = self.task(&self.panel().slice(|_| 0..0));
        let check = |(saved, spec): (Option<Result<Saved>>, &ModelSpec)| {
            let saved = saved.context("it has not been trained\nhelp: run `train`")??;
            let fresh = saved
                .model
                .ensure_fresh(&Settings::new(spec, self.panel(), &task)?, self.panel());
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

    /// Of each model, whichever of `train`'s and `train --final`'s has seen the later date.
    pub(crate) fn latest_models(&self, out: &Folder) -> Result<Models> {
        let judged = self.read_saved(&out.join("models"));
        let whole = self.read_saved(&out.join("final").join("models"));
        ensure!(
            judged.iter().chain(&whole).any(Option::is_some),
            "{} has no trained models\nhelp: run `train --final` first, or name the models' folder with --out",
            out.path().display()
        );
        let later = |(judged, whole): (Option<Result<Saved>>, Option<Result<Saved>>)| {
            let both = judged
                .into_iter()
                .chain(whole)
                .collect::<Result<Vec<_>>>()?;
            let latest = both
                .into_iter()
                .max_by_key(|saved| (saved.model.last_training_date(), saved.written));
            Ok(latest
                .context("it has not been trained\nhelp: run `train --final`")?
                .model)
        };
        let mut models = Models::default();
        for (spec, both) in self.config.models.iter().zip(judged.into_iter().zip(whole)) {
            models.add(&spec.name, later(both));
        }
        Ok(models)
    }

    /// Each of the config's models; `None` where there is no file.
    fn read_saved(&self, folder: &Folder) -> Vec<Option<Result<Saved>>> {
        let _held = folder.hold();
        let read = |model: &ModelSpec| {
            let path = folder.path().join(file_name(&model.name));
            let explain = |cause| anyhow!("{}: {cause:#}\nhelp: run `train` again", path.display());
            path.exists().then(|| Saved::read(&path).map_err(explain))
        };
        self.config.models.par_iter().map(read).collect()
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
            model: Model::from_bytes(fs::read(path)?)?,
        })
    }
}

fn file_name(model: &str) -> String {
    format!("{model}.safetensors")
}

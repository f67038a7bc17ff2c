//! Fitting, scoring, forecasting, saving and loading.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::partial::unless_any_failed;
use super::results::{forecasts, scores};
use super::{Backtest, Forecast, Score};
use crate::config::Config;
use crate::data::Dataset;
use crate::experiment::{self, FINAL_FOLDER, Failure, Folder, Jobs, Models, Owner};
use crate::keys::Document;
use crate::nn::Device;
use crate::observer::{Silent, Warnings};
use crate::scoring::TestOptions;

/// Settings with their data loaded. A clone shares the data.
#[derive(Clone)]
pub struct Experiment {
    config: Arc<Config>,
    data: Arc<Dataset>,
    file: Option<PathBuf>,
}

/// An experiment's fitted models. They borrow nothing: every call gives a `Trained<'static>`.
pub struct Trained<'a> {
    experiment: Experiment,
    models: Models,
    warnings: Vec<String>,
    lifetime: PhantomData<&'a ()>,
}

impl Experiment {
    /// Reads a config file, and the data that it names.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::new(Config::new(Document::read(path)?)?, Some(path.to_owned()))
    }

    /// Takes a config's text. Its paths are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self> {
        let document = Document::parse("the config", text.to_owned(), Path::new(""))?;
        Self::new(Config::new(document)?, None)
    }

    pub(super) fn new(config: Config, file: Option<PathBuf>) -> Result<Self> {
        let loaded = experiment::Experiment::load(config, Device::Cpu, &Silent)?;
        Ok(Self {
            config: loaded.config,
            data: loaded.data,
            file,
        })
    }

    /// What was suspect, filled or left out in the data.
    pub fn warnings(&self) -> &[String] {
        &self.data.warnings
    }

    /// What was guessed or assumed in reading the data, such as its id columns.
    pub fn notes(&self) -> &[String] {
        &self.data.notes
    }

    /// Fits every model on the training rows.
    pub fn train(&self) -> Result<Trained<'static>> {
        self.trained(|inner| inner.train(None))
    }

    /// Fits every model on all rows. Such models forecast, but have no rows left to be scored on.
    pub fn train_final(&self) -> Result<Trained<'static>> {
        self.trained(|inner| inner.train_final(None))
    }

    /// Loads the models that [`Trained::save`], or the program, wrote to `folder`. It fails if
    /// their settings, or the rows that they were trained on, differ from this experiment's.
    pub fn load(&self, folder: impl AsRef<Path>) -> Result<Trained<'static>> {
        let folder = Folder::to_read(folder.as_ref());
        self.trained(|inner| inner.latest_models(&folder))
    }

    /// Refits and scores the models on several test periods in turn.
    pub fn backtest(&self) -> Result<Backtest> {
        let mut warnings = Vec::new();
        let jobs = Jobs {
            store: None,
            shard: None,
        };
        let done = self.run(&mut warnings, |inner| {
            inner.backtest(&jobs, &TestOptions::default())
        })?;
        let backtest = Backtest {
            scores: done.evaluation.map_or_default(|own| scores(own.scores)),
            warnings,
        };
        unless_any_failed(backtest, &done.failures)
    }

    fn trained(
        &self,
        make: impl FnOnce(&experiment::Experiment) -> Result<Models>,
    ) -> Result<Trained<'static>> {
        let mut warnings = Vec::new();
        let mut models = self.run(&mut warnings, make)?;
        let failures = std::mem::take(&mut models.failures);
        let trained = Trained {
            experiment: self.clone(),
            models,
            warnings,
            lifetime: PhantomData,
        };
        unless_any_failed(trained, &failures)
    }

    /// Adds what `work` warns of to `warnings`.
    fn run<T>(
        &self,
        warnings: &mut Vec<String>,
        work: impl FnOnce(&experiment::Experiment) -> T,
    ) -> T {
        let observer = Warnings::default();
        let result = work(&experiment::Experiment {
            config: self.config.clone(),
            data: self.data.clone(),
            device: Device::Cpu,
            observer: &observer,
        });
        for warning in observer.into_inner() {
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        result
    }
}

impl Trained<'_> {
    /// What fitting, loading, scoring and forecasting have warned of so far.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Scores the models and the baselines on the test rows.
    pub fn evaluate(&mut self) -> Result<Vec<Score>> {
        self.with_models(|inner, models| {
            let evaluation = inner.evaluate(models, &TestOptions::default())?;
            Ok(scores(evaluation.scores))
        })
    }

    /// Forecasts past the end of the data, by the models and the baselines.
    pub fn forecast(&mut self) -> Result<Vec<Forecast>> {
        self.with_models(|inner, models| Ok(forecasts(&inner.forecast(models, None)?.table)))
    }

    /// Saves the models into `folder`, as the program's `train` would with `--out`.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        let owner = Owner {
            config: self.experiment.file.clone(),
            data: Vec::new(),
        };
        let out = Folder::new(
            folder.as_ref().to_owned(),
            owner,
            &self.experiment.config.data.inputs(),
        )?;
        for (folder, is_final) in [(out.join(FINAL_FOLDER), true), (out, false)] {
            let mut models = Models::default();
            models.fitted.clone_from(&self.models.fitted);
            models
                .fitted
                .retain(|name, _| self.models.finals.contains(name) == is_final);
            if !models.fitted.is_empty() {
                folder.write(&models.files()?, &[])?;
            }
        }
        Ok(())
    }

    /// A model that fails stays here, and fails the call.
    fn with_models<T: Send + Sync + 'static>(
        &mut self,
        work: impl FnOnce(&experiment::Experiment, &mut Models) -> Result<T>,
    ) -> Result<T> {
        let mut models = Models {
            fitted: self.models.fitted.clone(),
            ..Models::default()
        };
        let result = self
            .experiment
            .run(&mut self.warnings, |inner| work(inner, &mut models));
        match result {
            Ok(rest) => unless_any_failed(rest, &models.failures),
            // Why a model failed says more than that none is left.
            Err(error) => Err(models.failures.first().map_or(error, Failure::to_error)),
        }
    }
}

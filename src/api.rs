//! The library's public face.

use std::path::Path;

use anyhow::Result;

use crate::config::Config;
use crate::experiment::{self, Models};
use crate::keys::Document;
use crate::nn::Device;
use crate::observer::Silent;
use crate::scoring::TestOptions;

/// A config with its data loaded.
pub struct Experiment(experiment::Experiment<'static>);

/// An experiment's fitted models.
pub struct Trained<'a> {
    experiment: &'a experiment::Experiment<'static>,
    models: Models,
}

/// One model's, or one baseline's, results on the test rows. An undefined figure is `None`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Score {
    /// The model's name in the config.
    pub model: String,
    /// Mean absolute error, in the data's units.
    pub mae: f64,
    /// Root mean squared error, in the data's units.
    pub rmse: f64,
    /// Mean absolute percentage error, in percent.
    pub mape: Option<f64>,
    /// The share of steps on which the forecasts moved the same way as the actuals.
    pub mda: Option<f64>,
    /// The MAE relative to the naive forecast's on the training rows.
    pub mase: Option<f64>,
    /// The Diebold-Mariano statistic against naive (negative is better) and its two-sided p-value.
    pub diebold_mariano: Option<(f64, f64)>,
    /// Whether it beats the baselines, in plain sentences; empty for a baseline.
    pub verdict: String,
}

/// One model's forecast of one future row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Forecast {
    /// The model's name in the config.
    pub model: String,
    /// The series' name; in a file of one series, the target column's.
    pub series: String,
    /// An estimate from the data's spacing, in ISO form.
    pub date: String,
    /// The forecast, in the data's units.
    pub value: f64,
    /// The 80% interval, unless too few errors are known.
    pub interval_80: Option<[f64; 2]>,
    /// The 95% interval, unless too few errors are known.
    pub interval_95: Option<[f64; 2]>,
}

impl Experiment {
    /// Reads a config file, and the data that it names.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::load(Document::read(path.as_ref())?)
    }

    /// Takes a config's text. Its paths are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::load(Document::parse(
            "the config",
            text.to_owned(),
            Path::new(""),
        )?)
    }

    fn load(document: Document) -> Result<Self> {
        experiment::Experiment::load(Config::new(document)?, Device::Cpu, &Silent).map(Self)
    }

    /// What was suspect, filled or left out in the data.
    pub fn warnings(&self) -> &[String] {
        &self.0.data.warnings
    }

    /// Fits every model on the training rows.
    pub fn train(&self) -> Result<Trained<'_>> {
        self.fit(false)
    }

    /// Fits every model on all rows. Such models forecast, but have no rows left to be scored on.
    pub fn train_final(&self) -> Result<Trained<'_>> {
        self.fit(true)
    }

    fn fit(&self, on_all_rows: bool) -> Result<Trained<'_>> {
        let mut trained = Trained {
            experiment: &self.0,
            models: if on_all_rows {
                self.0.train_final()?
            } else {
                self.0.train()?
            },
        };
        trained.check()?;
        Ok(trained)
    }
}

impl Trained<'_> {
    /// Scores the models and the baselines on the test rows.
    pub fn evaluate(&mut self) -> Result<Vec<Score>> {
        let evaluation = self
            .experiment
            .evaluate(&mut self.models, &TestOptions::default())?;
        self.check()?;
        let scores = evaluation
            .scores
            .models
            .into_iter()
            .map(|(model, scores)| Score {
                model,
                mae: scores.metrics.mae,
                rmse: scores.metrics.rmse,
                mape: scores.metrics.mape,
                mda: scores.metrics.mda,
                mase: scores.metrics.mase,
                diebold_mariano: scores
                    .dm
                    .get("naive")
                    .and_then(|test| test.statistic.zip(test.p_value)),
                verdict: scores.verdict.join(" "),
            });
        Ok(scores.collect())
    }

    /// Forecasts past the end of the data, by the models and the baselines.
    pub fn forecast(&mut self) -> Result<Vec<Forecast>> {
        let table = &self.experiment.forecast(&mut self.models)?.table;
        self.check()?;
        let cells = table.models.iter().flat_map(|model| {
            table
                .rows
                .iter()
                .enumerate()
                .map(move |(index, row)| (model, index, row))
        });
        let forecasts = cells
            .filter(|(model, index, _)| model.values[*index].is_finite())
            .map(|(model, index, row)| {
                let [interval_80, interval_95] = [0, 1].map(|level| {
                    Some(model.intervals[level].bounds[index])
                        .filter(|bounds| bounds[0].is_finite())
                });
                let series = table.series[row.series].clone();
                let date = row.date.to_string();
                Forecast {
                    model: model.name.clone(),
                    series,
                    date,
                    value: model.values[index],
                    interval_80,
                    interval_95,
                }
            });
        Ok(forecasts.collect())
    }

    /// Any model's failure fails the call.
    fn check(&mut self) -> Result<()> {
        self.models.failures.drain(..).next().map_or(Ok(()), Err)
    }
}

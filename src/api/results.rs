//! What the library returns.

use crate::forecast::{ForecastTable, ModelColumn};
use crate::scoring::{ModelScores, Scores};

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
    /// The mean pinball loss of the point and the bounds, in the data's units.
    pub pinball: Option<f64>,
    /// Whether it clearly beats every baseline that it was judged against; false for a baseline.
    pub beats_baselines: bool,
    /// The Diebold-Mariano statistic against naive (negative is better) and its two-sided p-value.
    /// On a panel it pools the errors in their own units, as `dm` in `metrics.json` does.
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
    /// Rows ahead, from 1.
    pub step: usize,
    /// The forecast, in the data's units.
    pub value: f64,
    /// One for each level, narrowest first.
    pub intervals: Vec<Interval>,
    /// The 80% interval, if that level was asked for.
    pub interval_80: Option<[f64; 2]>,
    /// The 95% interval, if that level was asked for.
    pub interval_95: Option<[f64; 2]>,
}

/// A central interval, in the data's units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interval {
    /// In percent.
    pub level: f64,
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

/// The scores over all folds of a backtest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Backtest {
    /// The models', then the baselines'.
    pub scores: Vec<Score>,
    /// What was left out along the way.
    pub warnings: Vec<String>,
}

pub(super) fn scores(scores: Scores) -> Vec<Score> {
    let score = |(model, own): (String, ModelScores)| Score {
        model,
        mae: own.metrics.mae,
        rmse: own.metrics.rmse,
        mape: own.metrics.mape,
        mda: own.metrics.mda,
        mase: own.metrics.mase,
        pinball: own.metrics.pinball,
        beats_baselines: own.beats_baselines(),
        diebold_mariano: own
            .dm
            .get("naive")
            .and_then(|test| test.statistic.zip(test.p_value)),
        verdict: own.verdict.join(" "),
    };
    scores.models.into_iter().map(score).collect()
}

pub(super) fn forecasts(table: &ForecastTable) -> Vec<Forecast> {
    let mut forecasts = Vec::new();
    for model in &table.models {
        let made = (0..table.rows.len()).filter(|&row| model.values[row].is_finite());
        forecasts.extend(made.map(|row| forecast(table, model, row)));
    }
    forecasts
}

fn forecast(table: &ForecastTable, model: &ModelColumn, index: usize) -> Forecast {
    let row = &table.rows[index];
    let at_level = |level: f64| {
        Some(
            model
                .intervals
                .iter()
                .find(|own| own.level == level)?
                .bounds[index],
        )
    };
    let intervals = model.intervals.iter().map(|own| {
        let [low, high] = own.bounds[index];
        Interval {
            level: own.level,
            low,
            high,
        }
    });
    Forecast {
        model: model.name.clone(),
        series: table.series[row.series].clone(),
        date: row.date.to_string(),
        step: row.step,
        value: model.values[index],
        intervals: intervals.collect(),
        interval_80: at_level(80.0),
        interval_95: at_level(95.0),
    }
}

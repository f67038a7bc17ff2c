//! Accuracy measures. An undefined one is `None`.

use serde::Serialize;

use crate::forecast::{ForecastTable, Interval};
use crate::statistics::{mean, mean_absolute_change};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Metrics {
    pub n: usize,
    pub mae: f64,
    pub rmse: f64,
    /// In percent. `None` if an actual is zero.
    pub mape: Option<f64>,
    pub mse: f64,
    /// `None` if the actuals are all equal.
    pub r2: Option<f64>,
    /// The share of steps on which the forecasts moved the same way as the actuals.
    pub mda: Option<f64>,
    /// Of the forecasts that leave the last value, the share on the right side of it.
    pub hit_rate: Option<f64>,
    /// The mean over series and folds. `None` for a constant or unknown history.
    pub mase: Option<f64>,
}

/// The naive forecast's mean absolute error over one `season` of the training rows.
pub(crate) fn mase_scale(training: &[f64], season: Option<usize>) -> f64 {
    mean_absolute_change(training, season.unwrap_or(1))
}

pub(super) fn defined(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

fn same_direction(a: f64, b: f64) -> f64 {
    f64::from(a.partial_cmp(&0.0) == b.partial_cmp(&0.0))
}

impl Metrics {
    /// Over `rows`, which are in the table's order.
    pub(crate) fn of(table: &ForecastTable, model: usize, rows: &[usize]) -> Self {
        let values = &table.models[model].values;
        let all = &table.rows;
        let over = |rows: &[usize], figure: &dyn Fn(f64, f64) -> f64| {
            mean(
                rows.iter()
                    .map(|&row| figure(values[row] - all[row].actual, all[row].actual)),
            )
        };
        let mse = over(rows, &|error, _| error * error);
        let centre = over(rows, &|_, actual| actual);
        let varies = rows
            .iter()
            .any(|&row| all[row].actual != all[rows[0]].actual);

        let mut previous = std::collections::HashMap::new();
        let moves = rows.iter().filter_map(|&row| {
            let before = previous
                .insert(all[row].step, row)
                .filter(|&before| all[before].series == all[row].series)?;
            Some(same_direction(
                values[row] - values[before],
                all[row].actual - all[before].actual,
            ))
        });
        let calls = rows
            .iter()
            .map(|&row| (values[row] - all[row].last, all[row].actual - all[row].last));
        let hit_rate = defined(mean(
            calls
                .filter(|(call, _)| call.abs() > 0.0)
                .map(|(call, outcome)| same_direction(call, outcome)),
        ));
        let groups =
            rows.chunk_by(|&a, &b| (all[a].series, all[a].fold) == (all[b].series, all[b].fold));
        Self {
            n: rows.len(),
            mae: over(rows, &|error, _| error.abs()),
            rmse: mse.sqrt(),
            mape: defined(100.0 * over(rows, &|error, actual| (error / actual).abs())),
            r2: varies.then(|| 1.0 - mse / over(rows, &|_, actual| (actual - centre).powi(2))),
            mda: defined(mean(moves)),
            mase: defined(mean(groups.filter_map(|own| {
                defined(over(own, &|error, _| error.abs()) / all[own[0]].scale)
            }))),
            mse,
            hit_rate,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct IntervalScores {
    /// Rows on which the interval is defined.
    pub n: usize,
    pub coverage: Option<f64>,
    /// The width, plus 2/α times any miss; lower is better.
    pub winkler: Option<f64>,
}

impl IntervalScores {
    pub(super) fn of(table: &ForecastTable, interval: &Interval) -> Self {
        let rows = table
            .rows
            .iter()
            .zip(&interval.bounds)
            .filter(|(_, [low, high])| low.is_finite() && high.is_finite());
        let misses = rows.map(|(row, [low, high])| {
            (
                high - low,
                (low - row.actual).max(row.actual - high).max(0.0),
            )
        });
        let penalty = 200.0 / (100.0 - interval.level);
        Self {
            n: misses.clone().count(),
            coverage: defined(mean(misses.clone().map(|(_, miss)| f64::from(miss == 0.0)))),
            winkler: defined(mean(misses.map(|(width, miss)| width + penalty * miss))),
        }
    }
}

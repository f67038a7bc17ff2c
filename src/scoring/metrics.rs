//! Accuracy measures. An undefined one is `None`.

use serde::Serialize;

use super::tails::TailTest;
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
    /// The mean over the point, as the median, and the bounds. `None` without intervals.
    pub pinball: Option<f64>,
    /// On the scale of MASE.
    pub scaled_pinball: Option<f64>,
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
    pub(crate) fn overall(table: &ForecastTable, model: usize) -> Self {
        Self::of(table, model, &Vec::from_iter(0..table.rows.len()))
    }

    /// Over `rows`, which are in the table's order.
    pub(super) fn of(table: &ForecastTable, model: usize, rows: &[usize]) -> Self {
        let levels: Vec<f64> = table.models[model]
            .intervals
            .iter()
            .map(|interval| interval.level)
            .collect();
        let actual = |row: usize| table.rows[row].actual;
        let size = |row: usize| table.error(model, row).abs();
        let pinball = |row: usize| {
            if levels.is_empty() {
                f64::NAN
            } else {
                table.pinball(model, row, &levels)
            }
        };
        let mse = mean_over(rows, |row| size(row).powi(2));
        let centre = mean_over(rows, actual);
        let varies = rows.iter().any(|&row| actual(row) != actual(rows[0]));
        Self {
            n: rows.len(),
            mae: mean_over(rows, size),
            rmse: mse.sqrt(),
            mape: defined(100.0 * mean_over(rows, |row| size(row) / actual(row).abs())),
            mse,
            r2: varies.then(|| 1.0 - mse / mean_over(rows, |row| (actual(row) - centre).powi(2))),
            mda: directional_accuracy(table, model, rows),
            hit_rate: hit_rate(table, model, rows),
            mase: scaled_mean(table, rows, size),
            pinball: defined(mean_over(rows, pinball)),
            scaled_pinball: scaled_mean(table, rows, pinball),
        }
    }
}

fn mean_over(rows: &[usize], figure: impl Fn(usize) -> f64) -> f64 {
    mean(rows.iter().copied().map(figure))
}

/// The mean, over the series and folds that have a scale, of each one's mean loss on that scale.
fn scaled_mean(table: &ForecastTable, rows: &[usize], loss: impl Fn(usize) -> f64) -> Option<f64> {
    let part = |row: usize| (table.rows[row].series, table.rows[row].fold);
    let parts = rows.chunk_by(|&a, &b| part(a) == part(b));
    defined(mean(parts.filter_map(|own| {
        defined(mean_over(own, &loss) / table.rows[own[0]].scale)
    })))
}

fn directional_accuracy(table: &ForecastTable, model: usize, rows: &[usize]) -> Option<f64> {
    let values = &table.models[model].values;
    let mut previous_by_step = std::collections::HashMap::new();
    let moves = rows.iter().filter_map(|&index| {
        let row = &table.rows[index];
        let previous = previous_by_step.insert(row.step, index)?;
        let before = &table.rows[previous];
        (before.series == row.series)
            .then(|| same_direction(values[index] - values[previous], row.actual - before.actual))
    });
    defined(mean(moves))
}

fn hit_rate(table: &ForecastTable, model: usize, rows: &[usize]) -> Option<f64> {
    let hits = rows.iter().filter_map(|&index| {
        let row = &table.rows[index];
        let call = table.models[model].values[index] - row.last;
        (call.abs() > 0.0).then(|| same_direction(call, row.actual - row.last))
    });
    defined(mean(hits))
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct IntervalScores {
    /// Rows on which the interval is defined.
    pub n: usize,
    pub coverage: Option<f64>,
    /// The shares of the actuals in each tail.
    pub below: Option<f64>,
    pub above: Option<f64>,
    /// The width, plus 2/α times any miss; lower is better.
    pub winkler: Option<f64>,
    /// Of one-step forecasts of a lone series, since others overlap or move together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_tail: Option<TailTest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upper_tail: Option<TailTest>,
}

fn are_defined(bounds: &[f64; 2]) -> bool {
    bounds.iter().all(|bound| bound.is_finite())
}

/// The share of the outcomes that lie within their bounds, among those that have any.
pub(super) fn share_covered(outcomes: impl Iterator<Item = (f64, [f64; 2])>) -> f64 {
    let bounded = outcomes.filter(|(_, bounds)| are_defined(bounds));
    mean(bounded.map(|(actual, [low, high])| f64::from((low..=high).contains(&actual))))
}

impl IntervalScores {
    pub(super) fn of(table: &ForecastTable, interval: &Interval) -> Self {
        let rows = table
            .rows
            .iter()
            .zip(&interval.bounds)
            .filter(|(_, bounds)| are_defined(bounds));
        let over = |figure: &dyn Fn(f64, [f64; 2]) -> f64| {
            defined(mean(
                rows.clone()
                    .map(|(row, &bounds)| figure(row.actual, bounds)),
            ))
        };
        let penalty = 200.0 / (100.0 - interval.level);
        let tail = |passes: fn(f64, [f64; 2]) -> bool| {
            let first_steps = rows
                .clone()
                .filter(|(row, _)| row.step == 1 && table.series.len() == 1);
            TailTest::of(
                &Vec::from_iter(first_steps.map(|(row, &bounds)| passes(row.actual, bounds))),
                penalty.recip(),
            )
        };
        Self {
            lower_tail: tail(|actual, [low, _]| actual < low),
            upper_tail: tail(|actual, [_, high]| actual > high),
            n: rows.clone().count(),
            coverage: defined(share_covered(
                rows.clone().map(|(row, &bounds)| (row.actual, bounds)),
            )),
            below: over(&|actual, [low, _]| f64::from(actual < low)),
            above: over(&|actual, [_, high]| f64::from(actual > high)),
            winkler: over(&|actual, [low, high]| {
                high - low + penalty * (low - actual).max(actual - high).max(0.0)
            }),
        }
    }
}

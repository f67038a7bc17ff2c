//! The Pesaran-Timmermann test: does a model call direction better than chance?

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use super::metrics::defined;
use crate::forecast::ForecastTable;
use crate::statistics::mean;

/// On one-step forecasts, since longer ones overlap.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Direction {
    /// The hit rate of always calling a rise.
    pub always_up: Option<f64>,
    /// `None` if the forecasts, or the actuals, only ever go one way.
    pub statistic: Option<f64>,
    /// One-sided, for the alternative of skill.
    pub p_value: Option<f64>,
}

impl Direction {
    pub(super) fn of(table: &ForecastTable, model: usize) -> Self {
        let rows = table
            .rows
            .iter()
            .zip(&table.models[model].values)
            .filter(|(row, _)| row.step == 1 && row.last.is_finite());
        let rises: Vec<(bool, bool)> = rows
            .clone()
            .map(|(row, &forecast)| (row.actual > row.last, forecast > row.last))
            .collect();
        // Series that share a date move together, so a date counts as one observation.
        let dates: std::collections::HashSet<i64> = rows.map(|(row, _)| row.date.ticks()).collect();
        Self::test(&rises, dates.len())
    }

    /// From whether each actual, and its forecast, rose.
    pub(super) fn test(rises: &[(bool, bool)], observations: usize) -> Self {
        let share =
            |test: fn(&(bool, bool)) -> bool| mean(rises.iter().map(|pair| f64::from(test(pair))));
        let actual = share(|pair| pair.0);
        let called = share(|pair| pair.1);
        let hits = share(|pair| pair.0 == pair.1);
        let chance = actual * called + (1.0 - actual) * (1.0 - called);
        let variance =
            4.0 * actual * (1.0 - actual) * called * (1.0 - called) / observations as f64;
        let statistic = defined((hits - chance) / variance.sqrt());
        Self {
            always_up: defined(actual),
            statistic,
            p_value: statistic.map(|statistic| Normal::standard().sf(statistic)),
        }
    }
}

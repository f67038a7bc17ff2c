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

/// Whether an actual, and its forecast, lay above the last value.
struct Call {
    rose: bool,
    called_up: bool,
}

impl Direction {
    /// Series move together, so only the `origins` count as observations.
    pub(super) fn of(table: &ForecastTable, model: usize, origins: usize) -> Self {
        let rows = table.rows.iter().zip(&table.models[model].values);
        let rows = rows.filter(|(row, _)| row.step == 1 && row.last.is_finite());
        let calls: Vec<Call> = rows
            .map(|(row, &forecast)| Call {
                rose: row.actual > row.last,
                called_up: forecast > row.last,
            })
            .collect();
        let share = |test: fn(&Call) -> bool| mean(calls.iter().map(|call| f64::from(test(call))));
        let rose = share(|call| call.rose);
        let called = share(|call| call.called_up);
        let hits = share(|call| call.rose == call.called_up);
        let chance = rose * called + (1.0 - rose) * (1.0 - called);
        let variance =
            4.0 * rose * (1.0 - rose) * called * (1.0 - called) / origins.min(calls.len()) as f64;
        let statistic = defined((hits - chance) / variance.sqrt());
        Self {
            always_up: defined(rose),
            statistic,
            p_value: statistic.map(|statistic| Normal::standard().sf(statistic)),
        }
    }
}

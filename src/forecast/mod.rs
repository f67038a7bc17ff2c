//! What a forecast is: where it starts, its point and quantiles, and the table that holds many.

mod columns;
mod distribution;
mod file;
mod levels;
mod origin;
mod table;
mod totals;

pub(crate) use distribution::{Distribution, Forecasts};
pub(crate) use file::ForecastFile;
pub(crate) use levels::Levels;
pub(crate) use origin::{Origin, Request, Shuffle};
pub(crate) use table::{ForecastTable, Interval, ModelColumn, Row};
pub(crate) use totals::{Margins, Sum, Total, Totals, TotalsSpec};

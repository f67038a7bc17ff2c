//! From a user's file to dated, sorted series; covariate joins; splits.

mod covariate;
mod forecast_file;
mod load;
mod panel;
mod quality;
mod read;
mod roles;
mod season;
mod spacing;
mod split;
mod table;
mod time;

pub(crate) use covariate::Covariate;
pub(crate) use forecast_file::{ForecastFile, ForecastRow};
pub(crate) use load::{DataSpec, Dataset};
pub(crate) use panel::{Column, Panel, Series};
pub(crate) use quality::warnings as quality_warnings;
pub(crate) use read::{Mark, ReadOptions, Sheet, Source, read_text};
pub(crate) use roles::Role;
pub(crate) use season::{SERIES_EXAMINED, Seasons, wanders};
pub(crate) use spacing::Spacing;
pub(crate) use split::{Fold, Split, SplitBy, Stride, TestRows, Walk};
pub(crate) use table::Table;
pub(crate) use time::{DAY, Time};

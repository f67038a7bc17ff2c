//! From a user's file to dated, sorted series on their calendar; covariate joins; splits.

mod calendar;
mod covariate;
mod features;
mod holidays;
mod increments;
mod known;
mod load;
mod observed;
mod own_totals;
mod panel;
mod prepare;
mod read;
mod restating;
mod roles;
mod seasons;
mod split;
mod table;
mod tickers;
mod time;
mod unfinished;

pub(crate) use calendar::{Calendar, Spacing};
pub(crate) use covariate::Covariate;
pub(crate) use holidays::{HolidaySource, Holidays, YearlyDate};
pub(crate) use increments::{Counting, floor_of_total, is_running_total};
pub(crate) use load::{DataSpec, Dataset};
pub(crate) use panel::{Column, Panel, Series};
pub(crate) use prepare::Missing;
pub(crate) use read::{Kind, Mark, ReadOptions, Sheet, Source, read_text};
pub(crate) use roles::Role;
pub(crate) use seasons::{SERIES_EXAMINED, Seasons, wanders};
pub(crate) use split::{Fold, Split, SplitBy, Stride, TestRows, Walk};
pub(crate) use table::{Aggregate, Gathering, Numbers, Table, Usage, copied_opens};
pub(crate) use time::{DAY, DAYS_A_YEAR, HOUR, SECOND, Time};

//! Columns whose future is known, laid on a series' rows and on the rows to come.

use std::ops::Range;

use anyhow::Result;

use super::calendar::Calendar;
use super::holidays::HolidaySource;
use super::holidays::Holidays;
use super::panel::{Column, Panel};
use super::read::ReadOptions;
use super::roles::{Role, category};

use super::time::Time;
use crate::limits;
use rayon::prelude::*;
use std::sync::Arc;

/// What the column of holidays is called.
const HOLIDAYS: &str = "the holidays";

/// A column's values for one series, in order of time.
#[derive(Clone, Default)]
pub(crate) struct Schedule {
    pub times: Vec<Time>,
    pub values: Vec<f64>,
}

impl Schedule {
    /// Of the `rows` that have a value.
    pub(super) fn of(times: &[Time], values: &[f64], rows: Range<usize>) -> Self {
        let rows = rows.filter(|&row| values[row].is_finite());
        Self {
            times: rows.clone().map(|row| times[row]).collect(),
            values: rows.map(|row| values[row]).collect(),
        }
    }

    /// A value for each of `times` and for the periods after them, as far as it reaches. A past
    /// period without one keeps the last; a future one is NaN.
    pub(super) fn laid_on(&self, times: &[Time], calendar: &Calendar) -> Vec<f64> {
        let mut next = 0;
        let mut value_at = |time: Time, is_past: bool| {
            let is_due = |&&own: &&Time| calendar.periods_between(own, time) >= 0;
            next += self.times[next..].iter().take_while(is_due).count();
            let latest = next.checked_sub(1).filter(|&latest| {
                is_past || calendar.periods_between(self.times[latest], time) == 0
            });
            latest.map_or(f64::NAN, |latest| self.values[latest])
        };
        let mut values: Vec<f64> = times.iter().map(|&time| value_at(time, true)).collect();
        if let (Some(&last), Some(&end)) = (times.last(), self.times.last()) {
            let future = times_until(last, calendar, |time| {
                calendar.periods_between(time, end) >= 0
            });
            values.extend(future.into_iter().map(|time| value_at(time, false)));
        }
        values
    }
}

/// The times after `last` for as long as they are `covered`, up to the longest horizon.
pub(super) fn times_until(
    last: Time,
    calendar: &Calendar,
    is_covered: impl Fn(Time) -> bool,
) -> Vec<Time> {
    calendar
        .following(last)
        .take(limits::HORIZON)
        .take_while(|&time| is_covered(time))
        .collect()
}

impl Panel {
    /// With a column that has each row's holidays as a category, by which a model knows them again.
    pub(crate) fn with_holidays(&self, holidays: Holidays) -> Self {
        let of_row = |&time: &Time| {
            category(
                &holidays
                    .within(self.calendar.days_of(time))
                    .collect::<String>(),
            )
        };
        let series = self
            .series
            .par_iter()
            .map(|series| series.with_column(series.times().iter().map(of_row).collect()));
        Self {
            series: series.collect(),
            columns: self
                .columns
                .iter()
                .cloned()
                .chain([Column::new(HOLIDAYS, Role::Holidays)])
                .collect(),
            default_features: self.default_features.clone(),
            calendar: Arc::new(self.calendar.with_holidays(holidays)),
        }
    }

    pub(crate) fn with_country(&self, code: &str) -> Result<Self> {
        Ok(self.with_holidays(Holidays::load(
            &[HolidaySource::Country(code.to_owned())],
            &ReadOptions::default(),
        )?))
    }
}

//! Columns whose future is known, laid on a series' rows and on the rows to come.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::calendar::Calendar;
use super::holidays::Holidays;
use super::panel::{Column, Panel};
use super::roles::{Role, category};
use super::time::Time;
use crate::statistics::mean;
use crate::words::list;
use crate::{limits, parallel};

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
        let series = parallel::map(&self.series, |series| {
            series.with_column(series.times().iter().map(of_row).collect())
        });
        Self {
            series,
            columns: self
                .columns
                .iter()
                .cloned()
                .chain([Column::new(HOLIDAYS, Role::Holidays)])
                .collect(),
            default_features: self.default_features.clone(),
            calendar: Arc::new(self.calendar.with_holidays(holidays)),
            is_market: self.is_market,
        }
    }

    /// Says so if most gaps are holidays, whose effect is then never seen.
    pub(super) fn warning_on_absent_holidays(&self) -> Option<String> {
        let column = self.with_role(Role::Holidays)?;
        let rows = self
            .series
            .iter()
            .flat_map(|series| series.actuals().iter().zip(series.column(column)));
        let share = mean(
            rows.filter(|&(_, &code)| code != 0.0)
                .map(|(actual, _)| f64::from(actual.is_nan())),
        );
        (share > 0.5).then(|| {
            "most holidays have no value, so they are forecast as usual days; if those days were \
             0, use --missing zero"
                .to_owned()
        })
    }

    /// Names the planned values within `horizon` that are unlike any in the past.
    pub(crate) fn warnings_on_plans(&self, horizon: usize) -> Vec<String> {
        let of_column = |column: usize| {
            let past = self
                .series
                .iter()
                .flat_map(|series| series.column(column))
                .copied()
                .filter(|value| value.is_finite());
            let is_category = self.columns[column].role == Role::Category;
            let seen: HashSet<u64> = past
                .clone()
                .filter(|_| is_category)
                .map(f64::to_bits)
                .collect();
            let mut dates = BTreeSet::new();
            for series in self.series.iter().filter(|series| series.len() > 0) {
                let own = || series.column(column).iter().copied();
                let [least, most] = [
                    own().fold(f64::INFINITY, f64::min),
                    own().fold(f64::NEG_INFINITY, f64::max),
                ];
                let reach = if most > least {
                    most - least
                } else {
                    most.abs().max(1.0)
                };
                let is_new = |value: f64| {
                    if is_category {
                        !seen.contains(&value.to_bits())
                    } else {
                        value < least - reach || value > most + reach
                    }
                };
                let future = self
                    .calendar
                    .following(series.times()[series.len() - 1])
                    .zip(&series.known(column)[series.len()..]);
                dates.extend(
                    future
                        .take(horizon)
                        .filter(|&(_, &value)| value.is_finite() && is_new(value))
                        .map(|(time, _)| time),
                );
            }
            (!dates.is_empty()).then(|| {
                format!(
                    "`{}` is unlike any past value on {}; check it, since its effect there is a \
                     guess",
                    self.columns[column].label,
                    list(dates, 5)
                )
            })
        };
        self.planned().filter_map(of_column).collect()
    }
}

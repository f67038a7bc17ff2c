//! The ways in which an input may act. Each is a few columns of the regression, which are kept or
//! dropped together. Their order is part of the file format.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use chrono::{Datelike, TimeDelta};

use super::inputs::{Form, Input};
use crate::data::{Calendar, DAY, Panel, Series, Time};
use crate::statistics::running_mean;

/// The rows over which a number's recent mean is taken, where a day has only one.
const RECENT_ROWS: usize = 4;

/// With several rows a day, the recent means are those of a day and of this part of one.
const DAY_PARTS: usize = 6;

// Waves a day, for the broad shape of an effect over the day and for its detail.
const BROAD: RangeInclusive<usize> = 1..=2;
const FINE: RangeInclusive<usize> = 3..=6;

pub(super) struct Term {
    /// Its place among the inputs.
    pub input: usize,
    shape: Shape,
    timing: Timing,
    /// Its number of columns.
    pub width: usize,
}

#[derive(Clone, Copy)]
enum Shape {
    /// A number's departure, or whether there is any event; so many days or periods before.
    Amount {
        lag: i64,
    },
    /// Each event on its own, likewise.
    Named {
        lag: i64,
    },
    Bends,
    /// The amount and its bends, of the running mean over so many rows.
    Curve {
        rows: usize,
    },
}

#[derive(Clone)]
enum Timing {
    Always,
    /// As far as the weekday is busier than the quietest: a holiday makes any day a Sunday.
    BusyDays,
    Daily(RangeInclusive<usize>),
}

/// One series' inputs, over its rows and any number after them.
pub(super) struct Timeline<'a> {
    pub inputs: &'a [Input],
    pub series: &'a Series,
    pub panel: &'a Panel,
    pub times: Vec<Time>,
    /// By input.
    pub columns: &'a [usize],
    pub usual: &'a [f64],
    /// By weekday, from Monday.
    pub busyness: [f64; 7],
}

fn rows_a_day(calendar: &Calendar) -> usize {
    let day = calendar
        .cycles()
        .first()
        .copied()
        .filter(|_| calendar.spacing.ticks() < DAY);
    day.map_or(1, |day| day.rows as usize)
}

impl Term {
    pub(super) fn all(inputs: &[Input], calendar: &Calendar) -> Vec<Self> {
        let day = rows_a_day(calendar);
        let has_weekdays = calendar.has_days();
        let mut terms = Vec::new();
        for (input, Input { form, .. }) in inputs.iter().enumerate() {
            let (bends, names) = (form.bends().len(), form.names());
            let mut add = |shape: Shape, timing: Timing| {
                let shapes = match shape {
                    Shape::Amount { .. } => 1,
                    // A lone name is the amount itself.
                    Shape::Named { .. } => {
                        if names > 1 {
                            names
                        } else {
                            0
                        }
                    }
                    Shape::Bends => bends,
                    Shape::Curve { .. } => 1 + bends,
                };
                let timings = match &timing {
                    Timing::Always => 1,
                    Timing::BusyDays => usize::from(has_weekdays),
                    Timing::Daily(waves) => 2 * waves.clone().count() * usize::from(day > 1),
                };
                if shapes * timings > 0 {
                    terms.push(Self {
                        input,
                        shape,
                        timing,
                        width: shapes * timings,
                    });
                }
            };
            add(Shape::Amount { lag: 0 }, Timing::Always);
            add(Shape::Bends, Timing::Always);
            add(Shape::Named { lag: 0 }, Timing::Always);
            add(Shape::Curve { rows: 1 }, Timing::BusyDays);
            add(Shape::Curve { rows: 1 }, Timing::Daily(BROAD));
            if bends > 0 {
                let spans = if day > 1 {
                    vec![day.div_ceil(DAY_PARTS), day]
                } else {
                    vec![RECENT_ROWS]
                };
                for rows in spans {
                    add(Shape::Curve { rows }, Timing::Always);
                    add(Shape::Curve { rows }, Timing::Daily(1..=1));
                }
            } else {
                add(Shape::Amount { lag: 0 }, Timing::Daily(FINE));
                // Only the calendar is sure to be known beyond the horizon.
                let lags: &[i64] = if matches!(form, Form::Holidays { .. }) {
                    &[1, -1]
                } else {
                    &[1]
                };
                for &lag in lags {
                    add(Shape::Amount { lag }, Timing::Always);
                    add(Shape::Named { lag }, Timing::Always);
                }
            }
        }
        terms
    }
}

impl Form {
    pub(super) fn bends(&self) -> &[f64] {
        match self {
            Self::Number(scale) => &scale.bends,
            _ => &[],
        }
    }

    fn names(&self) -> usize {
        match self {
            Self::Number(_) => 0,
            Self::Category { others, .. } => others.len(),
            Self::Holidays { names } => names.len(),
        }
    }
}

impl Timeline<'_> {
    pub(super) fn columns_of(&self, term: &Term) -> impl Iterator<Item = Vec<f64>> {
        let timings = self.timings(&term.timing);
        self.shapes(term).into_iter().flat_map(move |shape| {
            let timed = |timing: &Vec<f64>| {
                shape
                    .iter()
                    .zip(timing)
                    .map(|(shape, timing)| shape * timing)
                    .collect()
            };
            timings.iter().map(timed).collect::<Vec<_>>()
        })
    }

    fn shapes(&self, term: &Term) -> Vec<Vec<f64>> {
        let form = &self.inputs[term.input].form;
        let bent = |amounts: &[f64]| -> Vec<Vec<f64>> {
            // Each is zero at the usual value, and rises away from it.
            let beyond = |&bend: &f64| {
                amounts
                    .iter()
                    .map(|amount| ((amount - bend) * bend.signum()).max(0.0))
                    .collect()
            };
            form.bends().iter().map(beyond).collect()
        };
        match term.shape {
            Shape::Amount { lag } => vec![self.amounts(term.input, None, lag)],
            Shape::Named { lag } => (0..form.names())
                .map(|name| self.amounts(term.input, Some(name), lag))
                .collect(),
            Shape::Bends => bent(&self.amounts(term.input, None, 0)),
            Shape::Curve { rows } => {
                let means = running_mean(&self.amounts(term.input, None, 0), (rows as f64).recip());
                let mut columns = bent(&means);
                columns.push(means);
                columns
            }
        }
    }

    /// Of one `name` among an input's, or of all.
    fn amounts(&self, input: usize, name: Option<usize>, lag: i64) -> Vec<f64> {
        let calendar = &self.panel.calendar;
        match &self.inputs[input].form {
            Form::Number(scale) => self.of_values(input, lag, |value| {
                scale.departure(value, self.usual[input])
            }),
            Form::Category { usual, others } => self.of_values(input, lag, |code| {
                f64::from(name.map_or(code != *usual, |name| code == others[name]))
            }),
            Form::Holidays { names } => {
                let of_row = |&time: &Time| {
                    let days = calendar.days_of(time);
                    let shift: TimeDelta = (days.end - days.start) * lag as i32;
                    let shifted =
                        |day: chrono::NaiveDate| day.checked_sub_signed(shift).unwrap_or(day);
                    let found = calendar.holidays.iter().flat_map(|holidays| {
                        holidays.within(shifted(days.start)..shifted(days.end))
                    });
                    let found = found
                        .filter(|found| name.is_none_or(|name| *found == names[name]))
                        .count();
                    // Two names for one day do not close a shop twice.
                    (found as f64).min((days.end - days.start).num_days() as f64)
                };
                self.times.iter().map(of_row).collect()
            }
        }
    }

    /// Past its last value, a column stays as it was.
    fn of_values(&self, input: usize, lag: i64, amount: impl Fn(f64) -> f64) -> Vec<f64> {
        let values = self.series.known(self.columns[input]);
        let lag = lag.unsigned_abs() as usize * rows_a_day(&self.panel.calendar);
        let mut latest = 0.0;
        let of_row = |row: usize| {
            if let Some(&value) = row
                .checked_sub(lag)
                .and_then(|row| values.get(row))
                .filter(|value| value.is_finite())
            {
                latest = amount(value);
            }
            latest
        };
        (0..self.times.len()).map(of_row).collect()
    }

    fn timings(&self, timing: &Timing) -> Vec<Vec<f64>> {
        let of_times =
            |value: &dyn Fn(Time) -> f64| self.times.iter().map(|&time| value(time)).collect();
        match timing {
            Timing::Always => vec![vec![1.0; self.times.len()]],
            Timing::BusyDays => vec![of_times(&|time| self.busyness[weekday(time)])],
            Timing::Daily(waves) => {
                let angle =
                    |time: Time| TAU * time.local_ticks().rem_euclid(DAY) as f64 / DAY as f64;
                let pair = |wave: usize| {
                    [f64::sin, f64::cos].map(|of| of_times(&|time| of(wave as f64 * angle(time))))
                };
                waves.clone().flat_map(pair).collect()
            }
        }
    }
}

pub(super) fn weekday(time: Time) -> usize {
    time.local().weekday().num_days_from_monday() as usize
}

//! One series on its way from a table to a panel.

use super::{fill, spikes};
use crate::data::known::Schedule;
use crate::data::panel::Panel;
use crate::data::{Column, Role, Series, Time};
use crate::statistics::any;
use crate::words::{count, list};

/// Examples that a warning gives.
const MOST_NAMED: usize = 3;

pub(crate) struct Rows {
    pub name: String,
    pub times: Vec<Time>,
    /// The target first. NaN where missing.
    pub columns: Vec<Vec<f64>>,
    /// The file's known columns, until the rows have their places.
    pub schedules: Vec<Schedule>,
    /// Its value in each column that totals go by.
    pub groups: Vec<String>,
}

/// What was done to the target, over all series.
#[derive(Clone, Default)]
pub(crate) struct Cleaning {
    /// Periods that had no value, and now have a place.
    pub absent: Tally,
    /// Rows that are no period of the calendar, or a second row for one.
    pub left_out: Tally,
    pub spikes: Tally,
}

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub count: usize,
    examples: Vec<String>,
}

impl Tally {
    pub(super) fn add(&mut self, series: &str, time: Time) {
        self.count += 1;
        if self.examples.len() <= MOST_NAMED {
            self.examples.push(time.in_series(series));
        }
    }

    pub(super) fn join(&mut self, other: Self) {
        self.count += other.count;
        self.examples.extend(other.examples);
        self.examples.truncate(MOST_NAMED + 1);
    }

    /// "5 periods (a, b, c and 2 more)", unless there are none.
    pub(crate) fn describe(&self, noun: &str) -> Option<String> {
        let unnamed = std::iter::repeat_n("", self.count.saturating_sub(self.examples.len()));
        let examples = list(
            self.examples.iter().map(String::as_str).chain(unnamed),
            MOST_NAMED,
        );
        (self.count > 0).then(|| format!("{} ({examples})", count(self.count, noun)))
    }
}

impl Cleaning {
    pub(crate) fn join(&mut self, other: Self) {
        self.absent.join(other.absent);
        self.left_out.join(other.left_out);
        self.spikes.join(other.spikes);
    }
}

impl Rows {
    /// Fills each gap and, unless the series `is_market`, tames each spike. `cycles` are the lengths
    /// of the seasons that it may have.
    pub(crate) fn into_series(
        mut self,
        columns: &[Column],
        cycles: &[usize],
        is_market: bool,
        cleaning: &mut Cleaning,
    ) -> Series {
        let may_change = !is_market || any(&self.columns[0], f64::is_nan);
        let written = may_change.then(|| self.columns[0].clone());
        for (index, (values, column)) in self.columns.iter_mut().zip(columns).enumerate() {
            if column.role.is_known() {
                continue;
            }
            let is_measured = !is_market && column.role != Role::Calendar;
            let spikes = if is_measured {
                spikes::blank(values, cycles)
            } else {
                Vec::new()
            };
            for &row in spikes.iter().filter(|_| index == 0) {
                cleaning.spikes.add(&self.name, self.times[row]);
            }
            fill::fill(values, if index == 0 { cycles } else { &[] });
        }
        let written = written.filter(|written| *written != self.columns[0]);
        Series::new(&self.name, self.times, self.columns, written)
    }
}

impl Series {
    /// The same rows with another target, which is NaN in a gap, and is cleaned as a file's is.
    pub(crate) fn with_target(&self, panel: &Panel, written: Vec<f64>, cycles: &[usize]) -> Self {
        let mut target = written.clone();
        if !panel.is_market {
            spikes::blank(&mut target, cycles);
        }
        fill::fill(&mut target, cycles);
        let is_changed = written != target;
        self.with_first_column(target, is_changed.then_some(written))
    }
}

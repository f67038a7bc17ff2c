//! What a model remembers of the rows that it was trained on, to know them again.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use crate::data::{Calendar, Panel, Series, Spacing, Time};
use crate::parallel;
use crate::statistics::mean;

pub(crate) const RESTATED: &str = "it is stale: the rows that it was trained on have changed";

/// Hexadecimal digits of each digest of a series' last rows: a change slips by once in four billion.
const DIGITS: usize = 8;

/// Rows that share no date with the training rows are other data if their level is this many
/// times beyond the range of those.
const OTHER_LEVEL: f64 = 5.0;

#[derive(Clone, Debug)]
pub(crate) struct History {
    pub(super) spacing: Spacing,
    /// Of each week. A file of format 1 does not say.
    pub(super) closed_periods: Option<usize>,
    pub(super) trained_until: IndexMap<String, Time>,
    /// Of all the rows.
    pub(super) digest: String,
    /// By series. A file of format 1 has none.
    pub(super) marks: IndexMap<String, Marks>,
}

#[derive(Clone, Debug)]
pub(super) struct Marks {
    pub first: Time,
    pub rows: usize,
    /// The least and the greatest size of the target.
    pub sizes: [f64; 2],
    /// Of the last 1, 2, 4 and so on rows, and then of all, end to end. Whatever part of them a
    /// later file holds, at least the newer half of it can be checked.
    pub digests: String,
}

impl History {
    pub(super) fn of(training: &Panel, columns: &[usize]) -> Self {
        let seen = training.clone().without_empty();
        let marks = parallel::map(&seen.series, |series| Marks::of(series, columns));
        let names = seen.series.iter().map(|series| series.name.to_string());
        Self {
            spacing: training.calendar.spacing,
            closed_periods: Some(training.calendar.closed_periods()),
            trained_until: names
                .clone()
                .zip(
                    seen.series
                        .iter()
                        .map(|series| series.times()[series.len() - 1]),
                )
                .collect(),
            digest: seen.digest(columns),
            marks: names.zip(marks).collect(),
        }
    }

    /// How many of a series' rows were trained on, or come before those.
    pub(super) fn rows_seen(&self, series: &Series) -> usize {
        self.trained_until
            .get(&*series.name)
            .map_or(0, |&last| series.rows_until(last))
    }

    /// Whether it was trained on just these rows.
    pub(crate) fn is_of(&self, training: &Panel, columns: &[usize]) -> bool {
        training.clone().without_empty().digest(columns) == self.digest
    }

    /// Fails if a few recent rows were taken for another calendar, which would misdate the forecast.
    pub(crate) fn ensure_calendar_is_shown(&self, calendar: &Calendar) -> Result<()> {
        let closes_alike = self
            .closed_periods
            .is_none_or(|closed| closed == calendar.closed_periods());
        ensure!(
            !calendar.is_guess || (self.spacing == calendar.spacing && closes_alike),
            "these few rows read as {}, which is not the calendar that it was trained on\n\
             help: add earlier rows, or run `train --final` again",
            calendar.describe()
        );
        Ok(())
    }

    /// Fails with the cause if `panel` is other data. Rows may have been added at either end, and
    /// old ones left out. `false` where the rows differ, and there are no marks to say how.
    pub(crate) fn verify(&self, panel: &Panel, columns: &[usize]) -> Result<bool> {
        ensure!(
            self.spacing == panel.calendar.spacing,
            "it was trained on rows {} apart, but these are {} apart",
            self.spacing,
            panel.calendar.spacing
        );
        let seen = panel.slice(|series| 0..self.rows_seen(&panel.series[series]));
        if self.is_of(&seen, columns) {
            return Ok(true);
        }
        for series in &panel.series {
            let Some(marks) = self.marks.get(&*series.name) else {
                continue;
            };
            match self.rows_seen(series) {
                0 => marks.ensure_same_level(series)?,
                seen => ensure!(
                    marks.match_end_of(&series.slice(0..seen), columns),
                    RESTATED
                ),
            }
        }
        Ok(!self.marks.is_empty())
    }
}

impl Marks {
    fn of(series: &Series, columns: &[usize]) -> Self {
        let sizes = series.target().iter().map(|value| value.abs());
        Self {
            first: series.times()[0],
            rows: series.len(),
            sizes: [
                sizes.clone().fold(f64::MAX, f64::min),
                sizes.fold(0.0, f64::max),
            ],
            digests: lengths(series.len())
                .map(|rows| digest_of_last(series, rows, columns))
                .collect(),
        }
    }

    fn match_end_of(&self, series: &Series, columns: &[usize]) -> bool {
        let is_whole = series.times()[0] <= self.first;
        // In a file of recent rows, a feature may start later than the target.
        let usable = if is_whole {
            self.rows
        } else {
            series.len() - series.first_complete(columns)
        };
        match lengths(self.rows)
            .enumerate()
            .take_while(|&(_, rows)| rows <= usable)
            .last()
        {
            Some((index, rows)) => {
                rows <= series.len()
                    && self.digests.get(index * DIGITS..(index + 1) * DIGITS)
                        == Some(&digest_of_last(series, rows, columns))
            }
            None => true,
        }
    }

    fn ensure_same_level(&self, series: &Series) -> Result<()> {
        let [least, greatest] = self.sizes;
        let level = mean(series.target().iter().map(|value| value.abs()));
        ensure!(
            level == 0.0
                || greatest == 0.0
                || (least / OTHER_LEVEL..=greatest * OTHER_LEVEL).contains(&level),
            "it is stale: it was trained on values of {least} to {greatest} in size, but these \
             are about {level:.2}"
        );
        Ok(())
    }
}

fn lengths(rows: usize) -> impl Iterator<Item = usize> {
    let doubling = std::iter::successors(Some(1), |length| Some(2 * length));
    doubling
        .take_while(move |&length| length < rows)
        .chain([rows])
}

fn digest_of_last(series: &Series, rows: usize, columns: &[usize]) -> String {
    let mut digest = series.latest(rows).digest(columns);
    digest.truncate(DIGITS);
    digest
}

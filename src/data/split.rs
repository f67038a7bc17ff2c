//! Which rows train and which are scored.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::{Panel, Time};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TestRows {
    Last(usize),
    From(Time),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SplitBy {
    /// One cutoff for all series, so that none trains on another's test period.
    Date,
    /// Each series' own last rows.
    Series,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Split {
    pub test: TestRows,
    pub horizon: usize,
    pub by: Option<SplitBy>,
}

/// One cut through a panel: for each series, its training rows and the test rows after them.
#[derive(Clone, Debug)]
pub(crate) struct Fold {
    pub training: Vec<Range<usize>>,
    pub test: Vec<Range<usize>>,
}

impl Split {
    pub(crate) fn by(&self, panel: &Panel) -> SplitBy {
        let numbered = matches!(panel.spacing, super::Spacing::Steps(_));
        self.by.unwrap_or(if numbered {
            SplitBy::Series
        } else {
            SplitBy::Date
        })
    }

    /// Walk-forward folds, oldest first, the last of which ends `skipped` folds before the data
    /// does; and the length of each. `window` limits the training rows.
    pub(crate) fn folds(
        &self,
        panel: &Panel,
        count: usize,
        skipped: usize,
        window: Option<usize>,
    ) -> Result<(Vec<Fold>, usize)> {
        let mut calendar: Vec<Time> = panel
            .series
            .iter()
            .flat_map(|series| series.times().iter().copied())
            .collect();
        calendar.sort();
        calendar.dedup();
        let (length, by) = match self.test {
            TestRows::Last(rows) => (rows, self.by(panel)),
            TestRows::From(start) => {
                let first = calendar[0];
                let last = calendar[calendar.len() - 1];
                // A time without a zone means the data's own clock.
                let ticks = |time: &Time| {
                    if start.is_zoned() {
                        time.ticks()
                    } else {
                        time.local_ticks()
                    }
                };
                let rows = calendar
                    .iter()
                    .filter(|time| ticks(time) >= start.ticks())
                    .count();
                ensure!(
                    start.is_step() == first.is_step() && rows > 0 && rows < calendar.len(),
                    "`split.test_from` is {start}, but the data runs from {first} to {last}"
                );
                (rows, SplitBy::Date)
            }
        };
        ensure!(
            length >= self.horizon,
            "{length} test rows are fewer than the horizon of {}\nhelp: raise `split.test`",
            self.horizon
        );
        let fold = |later_folds: usize| {
            let test = panel.series.iter().map(|series| {
                let rows_before = |from_end: usize| match by {
                    SplitBy::Series => series.len().saturating_sub(from_end),
                    SplitBy::Date => calendar
                        .len()
                        .checked_sub(from_end + 1)
                        .map_or(0, |last| series.rows_until(calendar[last])),
                };
                rows_before((later_folds + 1) * length)..rows_before(later_folds * length)
            });
            let test: Vec<_> = test.collect();
            let training = test
                .iter()
                .map(|rows| window.map_or(0, |most| rows.start.saturating_sub(most))..rows.start)
                .collect();
            Fold { training, test }
        };
        Ok(((skipped..skipped + count).rev().map(fold).collect(), length))
    }
}

impl Fold {
    /// Every row trains.
    pub(crate) fn whole(panel: &Panel) -> Self {
        let rows = |series: &super::Series| (0..series.len(), series.len()..series.len());
        let (training, test) = panel.series.iter().map(rows).unzip();
        Self { training, test }
    }

    pub(crate) fn training_rows(&self, panel: &Panel) -> Panel {
        panel.slice(|series| self.training[series].clone())
    }

    /// The rows from which a whole horizon of test rows is forecast.
    pub(crate) fn origins(&self, series: usize, horizon: usize) -> Range<usize> {
        let test = &self.test[series];
        if test.start == 0 || test.len() < horizon {
            0..0
        } else {
            test.start - 1..test.end - horizon
        }
    }
}

//! Which rows train and which are scored.

use std::ops::Range;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{Panel, Series, Time};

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
    /// Rows from one scored origin to the next.
    pub stride: usize,
    pub by: Option<SplitBy>,
}

/// One cut through a panel: for each series, its training rows and the test rows after them.
#[derive(Clone, Debug)]
pub(crate) struct Fold {
    pub training: Vec<Range<usize>>,
    pub test: Vec<Range<usize>>,
    /// Whether it forecasts past the last rows, and has no test rows.
    pub looks_ahead: bool,
}

/// Evenly spaced rows.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Stride {
    pub first: usize,
    pub step: usize,
    pub count: usize,
}

impl Stride {
    pub(crate) const NONE: Self = Self {
        first: 0,
        step: 1,
        count: 0,
    };

    /// Every `step`th of `rows`, from the first.
    pub(crate) fn over(rows: Range<usize>, step: usize) -> Self {
        Self {
            first: rows.start,
            step,
            count: rows.len().div_ceil(step),
        }
    }

    pub(crate) fn extended_back(self, more: usize) -> Self {
        Self {
            first: self.first - more * self.step,
            count: self.count + more,
            ..self
        }
    }

    pub(crate) fn rows(self) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |index| self.first + index * self.step)
    }
}

/// Which folds to cut.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Walk {
    pub folds: usize,
    /// Folds' worth of rows that are left after the last.
    pub skipped: usize,
    /// The most training rows; `None` for all earlier ones.
    pub window: Option<usize>,
}

impl Walk {
    /// The test rows alone.
    pub(crate) const ONE: Self = Self {
        folds: 1,
        skipped: 0,
        window: None,
    };
}

/// A split laid over one panel.
pub(crate) struct FoldCutter<'a> {
    panel: &'a Panel,
    by: SplitBy,
    /// The last time of every period that some series has.
    times: Vec<Time>,
    /// Of a fold's test rows.
    pub length: usize,
}

impl Split {
    pub(crate) fn by(&self, panel: &Panel) -> SplitBy {
        let numbered = panel.calendar.is_numbered();
        self.by.unwrap_or(if numbered {
            SplitBy::Series
        } else {
            SplitBy::Date
        })
    }

    pub(crate) fn cutter<'a>(&self, panel: &'a Panel) -> Result<FoldCutter<'a>> {
        let mut times = Time::union(panel.series.iter().map(Series::times));
        // Series that close at different times of day still share their periods.
        if times.len() > panel.series.iter().map(Series::len).max().unwrap_or(0) {
            let calendar = &panel.calendar;
            let periods = times.chunk_by(|&a, &b| calendar.position(a) == calendar.position(b));
            let ends: Vec<Time> = periods.map(|period| period[period.len() - 1]).collect();
            if panel.series.iter().all(|series| series.len() <= ends.len()) {
                times = ends;
            }
        }
        let length = match self.test {
            TestRows::Last(rows) => rows,
            TestRows::From(start) => rows_from(start, &times)?,
        };
        ensure!(
            length >= self.horizon,
            "{length} test rows are fewer than the horizon of {}\nhelp: raise `split.test`",
            self.horizon
        );
        let by = match self.test {
            TestRows::Last(_) => self.by(panel),
            TestRows::From(_) => SplitBy::Date,
        };
        Ok(FoldCutter {
            panel,
            by,
            times,
            length,
        })
    }
}

fn rows_from(start: Time, times: &[Time]) -> Result<usize> {
    let first = times[0];
    let last = times[times.len() - 1];
    // A time without a zone means the data's own clock.
    let ticks = |time: &Time| {
        if start.is_zoned() {
            time.ticks()
        } else {
            time.local_ticks()
        }
    };
    let rows = times
        .iter()
        .filter(|time| ticks(time) >= start.ticks())
        .count();
    ensure!(
        start.is_step() == first.is_step() && rows > 0 && rows < times.len(),
        "`split.test_from` is {start}, but the data runs from {first} to {last}"
    );
    Ok(rows)
}

impl FoldCutter<'_> {
    /// Oldest first.
    pub(crate) fn folds(&self, walk: Walk) -> Vec<Fold> {
        let later_folds = (walk.skipped..walk.skipped + walk.folds).rev();
        later_folds
            .map(|later| self.fold(later, walk.window))
            .collect()
    }

    fn fold(&self, later_folds: usize, window: Option<usize>) -> Fold {
        let test = self.panel.series.iter().map(|series| {
            let start = self.rows_before(series, (later_folds + 1) * self.length);
            start..self.rows_before(series, later_folds * self.length)
        });
        let test: Vec<_> = test.collect();
        let training = test
            .iter()
            .map(|rows| window.map_or(0, |most| rows.start.saturating_sub(most))..rows.start);
        Fold {
            training: training.collect(),
            test,
            looks_ahead: false,
        }
    }

    /// A series' rows before the last `from_end` of the panel's, or of its own.
    fn rows_before(&self, series: &Series, from_end: usize) -> usize {
        match self.by {
            SplitBy::Series => series.len().saturating_sub(from_end),
            SplitBy::Date => {
                let last = self.times.len().checked_sub(from_end + 1);
                last.map_or(0, |last| series.rows_until(self.times[last]))
            }
        }
    }
}

impl Fold {
    /// Every row trains.
    pub(crate) fn whole(panel: &Panel) -> Self {
        let lengths = panel.series.iter().map(Series::len);
        Self {
            training: lengths.clone().map(|rows| 0..rows).collect(),
            test: lengths.map(|rows| rows..rows).collect(),
            looks_ahead: true,
        }
    }

    pub(crate) fn training_rows(&self, panel: &Panel) -> Panel {
        panel.slice(|series| self.training[series].clone())
    }

    /// The same cut within [`Self::span`].
    pub(crate) fn within_span(&self) -> Self {
        let shifted = |ranges: &[Range<usize>]| {
            let pairs = ranges.iter().zip(&self.training);
            pairs
                .map(|(rows, training)| rows.start - training.start..rows.end - training.start)
                .collect()
        };
        Self {
            training: shifted(&self.training),
            test: shifted(&self.test),
            looks_ahead: self.looks_ahead,
        }
    }

    /// The rows from the first training row to the last test row.
    pub(crate) fn span(&self, panel: &Panel) -> Panel {
        panel.slice(|series| self.training[series].start..self.test[series].end)
    }

    /// Each series' rows from which a whole horizon of test rows is forecast.
    pub(crate) fn origins(&self, split: &Split) -> Vec<Stride> {
        let of_series = |test: &Range<usize>| match test.start {
            0 => Stride::NONE,
            start if self.looks_ahead => Stride::over(start - 1..start, split.stride),
            start if test.len() >= split.horizon => {
                Stride::over(start - 1..test.end - split.horizon, split.stride)
            }
            _ => Stride::NONE,
        };
        self.test.iter().map(of_series).collect()
    }
}

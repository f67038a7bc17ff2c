//! The target's seasons, settled once for all models of a fit.

use super::correlation::{LONGEST_SEASON, Moves};
use super::phases::PhaseTest;
use crate::data::Panel;
use crate::data::calendar::Cycle;

/// A year of more rows than this is followed by its date, not by a window that reaches back to it.
const LONGEST_WINDOWED_YEAR: f64 = 60.0;

/// A smooth cycle shows best in about this many blocks, as a year does in its months.
const BLOCKS: usize = 12;

/// The usual seasons of rows that are only numbered: quarters, weekdays, months, hours and weeks.
pub(crate) const USUAL_SEASONS: [usize; 5] = [4, 7, 12, 24, 52];

/// In rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Seasons {
    /// The shortest of the user's `data.season`.
    pub declared: Option<usize>,
    /// The shortest that models use, declared or found.
    pub main: Option<usize>,
    /// A longer one, such as the week in hourly rows.
    pub longer: Option<usize>,
    /// The year, where rows are daily or closer.
    pub year: Option<usize>,
}

impl Seasons {
    /// A declared season is always used. Longer ones are still looked for, but no shorter ones.
    pub(crate) fn of(training: &Panel, declared: &[usize]) -> Self {
        let shortest = declared.iter().copied().min();
        let year = training
            .calendar
            .cycles()
            .into_iter()
            .find(|cycle| cycle.is_year && cycle.rows > LONGEST_WINDOWED_YEAR);
        // 364 and 365 are both a year.
        let is_year =
            |rows: &usize| year.is_some_and(|year| (*rows as f64 / year.rows - 1.0).abs() < 0.05);
        let found = if shortest == Some(1) {
            Vec::new()
        } else {
            find(training)
        };
        let mut all: Vec<usize> = found
            .into_iter()
            .filter(|&rows| Some(rows) > shortest)
            .chain(declared.iter().copied())
            .collect();
        all.sort_unstable();
        all.dedup();
        let (years, shorter): (Vec<usize>, Vec<usize>) =
            all.into_iter().filter(|&rows| rows > 1).partition(is_year);
        Self {
            declared: shortest,
            main: shorter.first().copied(),
            longer: shorter.last().copied().filter(|_| shorter.len() > 1),
            year: years.first().copied(),
        }
    }

    /// Shortest first.
    pub(crate) fn all(self) -> impl Iterator<Item = usize> {
        [self.main, self.longer, self.year].into_iter().flatten()
    }
}

fn find(training: &Panel) -> Vec<usize> {
    let moves = Moves::of(training);
    if training.calendar.is_numbered() {
        return Vec::from_iter(moves.search().or_else(|| usual_season(training)));
    }
    let mut found = Vec::new();
    let mut shorter = None;
    for cycle in training.calendar.cycles() {
        let rows = cycle.rows.round() as usize;
        let is_long_year = cycle.is_year && cycle.rows > LONGEST_WINDOWED_YEAR;
        // A cycle also correlates at the length of any that it is a part of.
        let correlates = || match found.last() {
            _ if is_long_year => false,
            Some(&part) => moves.repeat_beyond(rows, part),
            None => moves.repeat(rows),
        };
        // A price has no steady pattern for long, and a long file would show one by chance or by gaps.
        let is_steady = || {
            !training.is_price()
                && tests(cycle, shorter).any(|test| test.strength(training).is_some())
        };
        if (is_long_year || rows <= LONGEST_SEASON) && (correlates() || is_steady()) {
            found.push(rows);
        }
        shorter = Some(cycle);
    }
    found
}

/// A cycle is tested in blocks of the next `shorter` one, so that that one's pattern cancels.
fn tests(cycle: Cycle, shorter: Option<Cycle>) -> impl Iterator<Item = PhaseTest> {
    let finest = match shorter {
        Some(_) if cycle.is_year => BLOCKS,
        Some(shorter) => (cycle.rows / shorter.rows).round() as usize,
        None => cycle.rows.round() as usize,
    };
    let coarse = (finest >= 2 * BLOCKS).then_some(BLOCKS);
    [Some(finest), coarse]
        .into_iter()
        .flatten()
        .map(move |blocks| {
            // Row by row, a year of weeks is taken as the 52 that a model will use.
            let rows = if shorter.is_none() && blocks == finest {
                blocks as f64
            } else {
                cycle.rows
            };
            PhaseTest { rows, blocks }
        })
}

/// A multiple of a season explains as much, so a longer one must explain clearly more.
fn usual_season(training: &Panel) -> Option<usize> {
    let mut best: Option<usize> = None;
    let mut least = 0.0;
    for rows in USUAL_SEASONS {
        if let Some(strength) = (PhaseTest {
            rows: rows as f64,
            blocks: rows,
        })
        .strength(training)
        .filter(|&strength| strength > least)
        {
            best = Some(rows);
            least = strength + (1.0 - strength) / 4.0;
        }
    }
    best
}

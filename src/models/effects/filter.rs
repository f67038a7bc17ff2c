//! Takes the level and the season out of a series. Effects are learned from what is left of the
//! target and of the inputs, so two things that merely drift together teach nothing.

use crate::data::{Calendar, DAY, Seasons};
use crate::models::smoothing::{by_phase, minus, pairwise, smoothed};
use crate::statistics::mean;

/// How much a turn counts beside the next nearer one.
const DECAY: f64 = 0.9;

/// Fewer turns show no pattern.
const LEAST_TURNS: usize = 3;

// The level is a mean over two long turns, or over eight of up to a week of days.
const LONG_TURNS: usize = 2;
const SHORT_TURNS: usize = 8;
const SHORT_TURN: usize = 7;

/// No expected value is less than this share of the mean, since it is divided by.
pub(super) const LEAST_SHARE: f64 = 0.02;

#[derive(Clone, Copy)]
pub(super) struct Filter {
    /// 1 for none.
    turn: usize,
    width: usize,
}

impl Filter {
    /// The week, where rows are daily or closer; or else the longest season.
    pub(super) fn new(calendar: &Calendar, seasons: Seasons, rows: usize) -> Self {
        let cycles = calendar
            .cycles()
            .into_iter()
            .filter(|cycle| !cycle.is_year && calendar.spacing.ticks() <= DAY);
        let turns = cycles
            .map(|cycle| cycle.rows as usize)
            .chain(seasons.main)
            .chain(seasons.longer);
        let turn = turns
            .filter(|turn| LEAST_TURNS * turn <= rows)
            .max()
            .unwrap_or(1);
        let turns = if turn > SHORT_TURN {
            LONG_TURNS
        } else {
            SHORT_TURNS
        };
        Self {
            turn,
            width: turns * turn + 1,
        }
    }

    fn pattern(self, values: &[f64]) -> Vec<f64> {
        match self.turn {
            1 => vec![0.0; values.len()],
            turn => by_phase(values, turn, values.len(), DECAY),
        }
    }

    pub(super) fn surprises(self, values: &[f64]) -> Vec<f64> {
        let season = self.pattern(&minus(values, &smoothed(values, self.turn)));
        let adjusted = minus(values, &season);
        minus(&adjusted, &smoothed(&adjusted, self.width))
    }

    /// A level times a seasonal index, for values that are never negative.
    pub(super) fn expected(self, values: &[f64]) -> Vec<f64> {
        let least = LEAST_SHARE * mean(values.iter().copied());
        let levels = smoothed(values, self.width);
        let excesses = pairwise(values, &levels, |value, level| {
            (value - level) / level.max(least)
        });
        let index: Vec<f64> = self
            .pattern(&excesses)
            .iter()
            .map(|excess| (1.0 + excess).max(LEAST_SHARE))
            .collect();
        let levels = pairwise(&levels, &smoothed(&index, self.width), |level, index| {
            level / index
        });
        pairwise(&levels, &index, |level, index| (level * index).max(least))
    }
}

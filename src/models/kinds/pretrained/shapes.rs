//! Several estimates of a series' seasonal pattern, for its rows and for those to come.

use super::cycles::Cycles;
use crate::models::smoothing::{by_phase, minus, pairwise, plus, smoothed, trend};
use crate::statistics::mean;

// How much a turn counts beside the next nearer one.
const SLOW: f64 = 0.9;
const MEDIUM: f64 = 0.78;
const FAST: f64 = 0.5;

/// A season of more rows than this is smoothed over five of them, not three.
const LONG_SEASON: usize = 50;

/// Each is added to a level, and is zero for a cycle that the rows are too few for.
pub(super) struct Shapes {
    /// Of both cycles, for the base forecast.
    pub usual: Vec<f64>,
    pub others: [Vec<f64>; 7],
    /// Multiplies a level instead; `None` for a series that goes negative.
    pub index: Option<Vec<f64>>,
}

/// One cycle's pattern.
struct Estimates {
    slow: Vec<f64>,
    fast: Vec<f64>,
    smooth: Vec<f64>,
}

impl Estimates {
    fn of(values: &[f64], turn: Option<usize>, total: usize, smoothing: usize) -> Self {
        let Some(turn) = turn else {
            let zeros = vec![0.0; total];
            return Self {
                slow: zeros.clone(),
                fast: zeros.clone(),
                smooth: zeros,
            };
        };
        let detrended = minus(values, &trend(values, turn));
        // Smoothing must reach past the last row that is asked for.
        let mut slow = by_phase(&detrended, turn, total + smoothing, SLOW);
        let mut smooth = smoothed(&slow, smoothing);
        slow.truncate(total);
        smooth.truncate(total);
        Self {
            fast: by_phase(&detrended, turn, total, FAST),
            slow,
            smooth,
        }
    }
}

impl Shapes {
    /// The season, if the rows hold two turns of it.
    pub(super) fn season(cycles: Cycles, rows: usize) -> Option<usize> {
        Some(cycles.season).filter(|&season| season > 1 && rows >= 2 * season)
    }

    /// The longer cycle, if the rows hold a turn and a half.
    pub(super) fn longer(cycles: Cycles, rows: usize) -> Option<usize> {
        cycles.longer.filter(|&longer| 2 * rows >= 3 * longer)
    }

    pub(super) fn of(values: &[f64], cycles: Cycles, total: usize) -> Self {
        let season = Self::season(cycles, values.len());
        let longer = Self::longer(cycles, values.len());
        let short = Estimates::of(
            values,
            season,
            total,
            if cycles.season > LONG_SEASON { 5 } else { 3 },
        );
        // A year is smoothed over a month, and a week over a few hours.
        let smoothing = if cycles.has_year() {
            4 * cycles.season
        } else {
            cycles.season / 6
        };
        let long = Estimates::of(&minus(values, &short.slow), longer, total, smoothing | 1);
        let [long_usual, long_other] = if cycles.has_year() {
            [&long.smooth, &long.slow]
        } else {
            [&long.slow, &long.smooth]
        };
        let usual = plus(&short.slow, long_usual);

        let week = longer.filter(|&rows| !cycles.has_year() && values.len() >= 3 * rows);
        let turn = week.or(season);
        Self {
            index: index(values, turn, total),
            others: [
                vec![0.0; total],
                plus(&short.fast, long_usual),
                plus(&short.smooth, long_usual),
                plus(&short.slow, &long.fast),
                plus(&short.slow, long_other),
                short.slow,
                turn.map_or_else(|| usual.clone(), |turn| robust(values, &usual, turn)),
            ],
            usual,
        }
    }
}

fn index(values: &[f64], turn: Option<usize>, total: usize) -> Option<Vec<f64>> {
    let turn = turn.filter(|_| values.iter().all(|&value| value >= 0.0))?;
    // No value is more than its whole turn, though an extended trend may say so.
    let excess = |value: f64, trend: f64| {
        if trend > 0.0 {
            (value / trend).min(turn as f64) - 1.0
        } else {
            0.0
        }
    };
    let excesses = pairwise(values, &trend(values, turn), excess);
    let means = by_phase(&excesses, turn, total, MEDIUM);
    Some(means.into_iter().map(|mean| 1.0 + mean).collect())
}

/// `shape`, moved toward each phase's median, so that holidays and odd days count for little.
fn robust(values: &[f64], shape: &[f64], turn: usize) -> Vec<f64> {
    let adjusted = minus(values, shape);
    let mut rest = minus(&adjusted, &trend(&adjusted, turn));
    let cap = mean(rest.iter().map(|rest| rest.abs()));
    rest.iter_mut()
        .for_each(|rest| *rest = 2.0 * rest.max(-cap).min(cap) - *rest);
    plus(shape, &by_phase(&rest, turn, shape.len(), SLOW))
}

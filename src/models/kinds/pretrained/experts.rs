//! The simple forecasts that the network weighs. Each can be made from any recent origin.

use std::ops::Range;

use super::cycles::Cycles;
use super::shapes::Shapes;
use crate::models::smoothing::{minus, pairwise, plus, recent_median, trailing_mean};
use crate::statistics::{changes, running_mean};

pub(super) const EXPERTS: usize = 29;

/// The recent rows on which they are tried, or two seasons if that is more.
const TRIED_ROWS: usize = 240;

/// The weight on the newest value in the base forecast's level.
const BASE_WEIGHT: f64 = 0.5;

/// The share of a short-lived trend that is left after each step.
const DAMPING: f64 = 0.8;

/// Rows count from the first that is tried. A level has a value for each origin, and a shape for
/// each row that is forecast.
enum Expert {
    /// The base forecast, for want of the cycle or the rows that the expert needs.
    Absent,
    Added {
        level: Vec<f64>,
        shape: Vec<f64>,
    },
    Multiplied {
        level: Vec<f64>,
        index: Vec<f64>,
    },
    /// The base forecast plus a slope.
    Trended {
        slope: Vec<f64>,
        is_damped: bool,
    },
    /// The value of `past` whole turns before, moved by `shift`. It starts a turn before row 0.
    Repeated {
        past: Vec<f64>,
        turn: usize,
        shift: Shift,
    },
}

enum Shift {
    None,
    ByOrigin(Vec<f64>),
    ByShape,
}

pub(super) struct Experts {
    /// The history's rows before the first that is tried.
    pub skipped: usize,
    /// The base forecast's seasonal pattern.
    pub usual: Vec<f64>,
    base_level: Vec<f64>,
    all: Vec<Expert>,
}

impl Experts {
    pub(super) fn of(history: &[f64], cycles: Cycles, horizon: usize) -> Self {
        let shapes = Shapes::of(history, cycles, history.len() + horizon);
        let skipped = history
            .len()
            .saturating_sub(TRIED_ROWS.max(2 * Shapes::season(cycles, history.len()).unwrap_or(1)));
        let season = cycles.season;
        let values = &history[skipped..];
        let usual = &shapes.usual[skipped..];
        let all_adjusted = minus(history, &shapes.usual);
        let adjusted = &all_adjusted[skipped..];
        let mut all = Vec::with_capacity(EXPERTS);

        let medians = (skipped..history.len()).map(|row| recent_median(&all_adjusted, row, 1));
        let levels = [1.0, 0.2, 0.05, 0.0].map(|weight| running_mean(adjusted, weight));
        let levels = levels
            .into_iter()
            .chain([medians.collect(), trailing_mean(adjusted, season.max(3))]);
        all.extend(levels.map(|level| Expert::Added {
            level,
            shape: usual.to_vec(),
        }));

        let added = |shape: &[f64], weight: f64| Expert::Added {
            level: running_mean(&minus(values, &shape[skipped..]), weight),
            shape: shape[skipped..].to_vec(),
        };
        let [flat, ..] = &shapes.others;
        all.extend([1.0, 0.05].map(|weight| added(flat, weight)));
        all.extend(shapes.others.iter().map(|shape| added(shape, BASE_WEIGHT)));
        all.extend([BASE_WEIGHT, 0.15, 0.04].map(|weight| match &shapes.index {
            Some(index) => multiplied(values, &index[skipped..], weight),
            None => Expert::Absent,
        }));

        let moves: Vec<f64> = changes(adjusted, 1).collect();
        let trended = |weight: f64, is_damped| Expert::Trended {
            slope: [vec![0.0], running_mean(&moves, weight)].concat(),
            is_damped,
        };
        all.extend([0.0, 0.1, 0.35].map(|weight| trended(weight / (season as f64).sqrt(), false)));
        all.push(trended(BASE_WEIGHT, true));

        // Whole seasons keep the weekday.
        let longer = cycles.longer.map_or(1, |longer| longer / season * season);
        let repeated = |turn: usize, past: &dyn Fn(usize) -> f64, shift| {
            if turn < 2 || turn > history.len() {
                return Expert::Absent;
            }
            let rows = (skipped..history.len() + turn)
                .map(|row| row.checked_sub(turn).map_or(f64::NAN, past));
            Expert::Repeated {
                past: rows.collect(),
                turn,
                shift,
            }
        };
        let recent_level = trailing_mean(history, season.max(3));
        for turn in [season, longer] {
            let growth = (skipped..history.len())
                .map(|row| recent_level[row] - recent_level[row.saturating_sub(turn)]);
            all.push(repeated(turn, &|row| history[row], Shift::None));
            all.push(repeated(
                turn,
                &|row| history[row],
                Shift::ByOrigin(growth.collect()),
            ));
            all.push(repeated(
                turn,
                &|row| recent_median(history, row, turn),
                Shift::None,
            ));
        }
        all.push(repeated(season, &|row| all_adjusted[row], Shift::ByShape));
        debug_assert_eq!(all.len(), EXPERTS);
        Self {
            skipped,
            usual: usual.to_vec(),
            base_level: running_mean(adjusted, BASE_WEIGHT),
            all,
        }
    }

    /// The base forecast, `lead` rows ahead of each of `origins`.
    pub(super) fn base(&self, origins: Range<usize>, lead: usize) -> Vec<f64> {
        plus(
            &self.base_level[origins.clone()],
            &self.usual[origins.start + lead..],
        )
    }

    /// Writes how far one expert's forecasts lie from the `base` ones, whose first origin is `first`.
    pub(super) fn departures(
        &self,
        expert: usize,
        first: usize,
        lead: usize,
        base: &[f64],
        departures: &mut [f64],
    ) {
        let mut write = |of_origin: &[f64], of_row: &[f64], combine: fn(f64, f64) -> f64| {
            let forecasts = of_origin
                .iter()
                .zip(of_row)
                .map(|(&origin, &row)| combine(origin, row));
            for ((departure, forecast), base) in departures.iter_mut().zip(forecasts).zip(base) {
                *departure = if forecast.is_nan() {
                    0.0
                } else {
                    forecast - base
                };
            }
        };
        let row = first + lead;
        match &self.all[expert] {
            Expert::Absent => departures.fill(0.0),
            Expert::Added { level, shape } => {
                write(&level[first..], &shape[row..], |level, shape| level + shape)
            }
            Expert::Multiplied { level, index } => {
                write(&level[first..], &index[row..], |level, index| level * index)
            }
            Expert::Trended { slope, is_damped } => {
                // The base level lags by a row.
                let rows = 1.0
                    + if *is_damped {
                        (1.0 - DAMPING.powi(lead as i32)) / (1.0 - DAMPING)
                    } else {
                        lead as f64
                    };
                for (departure, slope) in departures.iter_mut().zip(&slope[first..]) {
                    *departure = rows * slope;
                }
            }
            Expert::Repeated { past, turn, shift } => {
                let past = &past[first + 1 + (lead - 1) % turn..];
                match shift {
                    Shift::None => write(past, past, |past, _| past),
                    Shift::ByOrigin(growth) => {
                        write(past, &growth[first..], |past, growth| past + growth)
                    }
                    Shift::ByShape => write(past, &self.usual[row..], |past, shape| past + shape),
                }
            }
        }
    }
}

/// The level is a ratio of two running means, so that a row with a tiny index cannot throw it.
fn multiplied(values: &[f64], index: &[f64], weight: f64) -> Expert {
    let indices = running_mean(&index[..values.len()], weight);
    Expert::Multiplied {
        level: pairwise(&running_mean(values, weight), &indices, |value, index| {
            value / index
        }),
        index: index.to_vec(),
    }
}

//! The classical decomposition: each phase's mean departure from a centred moving average.

use serde::{Deserialize, Serialize};

use crate::statistics::{deviation, mean};

// A long season, such as the day in hourly rows, changes its shape within the rows that are read.
const LONG_SEASON: usize = 12;
const RECENT_TURNS: usize = 8;

/// How a season acts on a level. This is part of the file format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Effect {
    Adds,
    Multiplies,
}

impl Effect {
    #[inline]
    pub(crate) fn apply(self, level: f64, index: f64) -> f64 {
        if self == Self::Adds {
            level + index
        } else {
            level * index
        }
    }

    #[inline]
    pub(crate) fn remove(self, value: f64, part: f64) -> f64 {
        if self == Self::Adds {
            value - part
        } else {
            value / part
        }
    }

    /// A season cannot multiply values that reach zero.
    pub(crate) fn within(self, values: &[f64]) -> Self {
        if values.iter().all(|&value| value > 0.0) {
            self
        } else {
            Self::Adds
        }
    }
}

pub(crate) struct Decomposition {
    /// From the first row's phase.
    pub indices: Vec<f64>,
    /// The share of the departures' variance that they explain, beyond chance.
    pub strength: f64,
}

impl Decomposition {
    /// `values` hold at least two turns.
    pub(crate) fn of(values: &[f64], season: usize, effect: Effect) -> Self {
        let half = season / 2;
        // An even season's average counts its two end rows by half.
        let end_share = if season.is_multiple_of(2) { 0.5 } else { 0.0 };
        let mut sum: f64 = values[..2 * half].iter().sum();
        let mut by_phase = vec![Vec::new(); season];
        let recent = if season > LONG_SEASON {
            values.len().saturating_sub(RECENT_TURNS * season)
        } else {
            0
        };
        for row in half..values.len() - half {
            sum += values[row + half];
            let average =
                (sum - end_share * (values[row - half] + values[row + half])) / season as f64;
            if row >= recent {
                by_phase[row % season].push(effect.remove(values[row], average));
            }
            sum -= values[row - half];
        }
        let means: Vec<f64> = by_phase
            .iter()
            .map(|own| mean(own.iter().copied()))
            .collect();
        let centre = mean(means.iter().copied());
        let all = by_phase.concat();
        let within: f64 = by_phase
            .iter()
            .map(|own| own.len() as f64 * deviation(own).powi(2))
            .sum();
        Self {
            indices: means
                .iter()
                .map(|&mean| effect.remove(mean, centre))
                .collect(),
            strength: 1.0 - within / (all.len() as f64 - season as f64) / deviation(&all).powi(2),
        }
    }
}

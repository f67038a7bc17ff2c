//! A calibration as a model file holds it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::validation::{Calibration, Character, OriginErrors, Volatility};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredCalibration {
    pub lag: usize,
    pub season: usize,
    pub own_quantiles: bool,
    pub series: IndexMap<String, StoredCharacter>,
    pub errors: Vec<StoredErrors>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredCharacter {
    pub typical: f64,
    pub proportional: bool,
    pub still: bool,
    pub never_negative: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredErrors {
    pub phase: usize,
    pub scores: Vec<Option<f32>>,
}

impl StoredCalibration {
    pub(super) fn of(calibration: &Calibration) -> Self {
        let character = |(name, own): (&String, &Character)| {
            let stored = StoredCharacter {
                typical: own.typical,
                proportional: own.is_proportional,
                still: own.is_still,
                never_negative: own.is_never_negative,
                ceiling: own.ceiling,
            };
            (name.clone(), stored)
        };
        let errors = |own: &OriginErrors| StoredErrors {
            phase: own.phase,
            scores: own.scores.clone(),
        };
        Self {
            lag: calibration.volatility.lag,
            season: calibration.season,
            own_quantiles: calibration.has_own_quantiles,
            series: calibration
                .volatility
                .by_series
                .iter()
                .map(character)
                .collect(),
            errors: calibration.errors.iter().map(errors).collect(),
        }
    }

    pub(super) fn restore(self) -> Calibration {
        let character = |(name, stored): (String, StoredCharacter)| {
            let own = Character {
                typical: stored.typical,
                is_proportional: stored.proportional,
                is_still: stored.still,
                is_never_negative: stored.never_negative,
                ceiling: stored.ceiling,
            };
            (name, own)
        };
        let errors = |stored: StoredErrors| OriginErrors {
            phase: stored.phase,
            scores: stored.scores,
        };
        Calibration {
            volatility: Volatility {
                lag: self.lag,
                by_series: self.series.into_iter().map(character).collect(),
            },
            season: self.season,
            has_own_quantiles: self.own_quantiles,
            errors: self.errors.into_iter().map(errors).collect(),
        }
    }
}

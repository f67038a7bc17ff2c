//! How each column is brought to a network's range, chosen from the training rows.

use serde::{Deserialize, Serialize};

use super::Scaling;
use crate::data::{Panel, Role, wanders};
use crate::statistics::{changes, deviation, mean, mean_absolute_change, spread_sample};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Treatment {
    /// The change from the previous row's anchor (the close), as for all of a table's prices.
    FromAnchor,
    /// The change from the column's own previous row.
    Change,
    /// The logarithm, less its mean over the window.
    Volume,
    /// Less the window's mean, over the window's deviation.
    Window,
    /// Less a fixed centre, over a fixed spread.
    Fixed,
    /// Sine and cosine of a place in a calendar cycle.
    Cycle,
}

impl Treatment {
    pub(super) fn channels(self) -> usize {
        if self == Self::Cycle { 2 } else { 1 }
    }
}

impl Scaling {
    pub(super) fn choose(training: &Panel, season: Option<usize>) -> Self {
        match season {
            Some(_) => Self::Window,
            None if training.columns[0].role.is_price() || mostly_wanders(training, 0) => {
                Self::Relative
            }
            None => Self::Standard,
        }
    }

    pub(super) fn treatment(self, training: &Panel, column: usize) -> Treatment {
        let role = training.columns[column].role;
        let target = training.columns[0].role;
        match (self, role) {
            (_, Role::Calendar) => Treatment::Cycle,
            (Self::DivideBy(_), _) => Treatment::Fixed,
            (Self::Window, _) => Treatment::Window,
            (_, Role::Volume) if column > 0 => Treatment::Volume,
            (Self::Standard, _) => Treatment::Fixed,
            _ if column == 0 || (role.is_price() && target.is_price()) => Treatment::FromAnchor,
            _ if mostly_wanders(training, column) => Treatment::Change,
            _ => Treatment::Fixed,
        }
    }

    pub(super) fn describe(self) -> String {
        match self {
            Self::Relative => "relative scaling".to_owned(),
            Self::Window => "per-window scaling".to_owned(),
            Self::Standard => "standard scaling".to_owned(),
            Self::DivideBy(divisor) => format!("divided by {divisor}"),
        }
    }
}

fn mostly_wanders(training: &Panel, column: usize) -> bool {
    let sample = spread_sample(&training.series, 20).filter(|series| series.len() > 0);
    let votes =
        sample.map(|series| wanders(&series.column(column)[series.first_complete(&[column])..]));
    mean(votes.map(f64::from)) >= 0.5
}

/// One column's constants for one series.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Scale {
    pub centre: f64,
    pub spread: f64,
    /// Values are taken as logarithms down to this floor, and linearly below it, so that a later
    /// zero or negative value stays finite. `None` takes them as they are.
    pub log_floor: Option<f64>,
}

impl Scale {
    pub(super) fn fit(scaling: Scaling, treatment: Treatment, values: &[f64]) -> Self {
        let least = values.iter().copied().fold(f64::INFINITY, f64::min);
        let log_floor = match treatment {
            Treatment::FromAnchor | Treatment::Change => (least > 0.0).then_some(least / 4.0),
            Treatment::Volume => {
                Some(mean(values.iter().copied()) / 10.0).filter(|floor| *floor > 0.0)
            }
            _ => None,
        };
        let mut scale = Self {
            log_floor,
            ..Self::default()
        };
        let warped: Vec<f64> = values.iter().map(|&value| scale.warp(value)).collect();
        (scale.centre, scale.spread) = match (scaling, treatment) {
            (Scaling::DivideBy(divisor), _) => (0.0, divisor),
            (_, Treatment::Fixed) => centre_and_spread(&warped),
            (_, Treatment::Window) => (0.0, mean_absolute_change(&warped, 1).max(0.0)),
            _ => (0.0, root_mean_square(changes(&warped, 1))),
        };
        scale
    }

    pub(super) fn warp(&self, value: f64) -> f64 {
        match self.log_floor {
            Some(floor) if value >= floor => (value / floor).ln(),
            Some(floor) => value / floor - 1.0,
            None => value,
        }
    }

    pub(super) fn unwarp(&self, warped: f64) -> f64 {
        match self.log_floor {
            Some(floor) if warped >= 0.0 => floor * warped.exp(),
            Some(floor) => floor * (warped + 1.0),
            None => warped,
        }
    }
}

/// The mean and the deviation, exact for constant values.
pub(super) fn centre_and_spread(values: &[f64]) -> (f64, f64) {
    let first = values[0];
    if values.iter().all(|&value| value == first) {
        (first, 0.0)
    } else {
        (mean(values.iter().copied()), deviation(values))
    }
}

/// Zero for no values.
pub(super) fn root_mean_square(values: impl Iterator<Item = f64>) -> f64 {
    mean(values.map(|value| value * value)).sqrt().max(0.0)
}

/// One over `spread`, or zero for a column that never moved.
pub(super) fn inverse(spread: f64) -> f64 {
    if spread > 0.0 { spread.recip() } else { 0.0 }
}

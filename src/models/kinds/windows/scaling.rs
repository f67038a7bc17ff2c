//! How each column is brought to a network's range, chosen from the training rows.

use crate::data::{Panel, Role, SERIES_EXAMINED, Seasons, wanders};
use crate::statistics::{Moments, changes, mean, mean_absolute_change, root_mean_square, thin};

/// Logarithms reach down to this share of the least training value, which few later ones pass.
const LEAST_VALUE_SHARE: f64 = 0.25;

/// A volume under a tenth of the mean is a closed or half day, and must not look like a crash.
const LEAST_VOLUME_DIVISOR: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scaling {
    Relative,
    Window,
    Standard,
    DivideBy(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Treatment {
    /// The change from the previous row's anchor (the close), as for all of a table's prices.
    FromAnchor,
    /// The change from the column's own previous row.
    Change,
    /// The logarithm, less its mean over the window.
    Volume,
    /// Less the window's mean, over the window's deviation.
    Window,
    /// Less a fixed centre, over a fixed unit.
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
    pub(super) fn choose(training: &Panel, seasons: Seasons) -> Self {
        match seasons.main {
            Some(_) => Self::Window,
            // The seasons of the year make a series look as if it wandered, but it comes back.
            None if seasons.year.is_some() => Self::Standard,
            None if training.is_price() || mostly_wanders(training, 0) => Self::Relative,
            None => Self::Standard,
        }
    }

    pub(super) fn treatment(self, training: &Panel, column: usize) -> Treatment {
        let role = training.columns[column].role;

        match (self, role) {
            (_, Role::Calendar) => Treatment::Cycle,
            (Self::DivideBy(_), _) => Treatment::Fixed,
            (Self::Window, _) => Treatment::Window,
            (_, Role::Volume) if column > 0 => Treatment::Volume,
            (Self::Standard, _) => Treatment::Fixed,
            _ if column == 0 || (role.is_price() && training.is_price()) => Treatment::FromAnchor,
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
    let sample = thin(&training.series, SERIES_EXAMINED).filter(|series| series.len() > 0);
    let votes =
        sample.map(|series| wanders(&series.column(column)[series.first_complete(&[column])..]));
    mean(votes.map(f64::from)) >= 0.5
}

/// What values are measured from, and in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Frame {
    pub centre: f64,
    pub unit: f64,
}

/// One column's constants for one series.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scale {
    pub frame: Frame,
    /// Values are taken as logarithms down to this floor, and linearly below it, so that a later
    /// zero or negative value stays finite. `None` takes them as they are.
    pub log_floor: Option<f64>,
}

impl Scale {
    pub(super) fn fit(scaling: Scaling, treatment: Treatment, values: &[f64]) -> Self {
        let log_floor = match treatment {
            Treatment::FromAnchor | Treatment::Change => {
                values.iter().copied().fold(f64::INFINITY, f64::min) * LEAST_VALUE_SHARE
            }
            Treatment::Volume => mean(values.iter().copied()) / LEAST_VOLUME_DIVISOR,
            _ => 0.0,
        };
        let mut scale = Self {
            log_floor: (log_floor > 0.0).then_some(log_floor),
            frame: Frame::default(),
        };
        let warped: Vec<f64> = values.iter().map(|&value| scale.warp(value)).collect();
        let from_zero = |unit| Frame { centre: 0.0, unit };
        scale.frame = match (scaling, treatment) {
            (Scaling::DivideBy(divisor), _) => from_zero(divisor),
            (_, Treatment::Fixed) => Frame::standardising(&warped),
            (_, Treatment::Window) => from_zero(mean_absolute_change(&warped, 1).max(0.0)),
            _ => from_zero(root_mean_square(changes(&warped, 1))),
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

impl Frame {
    pub(super) fn standardising(values: &[f64]) -> Self {
        let moments = Moments::of(values);
        Self {
            centre: moments.mean,
            unit: moments.deviation,
        }
    }
}

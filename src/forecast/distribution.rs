//! A forecast is a point and quantiles.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A run of forecasts, in order of origin and step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Forecasts {
    pub points: Vec<f64>,
    /// Rising; empty where there are points alone.
    pub probabilities: Vec<f64>,
    /// `[forecast, probability]`
    pub quantiles: Vec<f64>,
}

/// One forecast of one row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Distribution<'a> {
    pub point: f64,
    pub quantiles: &'a [f64],
}

impl Forecasts {
    pub(crate) fn of_points(points: Vec<f64>) -> Self {
        Self {
            points,
            ..Self::default()
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.points.len()
    }

    pub(crate) fn get(&self, index: usize) -> Distribution<'_> {
        let each = self.probabilities.len();
        Distribution {
            point: self.points[index],
            quantiles: &self.quantiles[index * each..][..each],
        }
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let each = self.probabilities.len();
        Self {
            quantiles: self.quantiles[range.start * each..range.end * each].to_vec(),
            probabilities: self.probabilities.clone(),
            points: self.points[range].to_vec(),
        }
    }

    /// Where only some parts have quantiles, the others' are NaN.
    pub(crate) fn append(&mut self, other: Self) {
        if self.probabilities.is_empty() {
            self.probabilities = other.probabilities;
        }
        let each = self.probabilities.len();
        self.quantiles.resize(self.len() * each, f64::NAN);
        self.points.extend(other.points);
        self.quantiles.extend(other.quantiles);
        self.quantiles.resize(self.len() * each, f64::NAN);
    }
}

impl FromIterator<Self> for Forecasts {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.append(part));
        all
    }
}

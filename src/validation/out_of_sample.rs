//! Forecasts of rows that the forecaster was not fitted to.

use crate::data::Panel;
use crate::forecast::{Forecasts, Origin};

#[derive(Clone, Debug, Default)]
pub(crate) struct OutOfSample {
    /// Grouped by series, oldest first.
    pub origins: Vec<Origin>,
    pub forecasts: Forecasts,
}

impl OutOfSample {
    pub(crate) fn horizon(&self) -> usize {
        self.forecasts
            .len()
            .checked_div(self.origins.len())
            .unwrap_or(0)
    }

    /// The point forecasts from the origin at `index`.
    pub(crate) fn points(&self, index: usize) -> &[f64] {
        &self.forecasts.points[index * self.horizon()..][..self.horizon()]
    }

    /// Forecast less outcome, for each step from the origin at `index` that has an outcome.
    pub(crate) fn errors(&self, panel: &Panel, index: usize) -> impl Iterator<Item = f64> {
        let outcomes = self.origins[index].outcomes(panel);
        self.points(index)
            .iter()
            .zip(outcomes)
            .map(|(point, outcome)| point - outcome)
            .filter(|error| !error.is_nan())
    }

    pub(crate) fn only(&self, keep: impl Fn(Origin) -> bool) -> Self {
        let kept = (0..self.origins.len()).filter(|&index| keep(self.origins[index]));
        let horizon = self.horizon();
        Self {
            origins: kept.clone().map(|index| self.origins[index]).collect(),
            forecasts: kept
                .map(|index| self.forecasts.slice(index * horizon..(index + 1) * horizon))
                .collect(),
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.origins.extend(other.origins);
        self.forecasts.append(other.forecasts);
    }
}

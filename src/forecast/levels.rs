//! The central intervals that are asked for.

use serde::Serialize;

use crate::limits;

/// In percent, rising, each above 0 and below 100.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Levels(Vec<f64>);

impl Default for Levels {
    fn default() -> Self {
        Self(vec![80.0, 95.0])
    }
}

impl Levels {
    /// For points alone.
    pub(crate) const NONE: Self = Self(Vec::new());

    pub(crate) fn new(mut percents: Vec<f64>) -> Option<Self> {
        percents.sort_by(f64::total_cmp);
        percents.dedup();
        let are_valid = percents.iter().all(|&level| level > 0.0 && level < 100.0);
        (are_valid && (1..=limits::LEVELS).contains(&percents.len())).then_some(Self(percents))
    }

    pub(crate) fn percents(&self) -> &[f64] {
        &self.0
    }

    /// The probabilities of all the bounds, rising: the widest interval's are the first and last.
    pub(crate) fn probabilities(&self) -> Vec<f64> {
        let lower = self.0.iter().rev().map(|level| (100.0 - level) / 200.0);
        let upper = self.0.iter().map(|level| (100.0 + level) / 200.0);
        lower.chain(upper).collect()
    }
}

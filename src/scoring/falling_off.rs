//! Whether issued forecasts are less accurate than their model's test was.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Gamma};

use super::comparison::ALPHA;
use crate::statistics::mean;

/// An error's size over the mean size has about a gamma law of this shape, if errors are somewhat
/// heavier-tailed than normal.
const SHAPE: f64 = 1.2;

/// The test's own figure is uncertain, so only errors past this many times it count as worse.
const TOLERATED: f64 = 1.15;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct AgainstTest {
    /// The mean of each error's size over the test's MAE for its series and step.
    pub ratio: f64,
    /// One-sided, for errors that are no larger than is tolerated.
    pub p_value: f64,
    pub has_fallen_off: bool,
}

impl AgainstTest {
    /// `ratios` are worth as much as `independent` ones.
    pub(crate) fn of(ratios: impl Iterator<Item = f64>, independent: f64) -> Option<Self> {
        let ratio = Some(mean(ratios.filter(|ratio| ratio.is_finite())))
            .filter(|ratio| ratio.is_finite())?;
        let shape = SHAPE * independent.max(1.0);
        let p_value = Gamma::new(shape, shape).ok()?.sf(ratio / TOLERATED);
        Some(Self {
            ratio,
            p_value,
            has_fallen_off: p_value < ALPHA / 2.0,
        })
    }
}

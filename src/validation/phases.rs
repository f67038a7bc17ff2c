//! How the size of the errors varies with the phase of the season: power demand is easy to
//! forecast at night, and hard in the afternoon.

use crate::statistics::mean;

/// A size counts for at most this many median ones, so that one shock does not mark its phase.
const LARGEST_SIZE: f64 = 8.0;

/// Older sizes fade once a phase has this many, since the pattern moves with the time of year.
const MEMORY: f64 = 60.0;

/// The variance of a size over its squared mean, for errors somewhat heavier-tailed than normal.
const SIZE_VARIANCE: f64 = 0.8;

/// Even a phase without any error, such as a closed Sunday, keeps this share of the mean size.
const LEAST_FACTOR: f64 = 0.05;

#[derive(Clone)]
pub(super) struct Phases(Vec<Phase>);

#[derive(Clone, Copy, Default)]
struct Phase {
    mean_size: f64,
    weight: f64,
}

impl Phases {
    pub(super) fn new(season: usize) -> Self {
        Self(vec![Phase::default(); season])
    }

    /// `size` is relative to its step's median, and counts as `weight` independent ones.
    pub(super) fn add(&mut self, phase: usize, size: f64, weight: f64) {
        let season = self.0.len();
        let own = &mut self.0[phase % season];
        if size.is_finite() {
            own.weight = (own.weight + weight).min(MEMORY);
            own.mean_size += weight / own.weight * (size.min(LARGEST_SIZE) - own.mean_size);
        }
    }

    /// Each phase's size over the mean, shrunk toward 1 as far as chance explains the differences.
    pub(super) fn factors(&self) -> Vec<f64> {
        let seen = self.0.iter().filter(|phase| phase.weight > 0.0);
        let overall = mean(seen.clone().map(|phase| phase.mean_size));
        let departure = |phase: &Phase| phase.mean_size / overall - 1.0;
        let chance = |phase: &Phase| SIZE_VARIANCE / phase.weight;
        let real = mean(seen.map(|phase| departure(phase).powi(2) - chance(phase)));
        let factor = |phase: &Phase| {
            if real > 0.0 && phase.weight > 0.0 {
                // Chance moves a small size less than a large one.
                let noise = chance(phase) * (1.0 + departure(phase) / 2.0).powi(2);
                (1.0 + departure(phase) * real / (real + noise)).max(LEAST_FACTOR)
            } else {
                1.0
            }
        };
        self.0.iter().map(factor).collect()
    }
}

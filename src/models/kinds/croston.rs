//! Croston's method for intermittent demand, with Syntetos's (2001) correction of its bias.

use serde::{Deserialize, Serialize};

use super::classical::{self, Method, Sample};
use crate::models::contract::Kind;

pub(crate) const KIND: Kind = classical::kind::<Croston>();

/// The customary weight on the newest demand, and on the newest wait.
const ALPHA: f64 = 0.1;

#[derive(Debug, Serialize, Deserialize)]
struct Croston {
    alpha: f64,
}

/// A demand's size, and the rows since the one before.
struct Demand {
    size: f64,
    wait: f64,
}

impl Method for Croston {
    const NAME: &'static str = "croston";

    fn choose(_: Sample) -> Option<Self> {
        Some(Self { alpha: ALPHA })
    }

    fn estimate_again(&self, sample: Sample) -> Option<Self> {
        Self::choose(sample)
    }

    fn season(&self) -> usize {
        1
    }

    fn forecast(&self, history: &[f64], horizon: usize) -> Vec<f64> {
        let stretches = history.split_inclusive(|&value| value != 0.0);
        let demands = stretches.map(|rows| Demand {
            size: rows[rows.len() - 1],
            wait: rows.len() as f64,
        });
        let usual = demands
            .filter(|demand| demand.size != 0.0)
            .reduce(|usual, next| Demand {
                size: usual.size + self.alpha * (next.size - usual.size),
                wait: usual.wait + self.alpha * (next.wait - usual.wait),
            });
        // This form of the correction is exact for a demand on every row.
        let half = self.alpha / 2.0;
        let rate = usual.map_or(0.0, |Demand { size, wait }| {
            (1.0 - half) * size / (wait - half)
        });
        vec![rate; horizon]
    }

    fn describe(&self) -> String {
        "Croston's method: the usual demand over the usual wait for one, as a flat line".to_owned()
    }
}

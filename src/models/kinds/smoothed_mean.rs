//! An exponentially weighted mean of the past: the obvious forecast of a noisy series.

use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;

use super::rule;
use crate::data::{Panel, Series};
use crate::forecast::{Forecasts, Origin, Request};
use crate::models::contract::{Fit, Forecaster, Kind, Spec, Stored, Summary, Task};
use crate::nn::Tensors;
use crate::statistics::{quantile, running_mean};

pub(crate) const KIND: Kind = Kind {
    name: "smoothed-mean",
    is_baseline: true,
    read: |_| Ok(Arc::new(SmoothedSpec)),
    load: |state, _| {
        let weights = serde_json::from_value(state)?;
        Ok(Arc::new(SmoothedMean { weights }))
    },
};

/// The weights on the newest value that are tried.
const WEIGHTS: [f64; 9] = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9];

/// The latest rows that choose among them.
const CHOOSING_ROWS: usize = 2_000;

#[derive(Debug)]
struct SmoothedSpec;

#[derive(Debug)]
struct SmoothedMean {
    /// By series.
    weights: IndexMap<String, f64>,
}

/// The weight with the least squared error at the horizon's first and last step.
fn best_weight(series: &Series, horizon: usize) -> f64 {
    let recent = series.latest(CHOOSING_ROWS);
    let error = |weight: f64| -> f64 {
        let at = |step: usize| {
            running_mean(recent.target(), weight)
                .into_iter()
                .zip(recent.sound().iter().skip(step))
                .map(|(level, outcome)| (level - outcome).powi(2))
        };
        at(1)
            .chain(at(horizon))
            .filter(|error| !error.is_nan())
            .sum()
    };
    let errors = WEIGHTS.map(error);
    WEIGHTS[(0..WEIGHTS.len())
        .min_by(|&a, &b| errors[a].total_cmp(&errors[b]))
        .unwrap_or(0)]
}

impl Spec for SmoothedSpec {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let estimate = |rows: &Panel| SmoothedMean {
            weights: rule::by_series(rows, |series| best_weight(series, task.horizon)),
        };
        rule::estimated(estimate, training, task)
    }
}

impl Forecaster for SmoothedMean {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        self.weights.get(&*panel.series[series].name).map(|_| 0)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let mut points = Vec::new();
        for own in Origin::by_series(request.origins) {
            let series = &request.panel.series[own[0].series];
            let levels = running_mean(series.target(), self.weights[&*series.name]);
            points.extend(
                own.iter()
                    .flat_map(|origin| std::iter::repeat_n(levels[origin.row], request.horizon)),
            );
        }
        Ok(Forecasts::of_points(points))
    }

    fn summary(&self) -> Summary {
        let weight = quantile(self.weights.values().copied().collect(), 0.5);
        let typically = if self.weights.len() > 1 {
            "typically "
        } else {
            ""
        };
        Summary::new(format!(
            "a running mean that {typically}gives the newest value a weight of {weight}"
        ))
    }

    fn store(&self, _: &str, _: &mut Tensors) -> Result<Stored> {
        Stored::new(KIND.name, &self.weights)
    }
}

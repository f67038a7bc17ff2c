//! The ruler that one forecast's error is measured with. The same calibration can then serve a
//! bare point and a kind's own quantiles.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::forecast::Distribution;

/// The standard normal quantile of each probability.
pub(super) fn normal_scores(probabilities: &[f64]) -> Vec<f64> {
    probabilities
        .iter()
        .map(|&probability| Normal::standard().inverse_cdf(probability))
        .collect()
}

/// A rising map between values and scores, on which the centre has the score 0.
pub(super) enum Shape {
    /// A score is a multiple of the series' volatility.
    Plain { point: f64, unit: f64 },
    /// Each of the kind's own quantiles has the score of the normal law's, with straight lines
    /// between them and beyond.
    Own { scores: Vec<f64>, values: Vec<f64> },
}

impl Shape {
    /// `own_scores` are the [`normal_scores`] of the forecast's quantiles.
    pub(super) fn of(forecast: Distribution, own_scores: &[f64], volatility: f64) -> Self {
        let mut values = forecast.quantiles.to_vec();
        values.sort_by(f64::total_cmp);
        let has_width = values.first() < values.last();
        if !has_width || !values.iter().all(|value| value.is_finite()) {
            return Self::Plain {
                point: forecast.point,
                unit: volatility,
            };
        }
        Self::Own {
            scores: own_scores.to_vec(),
            values,
        }
    }

    /// `None` where a series that never moved did.
    pub(super) fn score(&self, actual: f64) -> Option<f32> {
        let score = match self {
            Self::Plain { point, .. } if actual == *point => 0.0,
            Self::Plain { point, unit } => (actual - point) / unit,
            Self::Own { scores, values } if actual == 0.0 && values[0] < 0.0 => {
                at_most(interpolate(values, scores, actual))
            }
            Self::Own { scores, values } => interpolate(values, scores, actual),
        };
        Some(score as f32).filter(|score| score.is_finite())
    }

    pub(super) fn value(&self, score: f64) -> f64 {
        match self {
            Self::Plain { point, unit } => point + score * unit,
            Self::Own { scores, values } => interpolate(scores, values, score),
        }
    }
}

/// A zero stands for all that a forecast puts below zero, so its score is any up to `bound`. The
/// later digits of the bound draw one.
fn at_most(bound: f64) -> f64 {
    if !bound.is_finite() {
        return bound;
    }
    let draw = (bound.abs() * 1e6).fract().clamp(0.001, 0.999);
    Normal::standard()
        .inverse_cdf(draw * Normal::standard().cdf(bound))
        .max(bound.min(-3.0))
}

/// Beyond the ends it goes on at the slope of the whole, which ties cannot make zero.
fn interpolate(from: &[f64], to: &[f64], at: f64) -> f64 {
    let last = from.len() - 1;
    let slope = |low: usize, high: usize| (to[high] - to[low]) / (from[high] - from[low]);
    match from.partition_point(|&knot| knot < at) {
        0 => to[0] + (at - from[0]) * slope(0, last),
        next if next > last => to[last] + (at - from[last]) * slope(0, last),
        next => to[next] + (at - from[next]) * slope(next - 1, next),
    }
}

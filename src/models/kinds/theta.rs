//! The theta method: simple smoothing plus half of the long-run slope, without the season
//! (Assimakopoulos and Nikolopoulos, 2000, in the form of Hyndman and Billah, 2003).

use serde::{Deserialize, Serialize};

use super::classical::{self, Decomposition, Effect, Method, Sample, between, least_squares};
use crate::models::contract::Kind;
use crate::statistics::{autocorrelation, mean};

pub(crate) const KIND: Kind = classical::kind::<Theta>();

/// Standard errors by which the season's autocorrelation must differ from zero, as in the M3 competition.
const SEASON_EVIDENCE: f64 = 1.645;

/// Below this weight the slope's correction would reach too far back.
const LEAST_ALPHA: f64 = 0.1;

#[derive(Debug, Serialize, Deserialize)]
struct Theta {
    season: usize,
    alpha: f64,
}

/// A series without its season.
struct Adjusted {
    values: Vec<f64>,
    indices: Vec<f64>,
    effect: Effect,
}

impl Adjusted {
    fn of(values: &[f64], season: usize) -> Self {
        if season == 1 {
            return Self {
                values: values.to_vec(),
                indices: vec![0.0],
                effect: Effect::Adds,
            };
        }
        let effect = Effect::Multiplies.within(values);
        let indices = Decomposition::of(values, season, effect).indices;
        let adjusted = values
            .iter()
            .zip(indices.iter().cycle())
            .map(|(&value, &index)| effect.remove(value, index));
        Self {
            values: adjusted.collect(),
            indices,
            effect,
        }
    }

    /// Half of the least-squares line's.
    fn drift(&self) -> f64 {
        let rows = self.values.len() as f64;
        let products = self
            .values
            .iter()
            .enumerate()
            .map(|(row, value)| (row as f64 - (rows - 1.0) / 2.0) * (value - self.values[0]));
        6.0 * mean(products) / (rows * rows - 1.0)
    }

    /// Returns the last level, and tells `on_error` each one-step error.
    fn smooth(&self, alpha: f64, drift: f64, mut on_error: impl FnMut(f64)) -> f64 {
        self.values[1..]
            .iter()
            .fold(self.values[0], |level, value| {
                let error = value - level - drift;
                on_error(error);
                level + drift + alpha * error
            })
    }
}

impl Theta {
    fn estimate(sample: Sample, season: usize) -> Option<Self> {
        let adjusted =
            (sample.values.len() >= 2 * season).then(|| Adjusted::of(sample.values, season))?;
        let drift = adjusted.drift();
        let errors_at = |free: &[f64]| {
            let mut errors = Vec::with_capacity(adjusted.values.len());
            adjusted.smooth(between(LEAST_ALPHA, 1.0, free[0]), drift, |error| {
                errors.push(error)
            });
            sample.counted(errors)
        };
        Some(Self {
            season,
            alpha: between(
                LEAST_ALPHA,
                1.0,
                least_squares(vec![0.0], errors_at)?.parameters[0],
            ),
        })
    }
}

/// By Bartlett's standard error.
fn is_seasonal(values: &[f64], season: usize) -> bool {
    let correlation = autocorrelation(values);
    let shorter: f64 = (1..season).map(|lag| correlation(lag).powi(2)).sum();
    correlation(season).abs()
        > SEASON_EVIDENCE * ((1.0 + 2.0 * shorter) / values.len() as f64).sqrt()
}

impl Method for Theta {
    const NAME: &'static str = "theta";

    fn choose(sample: Sample) -> Option<Self> {
        Self::estimate(
            sample,
            if is_seasonal(sample.values, sample.season) {
                sample.season
            } else {
                1
            },
        )
    }

    fn estimate_again(&self, sample: Sample) -> Option<Self> {
        Self::estimate(sample, self.season)
    }

    fn season(&self) -> usize {
        self.season
    }

    fn forecast(&self, history: &[f64], horizon: usize) -> Vec<f64> {
        let adjusted = Adjusted::of(history, self.season);
        let drift = adjusted.drift();
        let level = adjusted.smooth(self.alpha, drift, |_| {});
        let at = |step: usize| {
            adjusted.effect.apply(
                level + drift * (step + 1) as f64,
                adjusted.indices[(history.len() + step) % self.season],
            )
        };
        (0..horizon).map(at).collect()
    }

    fn describe(&self) -> String {
        let season = if self.season > 1 {
            format!("a season of {}", self.season)
        } else {
            "no season".to_owned()
        };
        format!(
            "the theta method with {season}, and a weight of {:.2} on the newest value",
            self.alpha
        )
    }
}

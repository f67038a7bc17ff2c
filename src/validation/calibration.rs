//! Conformal intervals: quantiles of past errors, each taken relative to the volatility of its time.

use std::collections::VecDeque;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::OutOfSample;
use crate::data::{Panel, Seasons, Series};
use crate::forecast::Forecasts;
use crate::statistics::{changes, mean, mean_absolute_change, thin};

/// In percent.
pub(crate) const LEVELS: [usize; 2] = [80, 95];

/// The latest errors that a step's intervals rest on.
pub(crate) const POOL: usize = 500;

/// RiskMetrics' daily decay, over enough rows to hold 97% of its weight.
const DECAY: f64 = 0.94;
const RECENT_ROWS: usize = 60;

/// Half the width of the interval at each level; `None` while there are too few errors.
pub(crate) type Radii = [Option<f64>; LEVELS.len()];

/// The usual size of the target's recent changes, over a season if it has one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Volatility {
    lag: usize,
    /// The weight of recent changes; the rest is on the typical change.
    adaptivity: f64,
    /// Each series' mean absolute change over its latest training rows.
    typical: IndexMap<String, f64>,
}

impl Volatility {
    pub(crate) fn fit(training: &Panel, seasons: Seasons) -> Self {
        let lag = seasons.found.unwrap_or(1);
        let typical = training.series.iter().map(|series| {
            let recent = &series.target()[series.len().saturating_sub(POOL + lag)..];
            (
                series.name.to_string(),
                mean_absolute_change(recent, lag).max(0.0),
            )
        });
        // A series that mostly stands still has no volatility to follow: each move would look like a storm.
        let still = mean(
            training
                .series
                .iter()
                .flat_map(|series| changes(series.target(), lag))
                .map(|change| f64::from(change == 0.0)),
        );
        Self {
            lag,
            adaptivity: if still > 0.5 { 0.0 } else { 0.8 },
            typical: typical.collect(),
        }
    }

    /// The typical change stands in for any recent rows that are missing.
    pub(crate) fn at(&self, series: &Series, row: usize) -> f64 {
        let known = &series.target()[..=row];
        let mut recent = 0.0;
        let mut weight = 1.0;
        for (later, earlier) in known
            .iter()
            .rev()
            .zip(known.iter().rev().skip(self.lag))
            .take(RECENT_ROWS)
        {
            recent += weight * (1.0 - DECAY) * (later - earlier).abs();
            weight *= DECAY;
        }
        let typical = self.typical.get(&*series.name).copied().unwrap_or(recent);
        self.adaptivity * (recent + weight * typical) + (1.0 - self.adaptivity) * typical
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    volatility: Volatility,
    /// Relative errors by step, oldest first.
    scores: Vec<Vec<f32>>,
}

/// An error relative to the volatility; `None` where a series that never moved did.
fn score(error: f64, volatility: f64) -> Option<f32> {
    Some(if error == 0.0 {
        0.0
    } else {
        (error.abs() / volatility) as f32
    })
    .filter(|score| score.is_finite())
}

impl Calibration {
    pub(crate) fn fit(
        training: &Panel,
        held_out: &OutOfSample,
        horizon: usize,
        seasons: Seasons,
    ) -> Self {
        let volatility = Volatility::fit(training, seasons);
        let mut scores = vec![Vec::new(); horizon];
        for &index in thin(&Vec::from_iter(0..held_out.origins.len()), POOL) {
            let origin = held_out.origins[index];
            let forecasts = held_out.points(index);
            let series = &training.series[origin.series];
            let unit = volatility.at(series, origin.row);
            let outcomes = &series.target()[origin.row + 1..];
            for ((scores, forecast), outcome) in scores.iter_mut().zip(forecasts).zip(outcomes) {
                scores.extend(score(forecast - outcome, unit));
            }
        }
        Self { volatility, scores }
    }

    pub(crate) fn apply(&self, series: &Series, first: usize, points: Vec<f64>) -> Forecasts {
        let radii = self.radii(series, first, &points);
        let bounds = |(point, radii): (&f64, Radii)| {
            let [narrow, wide] = radii.map(|radius| radius.unwrap_or(f64::NAN));
            [point - wide, point - narrow, point + narrow, point + wide]
        };
        Forecasts {
            quantiles: points.iter().zip(radii).flat_map(bounds).collect(),
            probabilities: crate::forecast::Levels::default().probabilities(),
            points,
        }
    }

    pub(crate) fn mean_score(&self) -> f64 {
        mean(self.scores.iter().flatten().copied().map(f64::from))
    }

    /// Radii `[origin, step]` for `forecasts` made from consecutive rows, starting at `first`.
    /// Each origin's rest on the stored errors and on those whose outcome it already knows.
    pub(crate) fn radii(&self, series: &Series, first: usize, forecasts: &[f64]) -> Vec<Radii> {
        let horizon = self.scores.len();
        let units: Vec<f64> = (0..forecasts.len() / horizon)
            .map(|index| self.volatility.at(series, first + index))
            .collect();
        let mut radii = vec![Radii::default(); forecasts.len()];
        for (step, stored) in self.scores.iter().enumerate() {
            let mut pool = Pool::new(stored);
            for (index, unit) in units.iter().enumerate() {
                if let Some(made) = index.checked_sub(step + 1)
                    && let Some(score) = score(
                        forecasts[made * horizon + step] - series.target()[first + index],
                        units[made],
                    )
                {
                    pool.push(score);
                }
                radii[index * horizon + step] =
                    LEVELS.map(|level| pool.quantile(level).map(|score| f64::from(score) * unit));
            }
        }
        radii
    }
}

/// The latest [`POOL`] scores, by age and by size.
struct Pool {
    by_age: VecDeque<f32>,
    sorted: Vec<f32>,
}

impl Pool {
    fn new(scores: &[f32]) -> Self {
        let mut sorted = scores.to_vec();
        sorted.sort_unstable_by(f32::total_cmp);
        Self {
            by_age: scores.iter().copied().collect(),
            sorted,
        }
    }

    fn push(&mut self, score: f32) {
        if self.by_age.len() >= POOL
            && let Some(oldest) = self.by_age.pop_front()
        {
            self.sorted
                .remove(self.sorted.partition_point(|&other| other < oldest));
        }
        self.by_age.push_back(score);
        self.sorted
            .insert(self.sorted.partition_point(|&other| other < score), score);
    }

    /// The conformal quantile, which needs 4 scores at 80% and 19 at 95%.
    fn quantile(&self, level: usize) -> Option<f32> {
        self.sorted
            .get(((self.sorted.len() + 1) * level).div_ceil(100) - 1)
            .copied()
    }
}

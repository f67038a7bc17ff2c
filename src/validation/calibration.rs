//! What a model keeps to size its intervals: its held-out errors, each relative to the volatility
//! of its time.

use std::f64::consts::GOLDEN_RATIO;

use super::shape::{Shape, normal_scores};
use super::{OutOfSample, Volatility};
use crate::data::{Panel, Seasons};
use crate::forecast::{Distribution, Origin};
use crate::sorting;
use crate::statistics::quantile;

/// The origins whose errors are kept: a dozen fall beyond each bound of a 95% interval.
pub(crate) const STORED_ORIGINS: usize = 500;

/// Enough for an 80% interval of their own.
const IN_PHASE_ORIGINS: usize = 100;

/// Fewer errors of one phase say less than those of all phases together.
const LEAST_IN_PHASE: usize = 30;

/// Neighbouring origins share their outcomes, so the kept ones are spread up to this far apart.
const WIDEST_GAP: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Calibration {
    pub volatility: Volatility,
    /// The season whose phases the errors know; 1 for none.
    pub season: usize,
    /// Whether the scores were taken on the kind's own quantiles.
    pub has_own_quantiles: bool,
    /// Oldest first.
    pub errors: Vec<OriginErrors>,
}

#[derive(Clone, Debug)]
pub(crate) struct OriginErrors {
    pub phase: usize,
    /// By step, and positive where the outcome lay above the forecast. `None` without an outcome.
    pub scores: Vec<Option<f32>>,
}

/// The origins, out of those held out, that are worth forecasting for a calibration: a spread of
/// recent ones, and those a whole number of seasons before the last training row, which are the
/// ones like a job that runs once a season.
pub(crate) fn sample_origins(
    held_out: &[Origin],
    training: &Panel,
    horizon: usize,
    seasons: Seasons,
) -> Vec<Origin> {
    let reach = STORED_ORIGINS * horizon.min(WIDEST_GAP);
    let mut sample = spread_of_latest(held_out, reach, STORED_ORIGINS);
    if let Some(season) = seasons.main.filter(|_| horizon > 1) {
        let is_in_phase = |origin: &Origin| {
            (training.series[origin.series].len() - 1 - origin.row).is_multiple_of(season)
        };
        let in_phase: Vec<Origin> = held_out.iter().copied().filter(is_in_phase).collect();
        sample.extend(spread_of_latest(
            &in_phase,
            IN_PHASE_ORIGINS,
            IN_PHASE_ORIGINS,
        ));
        sorting::by(&mut sample, Ord::cmp);
        sample.dedup();
    }
    sample
}

/// At most `most` out of each series' latest `reach`.
pub(crate) fn spread_of_latest(origins: &[Origin], reach: usize, most: usize) -> Vec<Origin> {
    let recent = Origin::by_series(origins).flat_map(|own| &own[own.len().saturating_sub(reach)..]);
    let mut drawn = unaligned_sample(recent.clone().count(), most).peekable();
    let kept = recent
        .enumerate()
        .filter(|(index, _)| drawn.next_if_eq(index).is_some());
    kept.map(|(_, &origin)| origin).collect()
}

/// Up to `most` indices, one from each equal stretch of `0..len`. An even stride could
/// hit the same phase of a season, or the same step of every series, each time.
fn unaligned_sample(len: usize, most: usize) -> impl Iterator<Item = usize> {
    let kept = len.min(most);
    (0..kept).map(move |index| {
        let start = index * len / kept;
        let width = (index + 1) * len / kept - start;
        start + ((index as f64 * GOLDEN_RATIO).fract() * width as f64) as usize
    })
}

impl Calibration {
    pub(crate) fn fit(training: &Panel, held_out: &OutOfSample, seasons: Seasons) -> Self {
        let volatility = Volatility::fit(training, seasons);
        let season = volatility.lag;
        let own_scores = normal_scores(&held_out.forecasts.probabilities);
        let horizon = held_out.horizon();
        let errors_at = |index: usize| {
            let origin = held_out.origins[index];
            let series = &training.series[origin.series];
            let unit = volatility.at(series, origin.row);
            let limits = volatility.character(series, origin.row).limits();
            let score = |step: usize| {
                let forecast = held_out.forecasts.get(index * horizon + step);
                let limited = Distribution {
                    point: limits.hold(forecast.point),
                    ..forecast
                };
                Shape::of(limited, &own_scores, unit)
                    .score(*series.actuals().get(origin.row + 1 + step)?)
            };
            OriginErrors {
                phase: training.calendar.phase(series.times()[origin.row], season),
                scores: (0..horizon).map(score).collect(),
            }
        };
        let errors = unaligned_sample(held_out.origins.len(), STORED_ORIGINS + IN_PHASE_ORIGINS)
            .map(errors_at)
            .collect();
        Self {
            has_own_quantiles: !own_scores.is_empty(),
            errors,
            season,
            volatility,
        }
    }

    /// The errors from origins at one phase of the season alone, if there are enough of them.
    pub(crate) fn at_phase(&self, phase: usize) -> Option<Self> {
        let errors: Vec<_> = self
            .errors
            .iter()
            .filter(|errors| errors.phase == phase)
            .cloned()
            .collect();
        (errors.len() >= LEAST_IN_PHASE).then(|| Self {
            errors,
            volatility: self.volatility.clone(),
            ..*self
        })
    }

    /// NaN without scores.
    pub(crate) fn median_size(&self) -> f64 {
        let scores = self
            .errors
            .iter()
            .flat_map(|errors| errors.scores.iter().flatten());
        quantile(scores.map(|score| f64::from(score.abs())).collect(), 0.5)
    }

    /// Stretches the scores so that their median size is at least `size`.
    pub(crate) fn widen_to(&mut self, size: f64) {
        let factor = (size / self.median_size()) as f32;
        if factor > 1.0 && factor.is_finite() {
            let scores = self
                .errors
                .iter_mut()
                .flat_map(|errors| errors.scores.iter_mut().flatten());
            scores.for_each(|score| *score *= factor);
        }
    }
}

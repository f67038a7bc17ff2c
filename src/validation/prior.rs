//! What the stored errors say of each step and each phase, before any later outcome is known.

use super::Calibration;
use super::phases::Phases;
use super::pool::{Guess, Pool, Tail};
use crate::forecast::Levels;
use crate::statistics::{mean, quantile};

/// A step with fewer scores than this borrows its neighbours'.
const ENOUGH_SCORES: usize = 30;

/// Before any error is seen, a point is taken to miss as the last value would on a random walk:
/// by a median of this many mean changes, times the square root of the step.
const WALK_SIZE: f64 = 0.85;
const WALK_GROWTH: f64 = 0.5;

/// The median size of a standard normal score, which is what a kind's own quantiles claim.
const OWN_SIZE: f64 = 0.6745;

/// How many errors a kind's own quantiles are worth; the guess for a bare point is worth one.
const OWN_WEIGHT: f64 = 40.0;

/// The origins' worth of errors at which their own growth with the step counts as much as the guess.
const GROWTH_WEIGHT: f64 = 4.0;

/// A score, and the phase of the season at its outcome.
struct Scored {
    phase: usize,
    score: f32,
}

/// What every series starts from.
pub(crate) struct Prior<'a> {
    pub(super) calibration: &'a Calibration,
    pub(super) tails: Vec<Tail>,
    /// By step.
    pub(super) pools: Vec<Pool>,
    pub(super) guesses: Vec<Guess>,
    pub(super) median_sizes: Vec<f64>,
    pub(super) phases: Phases,
    /// Rows between the origins to come.
    pub(super) stride: usize,
}

impl<'a> Prior<'a> {
    pub(crate) fn new(
        calibration: &'a Calibration,
        horizon: usize,
        stride: usize,
        levels: &Levels,
    ) -> Self {
        let guess = |step: usize| match calibration.has_own_quantiles {
            true => Guess {
                size: OWN_SIZE,
                weight: OWN_WEIGHT,
            },
            false => Guess {
                size: walk_size(step),
                weight: 1.0,
            },
        };
        let guesses: Vec<Guess> = (0..horizon).map(guess).collect();
        let median_sizes = median_sizes(calibration, &guesses);
        let mut phases = Phases::new(calibration.season);
        for (step, size) in median_sizes.iter().enumerate() {
            for Scored { phase, score } in scores_at(calibration, step) {
                phases.add(phase, f64::from(score.abs()) / size, phase_weight(horizon));
            }
        }
        let factors = phases.factors();
        let level = |step: usize| -> Vec<f32> {
            scores_at(calibration, step)
                .map(|Scored { phase, score }| score / factors[phase] as f32)
                .collect()
        };
        let by_step: Vec<Vec<f32>> = (0..horizon).map(level).collect();
        Self {
            tails: levels.probabilities().into_iter().map(Tail::new).collect(),
            pools: (0..horizon)
                .map(|step| Pool::new(&with_borrowed(&by_step, &median_sizes, step)))
                .collect(),
            calibration,
            guesses,
            median_sizes,
            phases,
            stride,
        }
    }
}

/// `step` counts from 0.
pub(super) fn walk_size(step: usize) -> f64 {
    WALK_SIZE * ((step + 1) as f64).powf(WALK_GROWTH)
}

/// One step's stored scores, each with the phase of the row that was forecast.
fn scores_at(calibration: &Calibration, step: usize) -> impl Iterator<Item = Scored> {
    calibration.errors.iter().filter_map(move |errors| {
        let phase = (errors.phase + step + 1) % calibration.season;
        Some(Scored {
            phase,
            score: (*errors.scores.get(step)?)?,
        })
    })
}

/// The errors of several steps on one row are much alike.
pub(super) fn phase_weight(horizon: usize) -> f64 {
    (horizon as f64).sqrt().recip()
}

/// Each step's median size. Where a step has few scores, it is read off a power law through all.
fn median_sizes(calibration: &Calibration, guesses: &[Guess]) -> Vec<f64> {
    let sizes = |step| -> Vec<f64> {
        scores_at(calibration, step)
            .map(|own| f64::from(own.score.abs()))
            .collect()
    };
    let by_step: Vec<Vec<f64>> = (0..guesses.len()).map(sizes).collect();
    // How each step's scores depart from the guess, on logarithmic axes.
    let mut log_steps = Vec::new();
    let mut departures = Vec::new();
    for (step, sizes) in by_step.iter().enumerate() {
        for size in sizes.iter().filter(|&&size| size > 0.0) {
            log_steps.push(((step + 1) as f64).ln());
            departures.push((size / guesses[step].size).ln());
        }
    }
    let centre = mean(log_steps.iter().copied());
    let products = log_steps
        .iter()
        .zip(&departures)
        .map(|(step, departure)| (step - centre) * departure);
    let slope = mean(products) / mean(log_steps.iter().map(|step| (step - centre).powi(2)));
    let origins = departures.len() as f64 / guesses.len() as f64;
    let slope = if slope.is_finite() {
        slope * origins / (origins + GROWTH_WEIGHT)
    } else {
        0.0
    };
    let slope = slope.clamp(-WALK_GROWTH, WALK_GROWTH);
    let rest = log_steps
        .iter()
        .zip(&departures)
        .map(|(step, departure)| departure - slope * step);
    let factor = if departures.is_empty() {
        1.0
    } else {
        quantile(rest.collect(), 0.5).exp()
    };

    let size = |(step, sizes): (usize, Vec<f64>)| {
        let observed = (sizes.len() >= ENOUGH_SCORES).then(|| quantile(sizes, 0.5));
        let fitted = guesses[step].size * factor * ((step + 1) as f64).powf(slope);
        observed.filter(|&size| size > 0.0).unwrap_or(fitted)
    };
    by_step.into_iter().enumerate().map(size).collect()
}

/// A step's scores, after enough of its nearest neighbours', brought to its own size.
fn with_borrowed(by_step: &[Vec<f32>], median_sizes: &[f64], step: usize) -> Vec<f32> {
    let mut scores = by_step[step].clone();
    let neighbours =
        (1..by_step.len()).flat_map(|distance| [step.wrapping_sub(distance), step + distance]);
    for other in neighbours.filter(|&other| other < by_step.len()) {
        if scores.len() >= ENOUGH_SCORES {
            break;
        }
        let factor = (median_sizes[step] / median_sizes[other]) as f32;
        scores.splice(0..0, by_step[other].iter().map(|score| score * factor));
    }
    scores
}

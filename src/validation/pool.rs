//! The latest scores of one step, and their quantiles.

use std::collections::VecDeque;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// Enough for 25 scores beyond a 95% interval's bound, and few enough to forget in a few years.
const CAPACITY: usize = 1_000;

/// With this many independent scores beyond a quantile, the scores alone decide it. With fewer it
/// stays near the fitted tail's, since one shock would otherwise be the quantile.
const SURE_EXCEEDANCES: f64 = 10.0;

/// A kind's own quantile is worth as much as this many scores beyond it. Held-out scores all come
/// from one stretch, whose luck they share.
const CLAIMED_EXCEEDANCES: f64 = 40.0;

/// Forecast errors have about the tails of Student's t with the most of these degrees of freedom,
/// and a scale taken from few of them makes the tails heavier still.
const LEAST_FREEDOM: usize = 3;
const MOST_FREEDOM: usize = 7;

/// A median is a third as efficient as a standard deviation.
const SCORES_A_FREEDOM: f64 = 3.0;

/// An interval of at least 50% always holds its point.
const HOLDS_POINT: f64 = 0.25;

#[derive(Clone)]
pub(super) struct Pool {
    by_age: VecDeque<f32>,
    sorted: Vec<f32>,
    sorted_sizes: Vec<f32>,
}

/// One probability, and the fitted tail's quantile there.
pub(super) struct Tail {
    pub probability: f64,
    /// In median sizes, by degrees of freedom from the least.
    fitted: Vec<f64>,
    /// The normal law's quantile.
    normal: f64,
}

/// The median size of a score that is expected before any is seen.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub size: f64,
    /// In scores.
    pub weight: f64,
}

impl Tail {
    pub(super) fn new(probability: f64) -> Self {
        let laws = (LEAST_FREEDOM..=MOST_FREEDOM)
            .flat_map(|freedom| StudentsT::new(0.0, 1.0, freedom as f64));
        let fitted = laws.map(|law| law.inverse_cdf(probability) / law.inverse_cdf(0.75));
        Self {
            probability,
            fitted: fitted.collect(),
            normal: Normal::standard().inverse_cdf(probability),
        }
    }

    /// The chance of an outcome beyond the bound.
    pub(super) fn chance(&self) -> f64 {
        self.probability.min(1.0 - self.probability)
    }

    /// 1 for an upper bound, and -1 for a lower.
    pub(super) fn side(&self) -> f64 {
        (self.probability - 0.5).signum()
    }

    /// A bound's distance from its point, or zero if it would leave the point out of a wide interval.
    pub(super) fn holding_zero(&self, offset: f64) -> f64 {
        if self.chance() <= HOLDS_POINT && offset * self.side() < 0.0 {
            0.0
        } else {
            offset
        }
    }

    /// The fitted quantile for scores of this median `size`, of which `scores` were seen.
    pub(super) fn fitted(&self, size: f64, scores: f64) -> f64 {
        let freedom = ((scores / SCORES_A_FREEDOM) as usize).clamp(LEAST_FREEDOM, MOST_FREEDOM);
        size * (1.0 + scores.recip()) * self.fitted[freedom - LEAST_FREEDOM]
    }
}

impl Pool {
    /// From the oldest.
    pub(super) fn new(scores: &[f32]) -> Self {
        let scores = &scores[scores.len().saturating_sub(CAPACITY)..];
        let sorted = |mut scores: Vec<f32>| {
            scores.sort_unstable_by(f32::total_cmp);
            scores
        };
        Self {
            by_age: scores.iter().copied().collect(),
            sorted: sorted(scores.to_vec()),
            sorted_sizes: sorted(scores.iter().map(|score| score.abs()).collect()),
        }
    }

    pub(super) fn push(&mut self, score: f32) {
        let oldest = (self.by_age.len() >= CAPACITY)
            .then(|| self.by_age.pop_front())
            .flatten();
        self.by_age.push_back(score);
        exchange(&mut self.sorted, oldest, score);
        exchange(&mut self.sorted_sizes, oldest.map(f32::abs), score.abs());
    }

    pub(super) fn len(&self) -> usize {
        self.sorted.len()
    }

    /// Whether most scores are exactly zero, which no fitted tail describes.
    pub(super) fn is_mostly_zero(&self) -> bool {
        order_statistic(&self.sorted_sizes, 0.5) == Some(0.0)
    }

    pub(super) fn observed(&self, tail: &Tail) -> Option<f64> {
        order_statistic(&self.sorted, tail.probability)
    }

    /// Of scores on a kind's own quantiles, which claim to be normal. The claim is corrected as far
    /// as the scores outweigh it: first in its width, and with many scores in each bound.
    pub(super) fn corrected_quantile(&self, tail: &Tail, claim: Guess, overlap: f64) -> f64 {
        let scores = self.sorted.len() as f64 / overlap;
        let own_size = order_statistic(&self.sorted_sizes, 0.5).unwrap_or(0.0);
        let widening = (scores * own_size / claim.size + claim.weight) / (scores + claim.weight);
        let fitted = widening * tail.normal;
        let exceedances = scores * tail.chance();
        let sureness = exceedances / (exceedances + CLAIMED_EXCEEDANCES);
        fitted + sureness * (self.observed(tail).unwrap_or(fitted) - fitted)
    }

    /// `overlap` neighbouring scores are worth one independent one.
    pub(super) fn quantile(&self, tail: &Tail, guess: Guess, overlap: f64) -> f64 {
        let scores = self.sorted.len() as f64 / overlap;
        let sureness = scores * tail.chance() / SURE_EXCEEDANCES;
        let observed = self.observed(tail);
        if let Some(observed) = observed.filter(|_| sureness >= 1.0) {
            return observed;
        }
        let own_size = order_statistic(&self.sorted_sizes, 0.5).unwrap_or(0.0);
        let weight = scores + guess.weight;
        let fitted = tail.fitted(
            (scores * own_size + guess.weight * guess.size) / weight,
            weight,
        );
        let inner = fitted * (1.0 - sureness);
        let outer = fitted / (1.0 - sureness);
        observed.map_or(fitted, |observed| {
            observed.max(inner.min(outer)).min(inner.max(outer))
        })
    }
}

fn exchange(sorted: &mut Vec<f32>, old: Option<f32>, new: f32) {
    if let Some(old) = old {
        sorted.remove(sorted.partition_point(|&other| other < old));
    }
    sorted.insert(sorted.partition_point(|&other| other < new), new);
}

/// The value below which a further one falls with this probability.
fn order_statistic(sorted: &[f32], probability: f64) -> Option<f64> {
    let last = sorted.len().checked_sub(1)?;
    let place = (probability * (sorted.len() + 1) as f64 - 1.0).clamp(0.0, last as f64);
    let below = f64::from(sorted[place as usize]);
    let above = f64::from(sorted[place.ceil() as usize]);
    Some(below + place.fract() * (above - below))
}

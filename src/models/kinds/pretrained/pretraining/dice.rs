//! The random draws that made-up series are built from.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, Gamma, Poisson, StandardNormal};

use crate::statistics::{deviation, inverse};

/// Steps that an autoregression takes before its first row, to forget its start.
const BURN_IN: usize = 30;

pub(super) struct Dice {
    pub rng: Xoshiro256PlusPlus,
}

impl Dice {
    /// Each example has a stream of its own, so the order in which they are made changes nothing.
    pub(super) fn new(seed: u64, example: u64) -> Self {
        Self {
            rng: Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(40) ^ example),
        }
    }

    pub(super) fn chance(&mut self, probability: f64) -> bool {
        self.rng.random::<f64>() < probability
    }

    pub(super) fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.rng.random::<f64>()
    }

    pub(super) fn log_uniform(&mut self, low: f64, high: f64) -> f64 {
        self.uniform(low.ln(), high.ln()).exp()
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }

    pub(super) fn normal(&mut self) -> f64 {
        self.rng.sample(StandardNormal)
    }

    /// With unit variance. A `heaviness` of 0 is the normal law, and one of 1 is Laplace's.
    pub(super) fn shock(&mut self, heaviness: f64) -> f64 {
        let variance = 1.0 - heaviness + heaviness * self.rng.sample::<f64, _>(Exp1);
        variance.sqrt() * self.normal()
    }

    /// A negative binomial count. The lower the `evenness`, the lumpier.
    pub(super) fn count(&mut self, mean: f64, evenness: f64) -> f64 {
        let rate = Gamma::new(evenness, mean / evenness).map_or(0.0, |law| self.rng.sample(law));
        Poisson::new(rate).map_or(0.0, |law| self.rng.sample(law))
    }

    /// With unit deviation and two real roots, so it is smooth when both are large.
    pub(super) fn autoregression(&mut self, rows: usize, first: f64, second: f64) -> Vec<f64> {
        let mut inner = self.normal() / (1.0 - first * first).sqrt();
        let mut outer = inner / (1.0 - second);
        let values = (0..BURN_IN + rows).map(|_| {
            inner = first * inner + self.normal();
            outer = second * outer + inner;
            outer
        });
        let variance = (1.0 + first * second)
            / ((1.0 - first * second) * (1.0 - first * first) * (1.0 - second * second));
        values
            .skip(BURN_IN)
            .map(|value| value / variance.sqrt())
            .collect()
    }
}

pub(super) fn with_unit_deviation(values: Vec<f64>) -> Vec<f64> {
    let factor = inverse(deviation(&values));
    values.into_iter().map(|value| value * factor).collect()
}

pub(super) fn add(values: &mut [f64], more: &[f64], size: f64) {
    values
        .iter_mut()
        .zip(more)
        .for_each(|(value, more)| *value += size * more);
}

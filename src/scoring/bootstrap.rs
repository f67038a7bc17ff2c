//! A block bootstrap of the models' mean losses, and the Model Confidence Set built on it.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::statistics::mean;

const RESAMPLES: u64 = 1_000;

pub(super) struct Bootstrap {
    /// By model.
    pub means: Vec<f64>,
    /// `[resample][model]`. All models share each resample's origins.
    pub resampled: Vec<Vec<f64>>,
}

impl Bootstrap {
    /// Circular blocks of ∛n origins, and at least two horizons, keep neighbours' dependence.
    pub(super) fn new(losses: &[Vec<f64>], horizon: usize) -> Self {
        let n = losses[0].len();
        let block = ((n as f64).cbrt().ceil() as usize)
            .max(2 * horizon)
            .min(n.div_ceil(2));
        // Sums up to each origin over two laps, so that any block is one subtraction.
        let mut sums = vec![0.0; losses.len()];
        for origin in 0..n + block {
            let before = sums.len() - losses.len();
            for (model, losses) in losses.iter().enumerate() {
                sums.push(sums[before + model] + losses[origin % n]);
            }
        }
        let resample = |seed| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let mut means = vec![0.0; losses.len()];
            for taken in (0..n).step_by(block) {
                let start = rng.random_range(0..n);
                let from = &sums[start * means.len()..];
                let to = &sums[(start + block.min(n - taken)) * means.len()..];
                means
                    .iter_mut()
                    .zip(from.iter().zip(to))
                    .for_each(|(mean, (from, to))| *mean += (to - from) / n as f64);
            }
            means
        };
        Self {
            means: losses.iter().map(|own| mean(own.iter().copied())).collect(),
            resampled: (0..RESAMPLES).into_par_iter().map(resample).collect(),
        }
    }

    /// Each model's p-value in the Model Confidence Set of Hansen, Lunde and Nason (2011), by their
    /// max statistic. The set at level α holds the models whose p-value is at least α.
    pub(super) fn confidence_set(&self) -> Vec<f64> {
        let mut p_values = vec![1.0; self.means.len()];
        let mut left = Vec::from_iter(0..self.means.len());
        let mut highest = 0.0f64;
        while left.len() > 1 {
            let relative = |losses: &[f64]| -> Vec<f64> {
                let centre = mean(left.iter().map(|&model| losses[model]));
                left.iter().map(|&model| losses[model] - centre).collect()
            };
            let excess = relative(&self.means);
            let noise = |losses: &Vec<f64>| {
                relative(losses)
                    .iter()
                    .zip(&excess)
                    .map(|(drawn, excess)| drawn - excess)
                    .collect()
            };
            let noise: Vec<Vec<f64>> = self.resampled.iter().map(noise).collect();
            let rounding = 1e-9 * self.means[left[0]] + f64::MIN_POSITIVE;
            if excess.iter().all(|excess| excess.abs() <= rounding) {
                break;
            }
            let errors: Vec<f64> = (0..left.len())
                .map(|at| {
                    mean(noise.iter().map(|drawn| drawn[at].powi(2)))
                        .sqrt()
                        .max(rounding)
                })
                .collect();
            let worst = |excess: &[f64]| {
                (0..left.len())
                    .map(|at| (excess[at] / errors[at], at))
                    .fold((f64::MIN, 0), |a, b| if b.0 > a.0 { b } else { a })
            };
            let (statistic, at) = worst(&excess);
            highest = highest.max(mean(
                noise
                    .iter()
                    .map(|drawn| f64::from(worst(drawn).0 > statistic)),
            ));
            p_values[left.remove(at)] = highest;
        }
        p_values
    }
}

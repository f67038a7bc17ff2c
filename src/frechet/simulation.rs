//! The article's experiment on 5 × 5 positive definite responses. It follows the article's code,
//! whose Gamma shape differs from its prose.

use anyhow::Result;
use indexmap::IndexMap;
use nalgebra::DMatrix;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Gamma, StandardNormal};
use serde::Serialize;
use statrs::function::erf::erfc;

use super::{Average, Cholesky, Divisor, Sample, WEIGHTINGS};
use crate::parallel;
use crate::statistics::{deviation, mean};

const SPACE: Cholesky = Cholesky {
    size: 5,
    log: false,
};
const TRAINING_ROWS: usize = 50;
const TEST_ROWS: usize = 100;

/// Figures by weighting, each a list over M = 1, 2, ...
#[derive(Serialize)]
pub(crate) struct Simulation {
    pub replications: usize,
    pub seed: u64,
    pub fpe: IndexMap<&'static str, Vec<f64>>,
    /// NaN, and so `null`, for a single replication.
    pub standard_error: IndexMap<&'static str, Vec<f64>>,
    /// The mean weights on models 1 to M.
    pub weights: IndexMap<&'static str, Vec<Vec<f64>>>,
}

struct Replication {
    /// `[M][weighting]`
    fpe: Vec<f64>,
    /// In the same order, end to end.
    weights: Vec<f64>,
}

pub(crate) fn simulate(models: usize, replications: usize, seed: u64) -> Result<Simulation> {
    let names: Vec<String> = (1..=models).map(|index| format!("x{index}")).collect();
    let nested: Vec<Vec<usize>> = (1..=models).map(|size| (0..size).collect()).collect();
    let replicate = |index: usize| -> Result<Replication> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ index as u64);
        let training = draw(TRAINING_ROWS, &mut rng)?;
        let test = draw(TEST_ROWS, &mut rng)?;
        let average = Average::fit(&SPACE, &training, &nested, &names, Divisor::N)?;
        let gram = average.predict(&test.predictors).gram(&test.points);
        let weights: Vec<Vec<f64>> = (1..=models)
            .flat_map(|count| average.weightings(count))
            .collect();
        Ok(Replication {
            fpe: weights
                .iter()
                .map(|weights| Average::risk(&gram, weights))
                .collect(),
            weights: weights.concat(),
        })
    };
    let runs = parallel::try_map(0..replications, replicate)?;

    let mut result = Simulation {
        replications,
        seed,
        fpe: IndexMap::new(),
        standard_error: IndexMap::new(),
        weights: IndexMap::new(),
    };
    let mut first_weight = 0;
    for (at, (count, method)) in (1..=models)
        .flat_map(|count| WEIGHTINGS.map(|method| (count, method)))
        .enumerate()
    {
        let errors: Vec<f64> = runs.iter().map(|run| run.fpe[at]).collect();
        result
            .fpe
            .entry(method)
            .or_default()
            .push(mean(errors.iter().copied()));
        result
            .standard_error
            .entry(method)
            .or_default()
            .push(deviation(&errors) / ((replications - 1) as f64).sqrt());
        let weights = (first_weight..first_weight + count)
            .map(|at| mean(runs.iter().map(|run| run.weights[at])));
        result
            .weights
            .entry(method)
            .or_default()
            .push(weights.collect());
        first_weight += count;
    }
    Ok(result)
}

fn draw(rows: usize, rng: &mut impl Rng) -> Result<Sample> {
    let mut predictors = Vec::with_capacity(9 * rows);
    let mut points = Vec::with_capacity(15 * rows);
    for _ in 0..rows {
        // A chain with correlation one half has Cov(Zj, Zk) = 2^-|j-k|.
        let mut z: f64 = rng.sample(StandardNormal);
        let x: [f64; 9] = std::array::from_fn(|_| {
            let value = erfc(-z * std::f64::consts::FRAC_1_SQRT_2);
            z = 0.5 * z + 0.75f64.sqrt() * rng.sample::<f64, _>(StandardNormal);
            value
        });
        let mu = 3.0
            + 2.0 * (x[0] + x[2] / 3.0 + x[4] / 5.0 + x[6] / 7.0 + x[8] / 9.0)
            + rng.sample::<f64, _>(StandardNormal);
        let g = 3.0 + 3.0 * (x[1] / 2.0 + x[3] / 4.0 + x[5] / 6.0 + x[7] / 8.0);
        let sigma = rng.sample(Gamma::new(g * g / 2.0, 2.0 / g)?);
        // A is already Y's Cholesky factor, up to its sign.
        let sign = (mu + sigma).signum();
        points.extend(
            SPACE
                .entries()
                .map(|(i, j)| sign * if i == j { mu + sigma } else { sigma }),
        );
        predictors.extend(x);
    }
    Ok(Sample {
        predictors: DMatrix::from_vec(9, rows, predictors),
        points: DMatrix::from_vec(15, rows, points),
    })
}

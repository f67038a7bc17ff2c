//! The Model Confidence Set of Hansen, Lunde and Nason (2011), on a block bootstrap.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Losses;
use super::gap_test::{gaps, inflation};
use crate::parallel;
use crate::statistics::{mean, root_mean_square};

const RESAMPLES: u64 = 1_000;

/// A block is this many times as long as the dependence, so that little of it is cut.
const BLOCK_FACTOR: usize = 2;

/// Each model's p-value, by the max statistic. The set at level α holds the models whose p-value
/// is at least α.
pub(super) fn confidence_set(losses: &Losses) -> Vec<f64> {
    let means: Vec<f64> = (0..losses.by_model.len())
        .map(|model| losses.mean(model))
        .collect();
    let resampled = resampled_means(&losses.by_model, block_length(losses));
    let mut p_values = vec![1.0; means.len()];
    let mut left = Vec::from_iter(0..means.len());
    let mut highest = 0.0f64;
    while left.len() > 1 {
        let relative = |means: &[f64]| -> Vec<f64> {
            let centre = mean(left.iter().map(|&model| means[model]));
            left.iter().map(|&model| means[model] - centre).collect()
        };
        let excess = relative(&means);
        let rounding = 1e-9 * means[left[0]] + f64::MIN_POSITIVE;
        if excess.iter().all(|excess| excess.abs() <= rounding) {
            break;
        }
        let noise: Vec<Vec<f64>> = resampled
            .iter()
            .map(|drawn| gaps(&relative(drawn), &excess))
            .collect();
        let error = |at: usize| root_mean_square(noise.iter().map(|drawn| drawn[at])).max(rounding);
        let errors: Vec<f64> = (0..left.len()).map(error).collect();
        let statistic = |excess: &[f64], at: usize| excess[at] / errors[at];
        let by_statistic =
            |&a: &usize, &b: &usize| statistic(&excess, a).total_cmp(&statistic(&excess, b));
        let worst = (0..left.len()).max_by(by_statistic).unwrap_or(0);
        let exceeds = |drawn: &Vec<f64>| {
            (0..left.len()).any(|at| statistic(drawn, at) > statistic(&excess, worst))
        };
        highest = highest.max(mean(noise.iter().map(|drawn| f64::from(exceeds(drawn)))));
        p_values[left.remove(worst)] = highest;
    }
    p_values
}

/// ∛n origins, or longer where forecasts overlap or the gaps between the losses persist.
fn block_length(losses: &Losses) -> usize {
    let origins = losses.origins.len();
    let neighbours = losses.by_model.windows(2);
    let dependence = neighbours
        .map(|pair| inflation(&pair[0], &pair[1], losses.overlap))
        .fold(1.0, f64::max);
    let least = BLOCK_FACTOR * losses.overlap.max(dependence.round() as usize);
    ((origins as f64).cbrt().ceil() as usize)
        .max(least)
        .min(origins.div_ceil(2))
}

/// `[resample][model]`, from circular blocks. All models share each resample's origins.
fn resampled_means(losses: &[Vec<f64>], block: usize) -> Vec<Vec<f64>> {
    let models = losses.len();
    let origins = losses[0].len();
    // Sums up to each origin over two laps, so that any block is one subtraction.
    let mut sums = vec![0.0; models];
    for origin in 0..origins + block {
        for (model, losses) in losses.iter().enumerate() {
            sums.push(sums[origin * models + model] + losses[origin % origins]);
        }
    }
    let resample = |seed| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut means = vec![0.0; models];
        for taken in (0..origins).step_by(block) {
            let start = rng.random_range(0..origins);
            let end = start + block.min(origins - taken);
            for (model, mean) in means.iter_mut().enumerate() {
                *mean +=
                    (sums[end * models + model] - sums[start * models + model]) / origins as f64;
            }
        }
        means
    };
    parallel::map(0..RESAMPLES, resample)
}

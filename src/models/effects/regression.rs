//! Finds the coefficients of the terms, for one series or for several together.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::evidence::{self, Group};
use super::filter::Filter;
use crate::data::Series;
use crate::models::smoothing::pairwise;
use crate::statistics::{autocovariance, mean, root_mean_square};

/// Newton steps. The first ones go by logarithms, since a plain ratio would overshoot a large rise.
const STEPS: usize = 6;
const CAUTIOUS_STEPS: usize = 2;

/// A residual counts for at most this many deviations.
const LARGEST_RESIDUAL: f64 = 3.0;

/// The share of the residuals' long-run variance that is taken as the noise, since the filter leaves
/// inputs less persistent than that supposes.
const PERSISTENCE: f64 = 0.5;

/// Even a target without noise is taken to have this share of its first deviation.
const LEAST_NOISE: f64 = 1e-3;

/// The residuals are set against the inputs at this many wrong times, to see what chance gives.
const PLACEBOS: usize = 24;

/// Before the rows are seen, a column is not expected to move the target by more than this power of
/// e, or this many times its range. The filter hides slow changes, so little else holds those back.
const LARGEST_EXPECTED: f64 = 2.0;

/// No effect is more than this power of e, or less than its inverse.
const LARGEST_POWER: f64 = 8.0;

/// This is part of the file format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Link {
    Added,
    /// The effect is the logarithm of a factor.
    Multiplied,
}

impl Link {
    pub(super) fn with(self, value: f64, effect: f64) -> f64 {
        match self {
            Self::Added => value + effect,
            Self::Multiplied => value * effect.clamp(-LARGEST_POWER, LARGEST_POWER).exp(),
        }
    }
}

/// One series' rows, ready to be regressed.
pub(super) struct Problem {
    link: Link,
    filter: Filter,
    /// Without gaps.
    target: Vec<f64>,
    /// `[row, column]`
    design: DMatrix<f64>,
    /// The design, filtered, with each row times its root.
    filtered: DMatrix<f64>,
    gram: DMatrix<f64>,
    /// The square root of each row's weight; 0 in a gap.
    roots: Vec<f64>,
    least_variance: f64,
}

impl Problem {
    /// A gap in `series` has no weight.
    pub(super) fn new(link: Link, filter: Filter, series: &Series, design: DMatrix<f64>) -> Self {
        let target = series.filled_actuals();
        // The ratio of a small count to its expected value is mostly noise.
        let weights = match link {
            Link::Added => vec![1.0; target.len()],
            Link::Multiplied => filter.expected(&target),
        };
        let usual = mean(weights.iter().copied());
        let roots = pairwise(&weights, series.actuals(), |weight, actual| {
            if actual.is_nan() {
                0.0
            } else {
                (weight / usual).sqrt()
            }
        });
        let columns = design.as_slice().chunks(target.len());
        let filtered = columns.flat_map(|column| {
            pairwise(&filter.surprises(column), &roots, |value, root| {
                value * root
            })
        });
        let filtered = DMatrix::from_iterator(design.nrows(), design.ncols(), filtered);
        let mut problem = Self {
            gram: filtered.transpose() * &filtered,
            least_variance: 0.0,
            link,
            filter,
            target,
            design,
            filtered,
            roots,
        };
        let residuals = problem.residuals(&DVector::zeros(problem.design.ncols()), false);
        problem.least_variance = (LEAST_NOISE * root_mean_square(residuals.into_iter())).powi(2);
        problem
    }

    fn adjusted(&self, coefficients: &DVector<f64>) -> Vec<f64> {
        pairwise(
            &self.target,
            (&self.design * coefficients).as_slice(),
            |value, effect| self.link.with(value, -effect),
        )
    }

    /// Weighted, and in the units of an effect.
    fn residuals(&self, coefficients: &DVector<f64>, is_cautious: bool) -> Vec<f64> {
        let adjusted = self.adjusted(coefficients);
        let residuals = match self.link {
            Link::Added => self.filter.surprises(&adjusted),
            Link::Multiplied => pairwise(
                &adjusted,
                &self.filter.expected(&adjusted),
                |value, expected| {
                    let excess = value / expected - 1.0;
                    // It has the same slope at no excess, and is finite for a zero.
                    if is_cautious {
                        (0.8 * excess).ln_1p() / 0.8
                    } else {
                        excess
                    }
                },
            ),
        };
        pairwise(&residuals, &self.roots, |residual, root| residual * root)
    }

    /// By column: the mean square of its product with residuals that it cannot have caused.
    fn chance_products(&self, residuals: &[f64]) -> DVector<f64> {
        let rows = residuals.len();
        let shifted = DMatrix::from_fn(PLACEBOS, rows, |placebo, row| {
            residuals[(row + (placebo + 1) * rows / (PLACEBOS + 1) + 1) % rows]
        });
        (shifted * &self.filtered)
            .map(|product| product * product)
            .row_mean()
            .transpose()
    }

    fn most_variance(&self, columns: &Range<usize>) -> f64 {
        let unit = match self.link {
            Link::Added => self
                .target
                .iter()
                .map(|value| (value - self.target[0]).abs())
                .fold(0.0, f64::max),
            Link::Multiplied => 1.0,
        };
        (LARGEST_EXPECTED * unit / self.design.columns_range(columns.clone()).amax()).powi(2)
    }

    /// The mean size of what level, season and effects leave unexplained, in the target's units.
    pub(super) fn error(&self, coefficients: &DVector<f64>) -> f64 {
        let adjusted = self.adjusted(coefficients);
        let misses = match self.link {
            Link::Added => self.filter.surprises(&adjusted),
            Link::Multiplied => {
                let misses = pairwise(
                    &adjusted,
                    &self.filter.expected(&adjusted),
                    |value, expected| value - expected,
                );
                pairwise(
                    &misses,
                    (&self.design * coefficients).as_slice(),
                    |miss, effect| self.link.with(miss, effect),
                )
            }
        };
        mean(misses.into_iter().map(f64::abs))
    }
}

/// The coefficients that `problems` share. They depart from `prior` only on evidence.
pub(super) fn solve(
    problems: &[Problem],
    prior: &DVector<f64>,
    places: &[Range<usize>],
) -> DVector<f64> {
    let group = |columns: &Range<usize>| Group {
        most_variance: problems
            .iter()
            .map(|problem| problem.most_variance(columns))
            .fold(f64::INFINITY, f64::min),
        columns: columns.clone(),
        doubt: 1.0,
    };
    let mut groups: Vec<Group> = places.iter().map(group).collect();
    let mut coefficients = prior.clone();
    // Series share their shocks, so each further one adds less than the last.
    let share = (problems.len() as f64).sqrt().recip();
    for step in 0..STEPS {
        let mut gram = DMatrix::zeros(prior.len(), prior.len());
        let mut cross = DVector::zeros(prior.len());
        let mut chance = DVector::zeros(prior.len());
        for problem in problems {
            let mut residuals = problem.residuals(&coefficients, step < CAUTIOUS_STEPS);
            // The cautious steps must see a rare, large effect whole.
            if step >= CAUTIOUS_STEPS {
                let limit = LARGEST_RESIDUAL * root_mean_square(residuals.iter().copied());
                residuals
                    .iter_mut()
                    .for_each(|residual| *residual = residual.clamp(-limit, limit));
            }
            let weight = share / noise(&residuals).max(problem.least_variance);
            if weight.is_finite() {
                chance += weight * weight / share * problem.chance_products(&residuals);
                let explained = &problem.gram * (&coefficients - prior);
                cross += weight * (problem.filtered.tr_mul(&DVector::from(residuals)) + explained);
                gram += weight * &problem.gram;
            }
        }
        for Group { columns, doubt, .. } in &mut groups {
            let expected: f64 = columns.clone().map(|column| gram[(column, column)]).sum();
            *doubt = (chance.rows_range(columns.clone()).sum() / expected).max(1.0);
        }
        coefficients = prior + evidence::coefficients(&gram, &cross, &groups);
    }
    coefficients
}

/// The variance that independent residuals would need to say as little as these do.
fn noise(residuals: &[f64]) -> f64 {
    let centre = mean(residuals.iter().copied());
    let [variance, shared] = [0, 1].map(|lag| autocovariance(residuals, centre, lag));
    variance * (PERSISTENCE * (variance + shared) / (variance - shared)).max(1.0)
}

//! Levenberg and Marquardt's method, for a handful of parameters.

use nalgebra::{DMatrix, DVector};

const MOST_ROUNDS: usize = 30;

/// It stops once a round saves less than this share of the squares.
const TOLERANCE: f64 = 1e-4;

/// The step of the finite differences, and the longest that a parameter takes in a round.
const NUDGE: f64 = 1e-5;
const LONGEST_STEP: f64 = 2.0;

const FIRST_DAMPING: f64 = 1e-2;
const MOST_DAMPING: f64 = 1e4;
const DAMPING_FACTOR: f64 = 8.0;

pub(crate) struct Solution {
    pub parameters: Vec<f64>,
    squares: f64,
    errors: usize,
}

impl Solution {
    /// Akaike's criterion, corrected for a short sample. `more` parameters were estimated otherwise.
    pub(crate) fn aicc(&self, more: usize) -> f64 {
        let rows = self.errors as f64;
        let count = (self.parameters.len() + more + 1) as f64;
        rows * (self.squares / rows).max(f64::MIN_POSITIVE).ln()
            + 2.0 * count * rows / (rows - count - 1.0).max(0.0)
    }
}

/// Maps any number into a range, so that the search needs no bounds.
pub(crate) fn between(low: f64, high: f64, free: f64) -> f64 {
    low + (high - low) / (1.0 + (-free).exp())
}

/// `None` if the errors at `start` are not finite.
pub(crate) fn least_squares(
    start: Vec<f64>,
    errors_at: impl Fn(&[f64]) -> Vec<f64>,
) -> Option<Solution> {
    let errors_at = |parameters: &DVector<f64>| DVector::from_vec(errors_at(parameters.as_slice()));
    let mut parameters = DVector::from_vec(start);
    let count = parameters.len();
    let mut errors = errors_at(&parameters);
    let mut squares = Some(errors.norm_squared()).filter(|squares| squares.is_finite())?;
    let mut damping = FIRST_DAMPING;
    for _ in 0..if count > 0 { MOST_ROUNDS } else { 0 } {
        let mut slopes = DMatrix::zeros(errors.len(), count);
        for (at, mut column) in slopes.column_iter_mut().enumerate() {
            let mut nudged = parameters.clone();
            nudged[at] += NUDGE;
            column.copy_from(&((errors_at(&nudged) - &errors) / NUDGE));
        }
        let curvature = slopes.tr_mul(&slopes);
        let gradient = slopes.tr_mul(&errors);
        let before = squares;
        while squares == before && damping < MOST_DAMPING {
            let damped = &curvature
                + DMatrix::identity(count, count) * (damping * curvature.diagonal().mean());
            let Some(factor) = damped.cholesky() else {
                break;
            };
            let tried = &parameters
                - factor
                    .solve(&gradient)
                    .map(|step| step.clamp(-LONGEST_STEP, LONGEST_STEP));
            let tried_errors = errors_at(&tried);
            if tried_errors.norm_squared() < squares {
                squares = tried_errors.norm_squared();
                parameters = tried;
                errors = tried_errors;
                damping /= DAMPING_FACTOR;
            } else {
                damping *= DAMPING_FACTOR;
            }
        }
        if before - squares <= TOLERANCE * before {
            break;
        }
    }
    Some(Solution {
        parameters: parameters.data.into(),
        squares,
        errors: errors.len(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_rate_and_size_of_a_decay() {
        let errors = |at: &[f64]| {
            (0..20)
                .map(|row| 3.0 * 0.7f64.powi(row) - at[0] * between(0.0, 1.0, at[1]).powi(row))
                .collect()
        };
        let found = least_squares(vec![1.0, 0.0], errors).unwrap().parameters;
        assert!(
            (found[0] - 3.0).abs() < 1e-6 && (between(0.0, 1.0, found[1]) - 0.7).abs() < 1e-6,
            "{found:?}"
        );
    }
}

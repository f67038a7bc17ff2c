//! Ridge regression from scaled windows to scaled outputs.

use anyhow::{Context, Result};
use nalgebra::{DMatrix, DVector};

use super::{Cutter, Windows};
use crate::forecast::Origin;
use crate::nn::Examples;
use crate::parallel;
use crate::statistics::thin;

/// Multiplications spent on the moments; past this, examples are sampled evenly.
const BUDGET: usize = 4_000_000_000;

/// Examples in one matrix product.
const BLOCK: usize = 512;

/// Enough held-out examples to tell penalties apart.
const MOST_JUDGED: usize = 2_000;

/// For a fit with no held-out rows to choose by.
const LIGHT_PENALTY: f64 = 0.01;

/// Keeps collinear inputs solvable when no penalty is asked for.
const LEAST_PENALTY: f64 = 1e-12;

/// Each round shrinks the error from missing outcomes by about their share.
const IMPUTATIONS: usize = 6;

/// Weighted examples, one a column, with a last input of one for the intercept.
struct Design {
    inputs: DMatrix<f64>,
    targets: DMatrix<f64>,
    weights: Vec<f64>,
}

impl Design {
    fn new(windows: &Windows, examples: &dyn Examples, range: std::ops::Range<usize>) -> Self {
        let mut window = vec![1.0; windows.len() + 1];
        let mut outcomes = vec![0.0; windows.horizon];
        let mut inputs = Vec::new();
        let mut targets = Vec::new();
        let mut weights = Vec::new();
        for index in range {
            weights.push(f64::from(examples.fill(
                index,
                &mut window[..windows.len()],
                &mut outcomes,
            )));
            inputs.extend(window.iter().copied().map(f64::from));
            targets.extend(outcomes.iter().copied().map(f64::from));
        }
        Self {
            inputs: DMatrix::from_vec(window.len(), weights.len(), inputs),
            targets: DMatrix::from_vec(outcomes.len(), weights.len(), targets),
            weights,
        }
    }
}

/// The weighted means of x·x′ and x·y′, from which any penalty's fit follows.
pub(crate) struct Ridge {
    gram: DMatrix<f64>,
    cross: DMatrix<f64>,
    gapped: Vec<GappedExample>,
}

/// An example that lacks some outcomes. It counts as if they were what the fit itself forecasts.
struct GappedExample {
    inputs: DVector<f64>,
    weight: f64,
    missing: Vec<usize>,
}

impl Ridge {
    /// Two sets of moments, a factor for each thread, and the judged examples, all in double precision.
    pub(crate) fn working_floats(windows: &Windows) -> usize {
        let size = windows.len() + 1;
        2 * (size + windows.horizon)
            * ((2 + 2 * rayon::current_num_threads()) * size + 2 * MOST_JUDGED)
    }

    pub(crate) fn new(cutter: &Cutter, origins: &[Origin]) -> Self {
        let windows = cutter.windows;
        let size = windows.len() + 1;
        let origins: Vec<Origin> = thin(
            origins,
            (BUDGET / (size * (size + windows.horizon))).max(4 * size),
        )
        .copied()
        .collect();
        let examples = cutter.examples(&origins);
        let mut gram = DMatrix::zeros(size, size);
        let mut cross = DMatrix::zeros(size, windows.horizon);
        let mut gapped = Vec::new();
        let share = (origins.len() as f64).recip();
        for start in (0..origins.len()).step_by(BLOCK) {
            let mut design =
                Design::new(windows, &examples, start..origins.len().min(start + BLOCK));
            for (example, mut targets) in design.targets.column_iter_mut().enumerate() {
                let missing: Vec<usize> = (0..targets.len())
                    .filter(|&output| targets[output].is_nan())
                    .collect();
                if !missing.is_empty() {
                    missing.iter().for_each(|&output| targets[output] = 0.0);
                    gapped.push(GappedExample {
                        inputs: design.inputs.column(example).into(),
                        weight: share * design.weights[example].powi(2),
                        missing,
                    });
                }
            }
            let mut weighted = design.inputs.clone();
            weighted
                .column_iter_mut()
                .zip(&design.weights)
                .for_each(|(mut example, weight)| example *= weight * weight);
            gram.gemm(share, &weighted, &design.inputs.transpose(), 1.0);
            cross.gemm(share, &weighted, &design.targets.transpose(), 1.0);
        }
        Self {
            gram,
            cross,
            gapped,
        }
    }

    /// Coefficients `[input + intercept, output]`. The intercept is penalised too, so that a heavy
    /// penalty leaves the baseline that the scaling starts from.
    fn coefficients(&self, penalty: f64) -> Option<DMatrix<f64>> {
        let size = self.gram.nrows();
        let penalised = &self.gram + DMatrix::identity(size, size) * penalty.max(LEAST_PENALTY);
        let factor = penalised.cholesky()?;
        let mut coefficients = factor.solve(&self.cross);
        for _ in 0..if self.gapped.is_empty() {
            0
        } else {
            IMPUTATIONS
        } {
            let mut cross = self.cross.clone();
            for GappedExample {
                inputs,
                weight,
                missing,
            } in &self.gapped
            {
                for &output in missing {
                    cross.column_mut(output).axpy(
                        weight * inputs.dot(&coefficients.column(output)),
                        inputs,
                        1.0,
                    );
                }
            }
            coefficients = factor.solve(&cross);
        }
        Some(coefficients)
    }

    /// Weights `[output, input + intercept]`, row-major.
    pub(crate) fn solve(&self, penalty: f64) -> Result<Vec<f32>> {
        let coefficients = self.coefficients(penalty).context(
            "its inputs are collinear, or too large, for so light a penalty\n\
             help: raise `penalty`, or leave it and `scaling` to their defaults",
        )?;
        Ok(coefficients.iter().map(|&value| value as f32).collect())
    }

    /// The penalty with the least absolute error at `held_out`; a light one if there are none.
    pub(crate) fn choose_penalty(&self, cutter: &Cutter, held_out: &[Origin]) -> f64 {
        let sample: Vec<Origin> = thin(held_out, MOST_JUDGED).copied().collect();
        if sample.is_empty() {
            return LIGHT_PENALTY;
        }
        let design = Design::new(cutter.windows, &cutter.examples(&sample), 0..sample.len());
        let error = |penalty: f64| -> f64 {
            let Some(coefficients) = self.coefficients(penalty) else {
                return f64::INFINITY;
            };
            let errors = coefficients.transpose() * &design.inputs - &design.targets;
            errors
                .column_iter()
                .zip(&design.weights)
                .map(|(errors, weight)| weight * errors.map(|error| error.abs().max(0.0)).sum())
                .sum()
        };
        let penalties: Vec<f64> = (-7..=3).rev().map(|power| 10f64.powi(power)).collect();
        let errors = parallel::map(&penalties, |&penalty| error(penalty));
        penalties
            .into_iter()
            .zip(errors)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(1.0, |best| best.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_that_cannot_be_factored_are_an_error_and_no_zero_weights() {
        let ridge = Ridge {
            gram: DMatrix::from_element(2, 2, 1e20),
            cross: DMatrix::from_element(2, 1, 1.0),
            gapped: Vec::new(),
        };
        assert!(ridge.solve(0.0).is_err());
        assert!(
            ridge
                .solve(1e20)
                .unwrap()
                .iter()
                .all(|&weight| weight > 0.0)
        );
    }
}

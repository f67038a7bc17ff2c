//! The average of candidate regressions, with cross-validated weights and their rivals.

use anyhow::{Result, anyhow, ensure};
use nalgebra::{DMatrix, DVector};

use super::regression::{Defect, Divisor, Fitted, Regression};
use super::simplex_weights;
use super::space::{Projection, Space};
use crate::words::list;

/// The cross-validated weights first. The information criteria are the customary ones,
/// n ln s + 2k and n ln s + k ln n for an in-sample mean squared distance s.
pub(crate) const WEIGHTINGS: [&str; 7] = [
    "cv",
    "equal",
    "largest",
    "select_aic",
    "select_bic",
    "smoothed_aic",
    "smoothed_bic",
];

/// Observations, one a column.
pub(crate) struct Sample {
    pub predictors: DMatrix<f64>,
    /// Coordinates in the space.
    pub points: DMatrix<f64>,
}

struct Candidate {
    predictors: Vec<usize>,
    regression: Regression,
    in_sample: f64,
}

pub(crate) struct Average {
    candidates: Vec<Candidate>,
    project: Projection,
    rows: usize,
    /// Mean inner products of the leave-one-out residuals, so that CV(w) = w′Gw.
    pub gram: DMatrix<f64>,
    /// Leave-one-out fits that had to be moved back into the space.
    pub moved: usize,
}

/// Each candidate's points at some predictors.
pub(crate) struct Predictions {
    pub each: Vec<DMatrix<f64>>,
    /// Fits that had to be moved back into the space.
    pub moved: usize,
}

impl Average {
    /// Each candidate lists its predictors by their index in `names`.
    pub(crate) fn fit(
        space: &dyn Space,
        sample: &Sample,
        candidates: &[Vec<usize>],
        names: &[String],
        divisor: Divisor,
    ) -> Result<Self> {
        let rows = sample.points.ncols();
        let largest = candidates.iter().map(Vec::len).max().unwrap_or(0);
        ensure!(
            rows >= largest + 2,
            "there are {rows} rows, but {largest} predictors need at least {}",
            largest + 2
        );
        let project = space.projection(&sample.points);
        let mut fitted = Vec::new();
        let mut left_out = Predictions {
            each: Vec::new(),
            moved: 0,
        };
        for chosen in candidates {
            let predictors = sample.predictors.select_rows(chosen);
            let Fitted {
                regression,
                left_out: points,
            } = Regression::fit(&predictors, &sample.points, divisor).map_err(
                |defect| match defect {
                    Defect::Constant(at) => {
                        anyhow!("predictor `{}` is constant", names[chosen[at]])
                    }
                    Defect::Collinear(at) => {
                        let earlier = chosen[..at]
                            .iter()
                            .map(|&index| format!("`{}`", names[index]));
                        anyhow!(
                            "predictor `{}` is collinear with {}",
                            names[chosen[at]],
                            list(earlier, 6)
                        )
                    }
                    Defect::LoneRow(row) => anyhow!(
                        "without data row {} the predictors are constant or collinear, so it \
                         cannot be left out",
                        row + 1
                    ),
                },
            )?;
            left_out.add(points, &project);
            let mut own = Predictions {
                each: Vec::new(),
                moved: 0,
            };
            own.add(regression.predict(&predictors), &project);
            fitted.push(Candidate {
                predictors: chosen.clone(),
                regression,
                in_sample: own.gram(&sample.points)[0],
            });
        }
        Ok(Self {
            gram: left_out.gram(&sample.points),
            moved: left_out.moved,
            candidates: fitted,
            project,
            rows,
        })
    }

    pub(crate) fn predict(&self, predictors: &DMatrix<f64>) -> Predictions {
        let mut predictions = Predictions {
            each: Vec::new(),
            moved: 0,
        };
        for candidate in &self.candidates {
            predictions.add(
                candidate
                    .regression
                    .predict(&predictors.select_rows(&candidate.predictors)),
                &self.project,
            );
        }
        predictions
    }

    /// Weights on the first `count` candidates by each of [`WEIGHTINGS`].
    pub(crate) fn weightings(&self, count: usize) -> [Vec<f64>; WEIGHTINGS.len()] {
        let candidates = &self.candidates[..count];
        let rows = self.rows as f64;
        let criterion = |penalty: f64| {
            let each = candidates.iter().map(|c| {
                rows * c.in_sample.max(f64::MIN_POSITIVE).ln() + penalty * c.predictors.len() as f64
            });
            DVector::from_iterator(count, each)
        };
        let only = |chosen: usize| (0..count).map(|index| f64::from(index == chosen)).collect();
        let smoothed = |criterion: &DVector<f64>| {
            let odds = criterion
                .add_scalar(-criterion.min())
                .map(|excess| (-excess / 2.0).exp());
            (&odds / odds.sum()).data.into()
        };
        let aic = criterion(2.0);
        let bic = criterion(rows.ln());
        let largest = (0..count)
            .max_by_key(|&index| candidates[index].predictors.len())
            .unwrap_or(0);
        [
            simplex_weights(&self.gram.view((0, 0), (count, count)).into_owned()),
            vec![1.0 / count as f64; count],
            only(largest),
            only(aic.imin()),
            only(bic.imin()),
            smoothed(&aic),
            smoothed(&bic),
        ]
    }

    /// w′Gw, over as many candidates as there are weights.
    pub(crate) fn risk(gram: &DMatrix<f64>, weights: &[f64]) -> f64 {
        let pairs = weights.iter().enumerate().flat_map(|(i, a)| {
            weights
                .iter()
                .enumerate()
                .map(move |(j, b)| a * b * gram[(i, j)])
        });
        pairs.sum()
    }
}

impl Predictions {
    fn add(&mut self, mut points: DMatrix<f64>, project: &Projection) {
        let coordinates = points.nrows();
        self.moved += points
            .as_mut_slice()
            .chunks_mut(coordinates)
            .map(|point| usize::from(project(point)))
            .sum::<usize>();
        self.each.push(points);
    }

    /// The mean inner products of the candidates' residuals at `actual`.
    pub(crate) fn gram(&self, actual: &DMatrix<f64>) -> DMatrix<f64> {
        let mut residuals = Vec::with_capacity(actual.len() * self.each.len());
        for points in &self.each {
            residuals.extend(
                points
                    .as_slice()
                    .iter()
                    .zip(actual.as_slice())
                    .map(|(fit, actual)| fit - actual),
            );
        }
        let residuals = DMatrix::from_vec(actual.len(), self.each.len(), residuals);
        residuals.tr_mul(&residuals) / actual.ncols() as f64
    }

    pub(crate) fn average(&self, weights: &[f64]) -> DMatrix<f64> {
        self.each
            .iter()
            .zip(weights)
            .map(|(points, &weight)| points * weight)
            .sum()
    }
}

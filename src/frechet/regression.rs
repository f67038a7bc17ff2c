//! One global Fréchet regression: least squares on a space's coordinates.

use nalgebra::{DMatrix, DVector};

/// The divisor of the predictors' covariance matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Divisor {
    N,
    /// As in R's `frechet::GloCovReg`.
    NMinusOne,
}

impl Divisor {
    /// How much of the least-squares slope is kept with `rows` training rows.
    fn shrink(self, rows: usize) -> f64 {
        if self == Self::N {
            1.0
        } else {
            (rows - 1) as f64 / rows as f64
        }
    }
}

/// Why a regression has no unique fit. Each holds the index of the culprit.
pub(super) enum Defect {
    Constant(usize),
    Collinear(usize),
    /// Without this row the predictors are collinear.
    LoneRow(usize),
}

/// Observations are columns throughout, so that each point is a contiguous slice.
pub(super) struct Regression {
    centre: DVector<f64>,
    mean: DVector<f64>,
    /// `[coordinate, predictor]`
    slopes: DMatrix<f64>,
}

pub(super) struct Fitted {
    pub regression: Regression,
    /// Each training point's prediction from the fit without it.
    pub left_out: DMatrix<f64>,
}

impl Regression {
    pub(super) fn fit(
        predictors: &DMatrix<f64>,
        points: &DMatrix<f64>,
        divisor: Divisor,
    ) -> Result<Fitted, Defect> {
        let rows = points.ncols();
        let centre = predictors.column_mean();
        let mean = points.column_mean();
        let design = DMatrix::from_fn(rows, centre.len(), |row, predictor| {
            predictors[(predictor, row)] - centre[predictor]
        });
        let norms: Vec<f64> = design.column_iter().map(|column| column.norm()).collect();
        let (basis, triangle) = design.qr().unpack();
        for (index, norm) in norms.into_iter().enumerate() {
            if norm <= 1e-12 * centre[index].abs() * (rows as f64).sqrt() {
                return Err(Defect::Constant(index));
            } else if triangle[(index, index)].abs() <= 1e-7 * norm {
                return Err(Defect::Collinear(index));
            }
        }
        let mut centred = points.clone();
        centred
            .column_iter_mut()
            .for_each(|mut point| point -= &mean);
        let loadings = &centred * &basis;
        let slopes = triangle
            .solve_upper_triangular(&loadings.transpose())
            .ok_or(Defect::Collinear(0))?
            .transpose();

        // A leave-one-out residual is the ordinary one over one minus the row's leverage.
        let mut left_out = loadings * basis.transpose();
        let others = (rows - 1) as f64;
        let shrink = divisor.shrink(rows - 1);
        for (row, (mut fitted, own)) in left_out
            .column_iter_mut()
            .zip(centred.column_iter())
            .enumerate()
        {
            let freedom = others / rows as f64 - basis.row(row).norm_squared();
            if freedom < 1e-10 {
                return Err(Defect::LoneRow(row));
            }
            for ((fitted, own), mean) in fitted.iter_mut().zip(own.iter()).zip(mean.iter()) {
                let least_squares = own - (own - *fitted) / freedom;
                let mean_of_others = -own / others;
                *fitted = mean + mean_of_others + shrink * (least_squares - mean_of_others);
            }
        }
        Ok(Fitted {
            regression: Self {
                centre,
                mean,
                slopes: slopes * divisor.shrink(rows),
            },
            left_out,
        })
    }

    pub(super) fn predict(&self, predictors: &DMatrix<f64>) -> DMatrix<f64> {
        let mut centred = predictors.clone();
        centred
            .column_iter_mut()
            .for_each(|mut query| query -= &self.centre);
        let mut points = &self.slopes * centred;
        points
            .column_iter_mut()
            .for_each(|mut point| point += &self.mean);
        points
    }
}

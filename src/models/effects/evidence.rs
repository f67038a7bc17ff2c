//! Ridge regression that takes a group of columns only on evidence, each with the penalty that its
//! marginal likelihood asks for (Tipping and Faul, 2003).

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

/// The log-likelihood that a group must add. A useless column passes about one time in three hundred.
const LEAST_EVIDENCE: f64 = 3.0;

/// A group's prior variances that are tried, as half powers of ten over its best-measured direction's.
const HALF_POWERS: Range<i32> = -2..22;

/// Columns that are taken or left together.
#[derive(Clone)]
pub(super) struct Group {
    pub columns: Range<usize>,
    /// Its evidence is divided by this, as far as chance alone would give it more than the noise explains.
    pub doubt: f64,
    /// The largest prior variance that is believable.
    pub most_variance: f64,
}

/// A group, the prior variance of its coefficients, and what that adds to the log-likelihood.
struct Offer {
    group: usize,
    variance: f64,
    evidence: f64,
}

/// `gram` is X′X and `cross` is X′y, both over the noise's variance. A group left out has zeros.
pub(super) fn coefficients(
    gram: &DMatrix<f64>,
    cross: &DVector<f64>,
    groups: &[Group],
) -> DVector<f64> {
    // What the columns still have to tell, given the groups that were taken.
    let mut left_gram = gram.clone();
    let mut left_cross = cross.clone();
    let mut open = Vec::from_iter(0..groups.len());
    let mut taken = Vec::new();
    let mut penalties = Vec::new();
    loop {
        let offers = open
            .iter()
            .filter_map(|&group| offer(&left_gram, &left_cross, group, &groups[group]));
        let Some(best) = offers.max_by(|a, b| a.evidence.total_cmp(&b.evidence)) else {
            break;
        };
        open.retain(|&group| group != best.group);
        let own = groups[best.group].columns.clone();
        let rows = left_gram.rows_range(own.clone()).into_owned();
        let block = rows.columns_range(own.clone())
            + DMatrix::identity(own.len(), own.len()) / best.variance;
        let Some(factor) = block.cholesky() else {
            continue;
        };
        let gain = factor.solve(&rows).transpose();
        left_cross -= &gain * left_cross.rows_range(own.clone());
        left_gram.gemm(-1.0, &gain, &rows, 1.0);
        penalties.extend(own.clone().map(|_| best.variance.recip()));
        taken.extend(own);
    }
    let penalised =
        gram.select_rows(&taken).select_columns(&taken) + DMatrix::from_diagonal(&penalties.into());
    let mut coefficients = DVector::zeros(cross.len());
    if let Some(factor) = penalised.cholesky() {
        for (&column, &value) in taken.iter().zip(&factor.solve(&cross.select_rows(&taken))) {
            coefficients[column] = value;
        }
    }
    coefficients
}

fn offer(gram: &DMatrix<f64>, cross: &DVector<f64>, group: usize, own: &Group) -> Option<Offer> {
    let columns = &own.columns;
    let block = gram
        .view_range(columns.clone(), columns.clone())
        .into_owned();
    let eigen = block.try_symmetric_eigen(f64::EPSILON, 1_000)?;
    let scores = eigen
        .eigenvectors
        .tr_mul(&cross.rows_range(columns.clone()));
    let largest = Some(eigen.eigenvalues.max()).filter(|&largest| largest > 1e-9)?;
    let with_variance = |half_power: i32| {
        let variance = (10f64.sqrt().powi(half_power) / largest).min(own.most_variance);
        let parts = eigen
            .eigenvalues
            .iter()
            .zip(&scores)
            .map(|(precision, score)| {
                let growth = 1.0 + variance * precision.max(0.0);
                score * score * variance / growth / own.doubt - growth.ln()
            });
        Offer {
            group,
            variance,
            evidence: parts.sum::<f64>() / 2.0,
        }
    };
    HALF_POWERS
        .map(with_variance)
        .filter(|offer| offer.evidence > LEAST_EVIDENCE)
        .max_by(|a, b| a.evidence.total_cmp(&b.evidence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_column_is_shrunk_as_empirical_bayes_says_or_dropped() {
        let fit = |z: f64| {
            let gram = DMatrix::from_element(1, 1, 1.0);
            coefficients(
                &gram,
                &DVector::from_element(1, z),
                &[Group {
                    columns: 0..1,
                    doubt: 1.0,
                    most_variance: f64::INFINITY,
                }],
            )[0]
        };
        // With z² - 1 on the grid of variances, the estimate is z (1 - 1 / z²).
        let z = 101f64.sqrt();
        assert!((fit(z) - (z - 1.0 / z)).abs() < 1e-9);
        assert_eq!(fit(2.5), 0.0);
    }
}

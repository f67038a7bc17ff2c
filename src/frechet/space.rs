//! Metric spaces, each Euclidean in the right coordinates.

use nalgebra::DMatrix;

use crate::statistics::quantile;

/// A fitted Cholesky diagonal is kept above this share of its median over the training rows.
pub(crate) const FLOOR_SHARE: f64 = 0.001;

/// A set of responses that is convex in coordinates whose Euclidean distance is its metric.
pub(crate) trait Space: Sync {
    /// A response's coordinates, or why it is not in the space.
    fn embed(&self, response: &[f64]) -> Result<Vec<f64>, String>;

    fn restore(&self, point: &[f64]) -> Vec<f64>;

    /// What moves a fit back into the space, given the training points (one a column).
    /// It returns whether the point had to move.
    fn projection(&self, _training: &DMatrix<f64>) -> Projection {
        Box::new(|_| false)
    }
}

pub(super) type Projection = Box<dyn Fn(&mut [f64]) -> bool + Sync>;

pub(crate) struct Euclidean;

impl Space for Euclidean {
    fn embed(&self, response: &[f64]) -> Result<Vec<f64>, String> {
        Ok(response.to_vec())
    }

    fn restore(&self, point: &[f64]) -> Vec<f64> {
        point.to_vec()
    }
}

/// Positive definite matrices Y = U′U, by the entries of the upper triangular U.
pub(crate) struct Cholesky {
    pub size: usize,
    /// Takes the logarithm of U's diagonal.
    pub log: bool,
}

impl Cholesky {
    /// U's entries as (row, column), in the order of the coordinates.
    pub(super) fn entries(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let size = self.size;
        (0..size).flat_map(move |row| (row..size).map(move |column| (row, column)))
    }
}

impl Space for Cholesky {
    fn embed(&self, response: &[f64]) -> Result<Vec<f64>, String> {
        let matrix = DMatrix::from_row_slice(self.size, self.size, response);
        let tolerance = |i: usize, j: usize| 1e-8 * (matrix[(i, i)] * matrix[(j, j)]).abs().sqrt();
        if let Some((i, j)) = self
            .entries()
            .find(|&(i, j)| (matrix[(i, j)] - matrix[(j, i)]).abs() > tolerance(i, j))
        {
            return Err(format!(
                "the matrix is not symmetric: entries {0}_{1} and {1}_{0} differ",
                i + 1,
                j + 1
            ));
        }
        let lower = matrix
            .cholesky()
            .ok_or("the matrix is not positive definite")?
            .unpack();
        Ok(self
            .entries()
            .map(|(i, j)| {
                if self.log && i == j {
                    lower[(j, i)].ln()
                } else {
                    lower[(j, i)]
                }
            })
            .collect())
    }

    fn restore(&self, point: &[f64]) -> Vec<f64> {
        let mut upper = DMatrix::zeros(self.size, self.size);
        for ((i, j), &value) in self.entries().zip(point) {
            upper[(i, j)] = if self.log && i == j {
                value.exp()
            } else {
                value
            };
        }
        upper.tr_mul(&upper).data.into()
    }

    fn projection(&self, training: &DMatrix<f64>) -> Projection {
        let diagonal = self
            .entries()
            .enumerate()
            .filter(|(_, (i, j))| i == j && !self.log);
        let floor =
            |at: usize| FLOOR_SHARE * quantile(training.row(at).iter().copied().collect(), 0.5);
        let floors: Vec<(usize, f64)> = diagonal.map(|(at, _)| (at, floor(at))).collect();
        Box::new(move |point| {
            let low = floors.iter().any(|&(at, floor)| point[at] < floor);
            floors
                .iter()
                .for_each(|&(at, floor)| point[at] = point[at].max(floor));
            low
        })
    }
}

/// Rescales a covariance matrix, given row by row, to its correlations.
pub(crate) fn to_correlation(matrix: &[f64]) -> Vec<f64> {
    let size = matrix.len().isqrt();
    let variance = |index: usize| matrix[index * (size + 1)];
    matrix
        .iter()
        .enumerate()
        .map(|(at, value)| value / (variance(at / size) * variance(at % size)).sqrt())
        .collect()
}

/// Distributions, by their quantiles at evenly spaced levels from 0 to 1.
pub(crate) struct Wasserstein;

/// The square roots of the trapezoid rule's weights.
fn root_weights(levels: usize) -> impl Iterator<Item = f64> {
    (0..levels).map(move |level| {
        (if level == 0 || level + 1 == levels {
            0.5
        } else {
            1.0
        } / (levels - 1).max(1) as f64)
            .sqrt()
    })
}

impl Space for Wasserstein {
    fn embed(&self, response: &[f64]) -> Result<Vec<f64>, String> {
        match response.windows(2).position(|pair| pair[1] < pair[0]) {
            Some(at) => Err(format!(
                "the quantiles decrease from {} to {}",
                response[at],
                response[at + 1]
            )),
            None => Ok(response
                .iter()
                .zip(root_weights(response.len()))
                .map(|(value, weight)| value * weight)
                .collect()),
        }
    }

    fn restore(&self, point: &[f64]) -> Vec<f64> {
        // Rounding must not undo the order of equal quantiles.
        let quantiles = point
            .iter()
            .zip(root_weights(point.len()))
            .map(|(value, weight)| value / weight);
        let mut highest = f64::NEG_INFINITY;
        let ordered = quantiles.map(|value| {
            highest = highest.max(value);
            highest
        });
        ordered.collect()
    }

    /// Pools adjacent violators, with equal weight on each level as in R's `frechet`.
    fn projection(&self, _: &DMatrix<f64>) -> Projection {
        Box::new(|point| {
            let mut pools: Vec<(f64, usize)> = Vec::new();
            for (value, weight) in point.iter().zip(root_weights(point.len())) {
                let mut sum = value / weight;
                let mut count = 1;
                while let Some(pool) =
                    pools.pop_if(|pool| pool.0 / pool.1 as f64 > sum / count as f64)
                {
                    sum += pool.0;
                    count += pool.1;
                }
                pools.push((sum, count));
            }
            let means = pools
                .iter()
                .flat_map(|&(sum, count)| std::iter::repeat_n(sum / count as f64, count));
            let weights = root_weights(point.len());
            point
                .iter_mut()
                .zip(means.zip(weights))
                .for_each(|(value, (mean, weight))| *value = mean * weight);
            pools.len() < point.len()
        })
    }
}

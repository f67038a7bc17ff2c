//! An ARIMA process of given orders: its errors, its estimate and its forecasts.

use serde::{Deserialize, Serialize};

use crate::models::kinds::classical::{Sample, between, least_squares};
use crate::statistics::{changes, deviation, mean};

/// Partial autocorrelations stay inside this, so that the process is stationary and invertible.
const BOUND: f64 = 0.99;

/// How many of its longest lags the rows before the first are forecast back.
const BACKCAST_REACH: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Form {
    /// Of the autoregression and the moving average, and then of their seasonal ones.
    pub orders: [usize; 4],
    pub differences: usize,
    pub differences_season: bool,
    /// 1 for none.
    pub season: usize,
    pub has_constant: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Arima {
    pub form: Form,
    /// The mean of the differences.
    constant: f64,
    autoregression: Vec<Term>,
    moving_average: Vec<Term>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Term {
    lag: usize,
    weight: f64,
}

pub(super) struct Estimate {
    pub arima: Arima,
    pub aicc: f64,
}

/// The weights of a stationary autoregression, from free numbers (Durbin and Levinson's recursion).
fn weights(free: &[f64]) -> Vec<f64> {
    free.iter().fold(Vec::new(), |shorter, &free| {
        let partial = between(-BOUND, BOUND, free);
        let pairs = shorter.iter().zip(shorter.iter().rev());
        pairs
            .map(|(own, mirrored)| own - partial * mirrored)
            .chain([partial])
            .collect()
    })
}

/// The terms of the product of a plain polynomial and a seasonal one, each 1 less its terms.
fn product(plain: &[f64], seasonal: &[f64], season: usize) -> Vec<Term> {
    let plain: Vec<Term> = weights(plain)
        .into_iter()
        .zip(1..)
        .map(|(weight, lag)| Term { lag, weight })
        .collect();
    let mut terms = plain.clone();
    for (weight, turns) in weights(seasonal).into_iter().zip(1..) {
        let lag = turns * season;
        terms.push(Term { lag, weight });
        terms.extend(plain.iter().map(|own| Term {
            lag: lag + own.lag,
            weight: -weight * own.weight,
        }));
    }
    terms
}

impl Form {
    pub(super) fn lags(self) -> impl DoubleEndedIterator<Item = usize> {
        self.differences_season
            .then_some(self.season)
            .into_iter()
            .chain(std::iter::repeat_n(1, self.differences))
    }

    /// `values`, and then each of their differences.
    fn stages(self, values: &[f64]) -> Vec<Vec<f64>> {
        let mut stages = vec![values.to_vec()];
        for (stage, lag) in self.lags().enumerate() {
            stages.push(changes(&stages[stage], lag).collect());
        }
        stages
    }

    /// By least squares, with the rows before the first forecast backward as Box and Jenkins did.
    pub(super) fn estimate(self, sample: Sample) -> Option<Estimate> {
        let differences = self
            .stages(sample.values)
            .pop()
            .filter(|rows| !rows.is_empty())?;
        let centre = mean(differences.iter().copied());
        let unit = deviation(&differences);
        let with = |mut free: &[f64]| {
            let [ar, ma, seasonal_ar, seasonal_ma] = self
                .orders
                .map(|order| free.split_off(..order).unwrap_or_default());
            Arima {
                form: self,
                constant: free.first().map_or(0.0, |shift| centre + unit * shift),
                autoregression: product(ar, seasonal_ar, self.season),
                moving_average: product(ma, seasonal_ma, self.season),
            }
        };
        let errors_at = |free: &[f64]| {
            let arima = with(free);
            let mut errors = arima.run(&differences, 0).errors;
            // What the rows before the first add is one more error, so that all forms have as many.
            let earlier = errors.len() - differences.len();
            errors[earlier - 1] = errors[..earlier]
                .iter()
                .map(|error| error * error)
                .sum::<f64>()
                .sqrt();
            let scale = arima.start_up_cost(differences.len());
            sample.counted(
                errors[earlier - 1..]
                    .iter()
                    .map(|error| error * scale)
                    .collect(),
            )
        };
        let count = self.orders.iter().sum::<usize>() + usize::from(self.has_constant);
        let solution = least_squares(vec![0.0; count], errors_at)?;
        Some(Estimate {
            aicc: solution.aicc(0),
            arima: with(&solution.parameters),
        })
    }
}

/// A process's centred values and its errors, row by row.
struct Run {
    values: Vec<f64>,
    errors: Vec<f64>,
}

impl Arima {
    fn longest_lag(&self) -> usize {
        self.autoregression
            .iter()
            .chain(&self.moving_average)
            .map(|term| term.lag)
            .max()
            .unwrap_or(1)
    }

    /// The factor on the errors with which least squares is near the greatest likelihood. A
    /// process with a long memory is less certain at its start, by the determinant that Szegő's
    /// theorem gives from the cepstrum.
    fn start_up_cost(&self, rows: usize) -> f64 {
        let mut log_determinant = 0.0;
        let [ar, ma] =
            [&self.autoregression, &self.moving_average].map(|terms| power_sums(terms, rows));
        for (lag, (ar, ma)) in ar.iter().zip(ma).enumerate().skip(1) {
            log_determinant += (ar - ma).powi(2) / lag as f64;
        }
        (log_determinant / (2 * rows) as f64).exp()
    }

    /// `values` after some zeros, with `more` rows forecast after them.
    fn extended(&self, values: impl Iterator<Item = f64>, more: usize) -> Run {
        let start = self.longest_lag();
        let mut values: Vec<f64> = std::iter::repeat_n(0.0, start).chain(values).collect();
        let known = values.len();
        values.resize(known + more, 0.0);
        let mut errors = vec![0.0; values.len()];
        for row in start..values.len() {
            let sum = |terms: &[Term], past: &[f64]| {
                terms
                    .iter()
                    .rev()
                    .map(|term| term.weight * past[row - term.lag])
                    .sum::<f64>()
            };
            let expected = sum(&self.autoregression, &values) - sum(&self.moving_average, &errors);
            if row < known {
                errors[row] = values[row] - expected;
            } else {
                values[row] = expected;
            }
        }
        Run { values, errors }
    }

    fn run(&self, differences: &[f64], more: usize) -> Run {
        let backward = self.extended(
            differences.iter().rev().map(|value| value - self.constant),
            BACKCAST_REACH * self.longest_lag(),
        );
        self.extended(
            backward.values[self.longest_lag()..].iter().rev().copied(),
            more,
        )
    }

    pub(super) fn continued(&self, history: &[f64], horizon: usize) -> Vec<f64> {
        let mut stages = self.form.stages(history);
        let differences = stages.pop().unwrap_or_default();
        let values = self.run(&differences, horizon).values;
        let mut future: Vec<f64> = values[values.len() - horizon..]
            .iter()
            .map(|value| value + self.constant)
            .collect();
        for (mut stage, lag) in stages.into_iter().rev().zip(self.form.lags().rev()) {
            for value in &mut future {
                *value += stage.len().checked_sub(lag).map_or(0.0, |row| stage[row]);
                stage.push(*value);
            }
        }
        future
    }
}

/// The sums of the powers of a polynomial's inverse roots, from power 0 (Newton's identities).
fn power_sums(terms: &[Term], count: usize) -> Vec<f64> {
    let mut sums = vec![0.0; count];
    for power in 1..count {
        let part = |term: &Term| {
            term.weight
                * if term.lag == power {
                    power as f64
                } else {
                    sums[power - term.lag]
                }
        };
        sums[power] = terms
            .iter()
            .filter(|term| term.lag <= power)
            .map(part)
            .sum();
    }
    sums
}

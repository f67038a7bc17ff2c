//! Checks for structure that a model left in its one-step errors.

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::metrics::defined;
use crate::forecast::ForecastTable;
use crate::statistics::{autocorrelation, mean};

const LAGS: usize = 10;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Residuals {
    /// The mean of forecast minus actual.
    pub bias: Option<f64>,
    /// From lag 1; the mean over series.
    pub autocorrelation: Vec<f64>,
    /// The Ljung-Box test that all of those are zero; for one series only.
    pub ljung_box_p: Option<f64>,
}

impl Residuals {
    pub(super) fn of(table: &ForecastTable, model: usize) -> Self {
        let rows: Vec<usize> = (0..table.rows.len())
            .filter(|&row| table.rows[row].step == 1)
            .collect();
        let by_series = rows.chunk_by(|&a, &b| table.rows[a].series == table.rows[b].series);
        let errors: Vec<Vec<f64>> = by_series
            .map(|own| own.iter().map(|&row| table.error(model, row)).collect())
            .collect();
        let longest = errors.iter().map(Vec::len).max().unwrap_or(0);
        let by_lag: Vec<_> = errors.iter().map(|own| autocorrelation(own)).collect();
        let at = |lag| defined(mean(by_lag.iter().filter_map(|own| defined(own(lag)))));
        let autocorrelation: Vec<f64> = (1..=LAGS.min(longest / 4)).map_while(at).collect();
        let n = longest as f64;
        let statistic = n
            * (n + 2.0)
            * (1..)
                .zip(&autocorrelation)
                .map(|(lag, r)| r * r / (n - f64::from(lag)))
                .sum::<f64>();
        let null = ChiSquared::new(autocorrelation.len() as f64)
            .ok()
            .filter(|_| errors.len() == 1);
        Self {
            bias: defined(mean(errors.iter().flatten().copied())),
            ljung_box_p: null.map(|null| null.sf(statistic)),
            autocorrelation,
        }
    }
}

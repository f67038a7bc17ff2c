//! Each model's loss at each origin, which is what the tests compare.

use serde::Serialize;

use super::DieboldMariano;
use crate::data::Time;
use crate::forecast::ForecastTable;
use crate::sorting;
use crate::statistics::{mean, quantile, root_mean_square};

/// No series' errors may weigh more than this many times the median series'.
const HEAVIEST_SERIES: f64 = 1.5;

// With fewer origins, or fewer horizons of them, the tests reject too often to be believed.
const LEAST_ORIGINS: usize = 10;
const LEAST_HORIZONS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TestLoss {
    #[default]
    Squared,
    Absolute,
    /// Over the point and the bounds of the levels that all models have.
    Pinball,
}

impl TestLoss {
    pub(crate) const NAMED: [(&str, Self); 3] = [
        ("squared", Self::Squared),
        ("absolute", Self::Absolute),
        ("pinball", Self::Pinball),
    ];

    /// What a mean loss is reported as.
    pub(super) fn measure_name(self) -> &'static str {
        match self {
            Self::Squared => "RMSE",
            Self::Absolute => "MAE",
            Self::Pinball => "pinball loss",
        }
    }

    /// That measure, from a mean loss; or the ratio of two measures, from that of their losses.
    pub(super) fn measure(self, mean_loss: f64) -> f64 {
        if self == Self::Squared {
            mean_loss.sqrt()
        } else {
            mean_loss
        }
    }
}

pub(crate) struct Losses {
    pub origins: Vec<Time>,
    /// `[model][origin]`
    pub by_model: Vec<Vec<f64>>,
    /// `[model][series]`
    pub(super) by_series: Vec<Vec<f64>>,
    /// How many origins' forecasts overlap: the horizon, or less where origins are spaced out.
    pub overlap: usize,
}

impl Losses {
    /// With `scaled`, each series' errors are first brought to a common size.
    pub(crate) fn of(table: &ForecastTable, loss: TestLoss, scaled: bool) -> Self {
        let units = if scaled {
            units(table)
        } else {
            vec![1.0; table.rows.len()]
        };
        let levels = table.common_levels();
        let of_row = |model: usize, row: usize| match loss {
            TestLoss::Squared => (table.error(model, row) / units[row]).powi(2),
            TestLoss::Absolute => table.error(model, row).abs() / units[row],
            TestLoss::Pinball => table.pinball(model, row, &levels) / units[row],
        };
        let means = |groups: &[Vec<usize>]| {
            let of_model = |model| {
                groups
                    .iter()
                    .map(|rows| mean(rows.iter().map(|&row| of_row(model, row))))
                    .collect()
            };
            (0..table.models.len()).map(of_model).collect()
        };
        let periods = periods(table);
        let series: Vec<Vec<usize>> = table.group_by(|row| row.series).into_values().collect();
        let origins: Vec<Time> = periods
            .iter()
            .map(|rows| table.rows[rows[0]].origin)
            .collect();
        let horizon = table.horizon();
        let overlap = periods.iter().enumerate().map(|(at, rows)| {
            let end = rows.iter().map(|&row| table.rows[row].date).max();
            origins[at..origins.len().min(at + horizon)]
                .partition_point(|&origin| Some(origin) < end)
        });
        Self {
            by_model: means(&periods),
            by_series: means(&series),
            overlap: overlap.max().unwrap_or(1).max(1),
            origins,
        }
    }

    pub(super) fn mean(&self, model: usize) -> f64 {
        mean(self.by_model[model].iter().copied())
    }

    pub(super) fn test(&self, model: usize, other: usize) -> DieboldMariano {
        DieboldMariano::test(&self.by_model[model], &self.by_model[other], self.overlap)
    }

    pub(super) fn suffice(&self) -> bool {
        self.origins.len() >= (LEAST_HORIZONS * self.overlap).max(LEAST_ORIGINS)
    }
}

/// The rows of each origin, oldest first. Series move together, so origins that come before any
/// of their forecasts falls due are one observation, as the closes of one day are.
fn periods(table: &ForecastTable) -> Vec<Vec<usize>> {
    let origin = |row: usize| table.rows[row].origin;
    let order = sorting::order(table.rows.len(), &|a, b| origin(a).cmp(&origin(b)));
    let mut periods: Vec<Vec<usize>> = Vec::new();
    let mut first_due = None;
    for index in order {
        let row = &table.rows[index];
        match (periods.last_mut(), first_due) {
            (Some(period), Some(due)) if row.origin < due => {
                period.push(index);
                first_due = Some(row.date.min(due));
            }
            _ => {
                periods.push(vec![index]);
                first_due = Some(row.date);
            }
        }
    }
    periods
}

/// What each row's error is divided by: its MASE scale, or more where that would let one series,
/// such as one that slept through its history, outweigh the others.
fn units(table: &ForecastTable) -> Vec<f64> {
    let series: Vec<Vec<usize>> = table.group_by(|row| row.series).into_values().collect();
    let largest_error = |rows: &[usize]| {
        let of_model = |model| root_mean_square(rows.iter().map(|&row| table.error(model, row)));
        (0..table.models.len())
            .map(of_model)
            .fold(f64::MIN_POSITIVE, f64::max)
    };
    let errors: Vec<f64> = series.iter().map(|rows| largest_error(rows)).collect();
    let weights = series
        .iter()
        .zip(&errors)
        .map(|(rows, error)| error / table.rows[rows[0]].scale);
    // Just under the middle, so that of two series the lighter is the median.
    let median = quantile(weights.filter(|weight| weight.is_normal()).collect(), 0.499);
    let heaviest = if median.is_nan() {
        1.0
    } else {
        HEAVIEST_SERIES * median
    };
    let mut units = vec![0.0; table.rows.len()];
    for (rows, error) in series.iter().zip(errors) {
        for &row in rows {
            units[row] = table.rows[row]
                .scale
                .max(error / heaviest)
                .max(f64::MIN_POSITIVE);
        }
    }
    units
}

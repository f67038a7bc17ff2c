//! The obvious forecasts.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Spec;
use super::origins::{Holdout, Origin};
use super::predictor::{Fit, HOLDOUT, Predictor, Task};
use super::scaling::centre_and_spread;
use crate::data::{Panel, Role, find_season};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Baseline {
    Naive,
    LastClose,
    /// The value one season before.
    Seasonal(usize),
    /// The last value plus each series' mean change a row.
    Drift(IndexMap<String, f64>),
    /// Each series' mean.
    Mean(IndexMap<String, f64>),
}

impl Baseline {
    pub(super) fn fit(spec: &Spec, training: &Panel, task: &Task) -> Result<Fit> {
        let baseline = Self::new(spec, training, task)?;
        // A rule with nothing fitted is out of sample on every row.
        let share = if matches!(baseline, Self::Drift(_) | Self::Mean(_)) {
            HOLDOUT
        } else {
            0.0
        };
        let holdout = Holdout::new(training, task.horizon, share, |series| {
            baseline.first_origin(training, series)
        });
        let tried = if share > 0.0 {
            &holdout.late
        } else {
            &holdout.early
        };
        let early = Predictor::Baseline(Self::new(spec, &holdout.early_rows(training), task)?);
        Ok(Fit {
            predictor: Predictor::Baseline(baseline),
            ..Fit::tried_on(early, training, tried, task)?
        })
    }

    fn new(spec: &Spec, training: &Panel, task: &Task) -> Result<Self> {
        let by_series = |figure: fn(&[f64]) -> f64| {
            let known = training.series.iter().filter(|series| series.len() > 0);
            known
                .map(|series| (series.name.to_string(), figure(series.target())))
                .collect()
        };
        Ok(match spec {
            Spec::LastClose => Self::LastClose,
            Spec::SeasonalNaive { season } => {
                let season = season
                    .or(task.season)
                    .or_else(|| find_season(training, None));
                Self::Seasonal(
                    season.context("the training rows show no season\nhelp: set `data.season`")?,
                )
            }
            Spec::Drift => Self::Drift(by_series(|values| {
                (values[values.len() - 1] - values[0]) / (values.len() - 1).max(1) as f64
            })),
            Spec::Mean => Self::Mean(by_series(|values| centre_and_spread(values).0)),
            _ => Self::Naive,
        })
    }

    pub(super) fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        let series = &panel.series[series];
        match self {
            Self::Naive => Some(0),
            Self::LastClose => Some(series.first_complete(&[panel.with_role(Role::Close)?])),
            Self::Seasonal(season) => Some(season - 1),
            Self::Drift(figures) | Self::Mean(figures) => figures.get(&*series.name).map(|_| 0),
        }
    }

    pub(super) fn forecast(
        &self,
        panel: &Panel,
        origins: &[Origin],
        horizon: usize,
    ) -> Result<Vec<f64>> {
        let column = if matches!(self, Self::LastClose) {
            panel.position("close")?
        } else {
            0
        };
        let at = |&Origin { series, row }: &Origin| {
            let name = &*panel.series[series].name;
            let values = panel.series[series].column(column);
            (0..horizon).map(move |step| match self {
                Self::Naive | Self::LastClose => values[row],
                Self::Seasonal(season) => values[row + 1 + step % season - season],
                Self::Drift(slopes) => values[row] + slopes[name] * (step + 1) as f64,
                Self::Mean(means) => means[name],
            })
        };
        Ok(origins.iter().flat_map(at).collect())
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::Naive => "the last value".to_owned(),
            Self::LastClose => "the last close".to_owned(),
            Self::Seasonal(season) => format!("the value {season} rows before"),
            Self::Drift(_) => "the last value plus the training rows' mean change".to_owned(),
            Self::Mean(_) => "the training rows' mean".to_owned(),
        }
    }
}

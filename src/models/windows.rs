//! What a model sees: its features, its window, and the scaling fitted to the training rows.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cutter::Cutter;
use super::origins::{Holdout, Origin};
use super::predictor::{Shuffle, Task};
use super::scaling::{Scale, Treatment, root_mean_square};
use super::{InputSpec, Scaling};
use crate::data::{Panel, Role, Series, find_season};
use crate::statistics::mean_absolute_change;

/// Values cut at a time for prediction.
const CHUNK: usize = 1 << 18;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Windows {
    pub window: usize,
    pub horizon: usize,
    pub scaling: Scaling,
    pub season: Option<usize>,
    pub features: Vec<(String, Treatment)>,
    /// The column whose last value relative forecasts start from.
    pub anchor: String,
    pub scales: IndexMap<String, SeriesScales>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SeriesScales {
    pub features: Vec<Scale>,
    /// The anchor's scale.
    pub target: Scale,
    /// Under relative scaling, the spread of the first step; under per-window scaling, the
    /// seasonal naive error.
    pub first_step: f64,
}

impl Windows {
    pub(super) fn fit(spec: &InputSpec, training: &Panel, task: &Task) -> Result<Self> {
        let columns = spec.columns(training)?;
        let season = find_season(training, task.season);
        let scaling = spec
            .scaling
            .unwrap_or_else(|| Scaling::choose(training, season));
        let close = training
            .with_role(Role::Close)
            .filter(|close| columns.contains(close));
        let anchor = close
            .filter(|_| scaling == Scaling::Relative && training.columns[0].role.is_price())
            .unwrap_or(0);
        let usable = |series: &Series| series.slice(series.first_complete(&columns)..series.len());
        let training = training.with_series(
            training
                .series
                .iter()
                .map(usable)
                .filter(|series| series.len() > 0)
                .collect(),
        );
        ensure!(
            !training.series.is_empty(),
            "no training row has all of its features"
        );
        let window = spec
            .window
            .unwrap_or_else(|| default_window(training.median_len(), season, task.horizon));
        // One row holds no change.
        let window = if scaling == Scaling::Relative {
            window.max(2)
        } else {
            window
        };
        let treatments: Vec<Treatment> = columns
            .iter()
            .map(|&column| scaling.treatment(&training, column))
            .collect();

        let scales = training.series.par_iter().map(|series| {
            let target = Scale::fit(
                scaling,
                scaling.treatment(&training, 0),
                series.column(anchor),
            );
            let features = columns
                .iter()
                .zip(&treatments)
                .map(|(&column, &treatment)| match treatment {
                    Treatment::FromAnchor => target,
                    _ => Scale::fit(scaling, treatment, series.column(column)),
                });
            let first_step = match scaling {
                Scaling::Relative => {
                    let pairs = series.target()[1..].iter().zip(series.column(anchor));
                    root_mean_square(
                        pairs.map(|(&next, &last)| target.warp(next) - target.warp(last)),
                    )
                }
                _ => mean_absolute_change(series.target(), season.unwrap_or(1)).max(0.0),
            };
            (
                series.name.to_string(),
                SeriesScales {
                    features: features.collect(),
                    target,
                    first_step,
                },
            )
        });
        let name = |column: usize| training.columns[column].name().to_owned();
        Ok(Self {
            scales: scales.collect::<Vec<_>>().into_iter().collect(),
            features: columns
                .iter()
                .map(|&column| name(column))
                .zip(treatments)
                .collect(),
            anchor: name(anchor),
            horizon: task.horizon,
            window,
            scaling,
            season,
        })
    }

    /// Values in one row of a window.
    pub(super) fn channels(&self) -> usize {
        self.features
            .iter()
            .map(|(_, treatment)| treatment.channels())
            .sum()
    }

    pub(super) fn len(&self) -> usize {
        self.window * self.channels()
    }

    pub(super) fn describe(&self) -> String {
        let season = self
            .season
            .filter(|_| self.scaling == Scaling::Window)
            .map(|rows| format!(" for a season of {rows}"));
        let features = crate::words::list(self.features.iter().map(|(name, _)| name), 8);
        format!(
            "{}{}, window {} of {features}",
            self.scaling.describe(),
            season.unwrap_or_default(),
            self.window
        )
    }

    pub(super) fn columns(&self, panel: &Panel) -> Result<Vec<usize>> {
        panel.positions(self.features.iter().map(|(name, _)| name))
    }

    pub(super) fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        let series = &panel.series[series];
        self.scales.get(&*series.name)?;
        Some(series.first_complete(&self.columns(panel).ok()?) + self.window - 1)
    }

    pub(super) fn holdout(&self, training: &Panel, share: f64) -> Result<Holdout> {
        let holdout = Holdout::new(training, self.horizon, share, |series| {
            self.first_origin(training, series)
        });
        ensure!(
            !holdout.early.is_empty(),
            "it needs {} training rows that have all of its features (window {} + {} to train on)\n\
             help: lower `window` or `split.test`, or use longer files",
            self.window + self.horizon,
            self.window,
            self.horizon
        );
        Ok(holdout)
    }

    /// Forecasts `[origin, step]` by `model`, which maps scaled windows to scaled outputs.
    pub(super) fn forecast(
        &self,
        panel: &Panel,
        origins: &[Origin],
        shuffle: Option<&Shuffle>,
        model: impl Fn(&[f32]) -> Vec<f32> + Sync,
    ) -> Result<Vec<f64>> {
        let cutter = Cutter::new(
            self,
            panel,
            origins
                .iter()
                .chain(shuffle.map_or(&[][..], |shuffle| shuffle.donors)),
        )?;
        let columns = self.columns(panel)?;
        let shuffled =
            |feature: usize| shuffle.is_some_and(|shuffle| shuffle.column == columns[feature]);
        let each = (CHUNK / self.len()).clamp(32, 1024);
        let mut forecasts = vec![0.0; origins.len() * self.horizon];
        let chunks = forecasts
            .par_chunks_mut(each * self.horizon)
            .zip(origins.par_chunks(each));
        chunks
            .enumerate()
            .for_each(|(chunk, (forecasts, origins))| {
                let mut inputs = vec![0.0; origins.len() * self.len()];
                for (index, (inputs, &origin)) in
                    inputs.chunks_mut(self.len()).zip(origins).enumerate()
                {
                    let donor =
                        shuffle.map_or(origin, |shuffle| shuffle.donors[chunk * each + index]);
                    cutter.fill(
                        |feature| if shuffled(feature) { donor } else { origin },
                        inputs,
                    );
                }
                let outputs = model(&inputs);
                for ((forecasts, outputs), &origin) in forecasts
                    .chunks_mut(self.horizon)
                    .zip(outputs.chunks(self.horizon))
                    .zip(origins)
                {
                    cutter.restore(origin, outputs, forecasts);
                }
            });
        Ok(forecasts)
    }
}

/// Up to seven seasons, or a few rows, and never more than a third of the rows.
pub(crate) fn default_window(rows: usize, season: Option<usize>, horizon: usize) -> usize {
    let room = (rows.saturating_sub(horizon) / 3).max(1);
    match season {
        Some(season) if season <= room => {
            season * (room / season).min(7).min((1_000 / season).max(2))
        }
        _ => (2 * horizon).clamp(5, 100).min(room),
    }
}

//! A fitted model: its predictor, its intervals, and a record of what it was trained on.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Spec;
use super::intervals::{Calibration, POOL, Radii};
use super::origins::origins;
use super::predictor::{Fit, Predictor, Task};
use crate::data::{Panel, Spacing, Time};
use crate::nn::LossCurve;
use crate::words::{list, plain};

/// Everything but the rows that a fit depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings {
    #[serde(flatten)]
    pub spec: Spec,
    pub target: String,
    pub columns: Vec<String>,
    pub horizon: usize,
    #[serde(rename = "data.season")]
    pub season: Option<usize>,
    pub seed: u64,
}

impl Settings {
    pub(crate) fn new(spec: &Spec, panel: &Panel, task: &Task) -> Result<Self> {
        let name = |column: usize| panel.columns[column].name().to_owned();
        let columns = spec.features(panel)?.into_iter().map(name).collect();
        Ok(Self {
            spec: spec.clone(),
            target: name(0),
            columns,
            horizon: task.horizon,
            season: task.season,
            seed: task.seed,
        })
    }

    /// Identifies the rows of `panel` as these settings see them.
    pub(crate) fn digest(&self, panel: &Panel) -> Result<String> {
        Ok(panel.digest(&[vec![0], panel.positions(&self.columns)?].concat()))
    }

    /// The keys whose values differ. `columns` speaks for `features`, however those were spelt.
    fn changed_keys(&self, other: &Self) -> Result<Vec<String>> {
        let ours = serde_json::to_value(self)?;
        let theirs = serde_json::to_value(other)?;
        let differs = |key: &str, value: &serde_json::Value| {
            theirs[key].to_string().to_lowercase() != value.to_string().to_lowercase()
        };
        let keys = ours
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, value)| *key != "features" && differs(key, value));
        Ok(keys
            .map(|(key, _)| format!("`{}`", if key == "columns" { "features" } else { key }))
            .collect())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Model {
    pub settings: Settings,
    spacing: Spacing,
    /// Each series' last training date.
    pub trained_until: IndexMap<String, Time>,
    /// Of the rows up to those dates.
    data_digest: String,
    calibration: Calibration,
    pub(super) predictor: Predictor,
}

/// One series' forecasts and interval radii, `[origin, step]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Forecasts {
    pub values: Vec<f64>,
    pub radii: Vec<Radii>,
}

impl Model {
    pub(super) fn new(spec: &Spec, fit: Fit, training: &Panel, task: &Task) -> Result<Self> {
        let mut calibration = Calibration::fit(training, &fit.held_out, task);
        if fit.held_out.is_empty() && !spec.is_baseline() {
            // With no held-out errors of its own yet, a model borrows the strongest baseline's.
            let baselines = Spec::baselines(training, task.season)
                .into_iter()
                .flat_map(|(_, spec)| Predictor::fit(&spec, training, task));
            let borrowed = baselines
                .map(|fit| Calibration::fit(training, &fit.held_out, task))
                .filter(|c| c.mean_score().is_finite());
            calibration = borrowed
                .min_by(|a, b| a.mean_score().total_cmp(&b.mean_score()))
                .unwrap_or(calibration);
        }
        let settings = Settings::new(spec, training, task)?;
        let seen = training.with_series(
            training
                .series
                .iter()
                .filter(|series| series.len() > 0)
                .cloned()
                .collect(),
        );
        Ok(Self {
            trained_until: seen
                .series
                .iter()
                .map(|series| (series.name.to_string(), series.times()[series.len() - 1]))
                .collect(),
            data_digest: settings.digest(&seen)?,
            spacing: training.spacing,
            predictor: fit.predictor,
            settings,
            calibration,
        })
    }

    pub(crate) fn describe(&self) -> String {
        self.predictor.describe()
    }

    pub(crate) fn loss_curve(&self) -> Option<&LossCurve> {
        self.predictor.loss_curve()
    }

    /// A combination's weights by member.
    pub(crate) fn weights(&self) -> IndexMap<String, f64> {
        match &self.predictor {
            Predictor::Combination(combination) => combination
                .members
                .iter()
                .map(|m| (m.name.clone(), m.weight))
                .collect(),
            _ => IndexMap::new(),
        }
    }

    pub(crate) fn last_training_date(&self) -> Option<Time> {
        self.trained_until.values().max().copied()
    }

    /// How many of a series' rows the model was trained on.
    pub(crate) fn rows_seen(&self, panel: &Panel, series: usize) -> usize {
        let series = &panel.series[series];
        self.trained_until
            .get(&*series.name)
            .map_or(0, |&last| series.rows_until(last))
    }

    /// Fails with the cause if the settings, or the rows that the model trained on, have changed.
    pub(crate) fn ensure_fresh(&self, settings: &Settings, panel: &Panel) -> Result<()> {
        let changed = self.settings.changed_keys(settings)?;
        ensure!(
            changed.is_empty(),
            "it is stale: {} changed since it was trained",
            list(changed, 4)
        );
        let mut seen = panel.slice(|series| 0..self.rows_seen(panel, series));
        seen.series.retain(|series| series.len() > 0);
        ensure!(
            self.settings.digest(&seen)? == self.data_digest,
            "it is stale: the rows that it was trained on have changed"
        );
        Ok(())
    }

    /// Fails with the cause if `panel` is not the kind of data that the model was trained on.
    pub(crate) fn ensure_fits(&self, panel: &Panel) -> Result<()> {
        let own = &self.settings.target;
        let target = panel.columns[0].name();
        ensure!(
            plain(own) == plain(target),
            "it forecasts `{own}`, but the target is now `{target}`"
        );
        panel.positions(&self.settings.columns)?;
        // A few daily rows around a holiday can look two or three days apart.
        let rows = panel.median_len();
        let ratio = panel.spacing.ticks() as f64 / self.spacing.ticks() as f64;
        let holiday =
            rows <= 10 && self.spacing.ticks() == crate::data::DAY && (1.0..7.0).contains(&ratio);
        ensure!(
            panel.spacing == self.spacing || rows < 2 || holiday,
            "it was trained on rows {} apart, but these are {} apart",
            self.spacing,
            panel.spacing
        );
        Ok(())
    }

    /// The earliest row of a series that can be forecast from; `None` for a series it never saw.
    pub(crate) fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        self.predictor.first_origin(panel, series)
    }

    /// Forecasts from each series' `rows`; `None` for a series with none, or too short a history.
    pub(crate) fn forecast(
        &self,
        panel: &Panel,
        rows: &[Range<usize>],
    ) -> Result<Vec<Option<Forecasts>>> {
        let horizon = self.settings.horizon;
        // Origins since training are replayed, so that their outcomes update the intervals.
        let replayed =
            rows.iter()
                .enumerate()
                .map(|(series, rows)| match self.first_origin(panel, series) {
                    Some(first) if first <= rows.start && !rows.is_empty() => {
                        let unseen = self.rows_seen(panel, series).saturating_sub(1);
                        unseen
                            .max(first)
                            .max(rows.start.saturating_sub(POOL + horizon))
                            .min(rows.start)..rows.end
                    }
                    _ => 0..0,
                });
        let replayed: Vec<Range<usize>> = replayed.collect();
        let values = self
            .predictor
            .forecast(panel, &origins(replayed.clone()), horizon, None)?;
        if values.iter().any(|value| !value.is_finite()) {
            bail!(
                "its forecasts are NaN or infinite\nhelp: look for extreme values in the data, or lower `learning_rate`"
            );
        }
        let mut rest = &values[..];
        let each: Vec<&[f64]> = replayed
            .iter()
            .map(|rows| rest.split_off(..rows.len() * horizon).unwrap_or_default())
            .collect();
        let forecasts = each.into_par_iter().enumerate().map(|(series, values)| {
            let first = replayed[series].start;
            let wanted = rows[series].start;
            let skipped = (!values.is_empty()).then(|| (wanted - first) * horizon)?;
            let radii = self
                .calibration
                .radii(&panel.series[series], first, values)
                .split_off(skipped);
            Some(Forecasts {
                values: values[skipped..].to_vec(),
                radii,
            })
        });
        Ok(forecasts.collect())
    }
}

//! A fitted model: its forecaster, its intervals, and a record of what it was trained on.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::Settings;
use super::contract::{Forecaster, Kind, Summary};
use crate::data::{Panel, Spacing, Time};
use crate::forecast::{Forecasts, Origin, Request};
use crate::validation::{Calibration, Importance, OutOfSample, POOL};
use crate::words::{list, plain};

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub kind: &'static Kind,
    pub settings: Settings,
    pub(super) spacing: Spacing,
    /// Each series' last training date.
    pub(super) trained_until: IndexMap<String, Time>,
    /// Of the rows up to those dates.
    pub(super) data_digest: String,
    pub(super) calibration: Calibration,
    pub(super) forecaster: Arc<dyn Forecaster>,
}

impl Model {
    pub(super) fn new(
        kind: &'static Kind,
        settings: Settings,
        forecaster: Arc<dyn Forecaster>,
        calibration: Calibration,
        training: &Panel,
    ) -> Result<Self> {
        let seen = training.clone().without_empty();
        let last_dates = seen
            .series
            .iter()
            .map(|series| (series.name.to_string(), series.times()[series.len() - 1]));
        Ok(Self {
            trained_until: last_dates.collect(),
            data_digest: settings.digest(&seen)?,
            spacing: training.spacing,
            kind,
            settings,
            calibration,
            forecaster,
        })
    }

    pub(crate) fn summary(&self) -> Summary {
        self.forecaster.summary()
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
        let changed = self.settings.changed_keys(settings);
        ensure!(
            changed.is_empty(),
            "it is stale: {} changed since it was trained",
            list(changed, 4)
        );
        let seen = panel
            .slice(|series| 0..self.rows_seen(panel, series))
            .without_empty();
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
        panel.positions(&self.settings.features)?;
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
        self.forecaster.first_origin(panel, series)
    }

    /// Uncalibrated forecasts from each series' `rows`. A series with too short a history gets none.
    pub(crate) fn out_of_sample(
        &self,
        panel: &Panel,
        rows: &[Range<usize>],
    ) -> Result<OutOfSample> {
        let horizon = self.settings.horizon;
        // Origins since training are replayed, so that their outcomes update the intervals.
        let replayed =
            rows.iter()
                .enumerate()
                .map(|(series, rows)| match self.first_origin(panel, series) {
                    Some(first) if first <= rows.start && !rows.is_empty() => {
                        let unseen = self.rows_seen(panel, series).saturating_sub(1);
                        let remembered = rows.start.saturating_sub(POOL + horizon);
                        unseen.max(first).max(remembered).min(rows.start)..rows.end
                    }
                    _ => 0..0,
                });
        let made = self
            .forecaster
            .out_of_sample(panel, Origin::list(replayed), horizon)?;
        ensure!(
            made.forecasts.points.iter().all(|point| point.is_finite()),
            "its forecasts are NaN or infinite\nhelp: look for extreme values in the data, or lower `learning_rate`"
        );
        Ok(made)
    }

    /// Each series' forecasts from its `rows`, out of `made`, with their intervals.
    pub(crate) fn calibrated(
        &self,
        panel: &Panel,
        made: &OutOfSample,
        rows: &[Range<usize>],
    ) -> Vec<Option<Forecasts>> {
        let horizon = self.settings.horizon;
        let of_series = |series: usize| {
            let start = made
                .origins
                .partition_point(|origin| origin.series < series);
            let end = made
                .origins
                .partition_point(|origin| origin.series <= series);
            let first = made.origins[start..end].first()?.row;
            let points = made.forecasts.points[start * horizon..end * horizon].to_vec();
            let all = self.calibration.apply(&panel.series[series], first, points);
            Some(all.slice((rows[series].start - first) * horizon..all.len()))
        };
        (0..panel.series.len())
            .into_par_iter()
            .map(of_series)
            .collect()
    }

    /// Permutation importance at the origins of `made`, whose outcomes must be in `panel`.
    pub(crate) fn importance(&self, panel: &Panel, made: &OutOfSample) -> Result<Importance> {
        if self.kind.is_baseline || made.origins.is_empty() {
            return Ok(Importance::default());
        }
        let first_origin = |series| self.first_origin(panel, series).unwrap_or(0);
        let forecast = |request: &Request| self.forecaster.forecast(request);
        Importance::measure(panel, made, &self.settings.features, first_origin, forecast)
    }
}

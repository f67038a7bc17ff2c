//! A fitted model: its forecaster, its intervals, and a record of what it was trained on.

use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::Settings;
use super::contract::{Forecaster, Kind, Summary};
use crate::data::{Panel, Spacing, Stride, Time};
use crate::forecast::{Forecasts, Levels, Origin, Request};
use crate::validation::{Calibration, Importance, OutOfSample, Prior, STORED_ORIGINS};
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
    pub(crate) fn out_of_sample(&self, panel: &Panel, rows: &[Stride]) -> Result<OutOfSample> {
        let horizon = self.settings.horizon;
        // Origins since training are replayed, so that their outcomes update the intervals.
        let replayed =
            rows.iter()
                .enumerate()
                .map(|(series, rows)| match self.first_origin(panel, series) {
                    Some(first) if first <= rows.first && rows.count > 0 => {
                        let unseen = self.rows_seen(panel, series).saturating_sub(1).max(first);
                        let earlier = rows.first.saturating_sub(unseen) / rows.step;
                        rows.extended_back(earlier.min(STORED_ORIGINS + horizon))
                    }
                    _ => Stride::NONE,
                });
        let made = self.forecaster.out_of_sample(
            panel,
            Origin::list(replayed.map(Stride::rows)),
            horizon,
        )?;
        ensure!(
            made.forecasts.points.iter().all(|point| point.is_finite()),
            "its forecasts are NaN or infinite\nhelp: look for extreme values in the data, or lower `learning_rate`"
        );
        Ok(made)
    }

    /// Each series' forecasts from its `rows`, out of `made`, with the quantiles of `levels`.
    pub(crate) fn calibrated(
        &self,
        panel: &Panel,
        made: &OutOfSample,
        rows: &[Stride],
        levels: &Levels,
    ) -> Vec<Option<Forecasts>> {
        let horizon = self.settings.horizon;
        let stride = rows.iter().map(|rows| rows.step).max().unwrap_or(1);
        let in_phase = self
            .common_phase(panel, made, stride)
            .and_then(|phase| self.calibration.at_phase(phase));
        let prior = Prior::new(
            in_phase.as_ref().unwrap_or(&self.calibration),
            horizon,
            stride,
            levels,
        );
        let of_series = |series: usize| {
            let start = made
                .origins
                .partition_point(|origin| origin.series < series);
            let end = made
                .origins
                .partition_point(|origin| origin.series <= series);
            (start < end).then(|| {
                let own = made.forecasts.slice(start * horizon..end * horizon);
                let all = prior.calibrate(
                    &panel.series[series],
                    panel.spacing,
                    &made.origins[start..end],
                    &own,
                );
                all.slice(all.len() - rows[series].count * horizon..all.len())
            })
        };
        (0..panel.series.len())
            .into_par_iter()
            .map(of_series)
            .collect()
    }

    /// The phase of the season at which a job with this stride always runs, if it does.
    fn common_phase(&self, panel: &Panel, made: &OutOfSample, stride: usize) -> Option<usize> {
        let season = self.calibration.season;
        let mut phases = Origin::by_series(&made.origins).map(|own| {
            panel
                .spacing
                .phase(panel.series[own[0].series].times()[own[0].row], season)
        });
        let first = phases.next()?;
        (stride.is_multiple_of(season) && phases.all(|phase| phase == first)).then_some(first)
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

//! A fitted model: its forecaster, its intervals, and a record of what it was trained on.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Settings;
use super::contract::{Forecaster, Kind, Summary};
use super::history::History;
use crate::data::{Panel, Stride, Time};
use crate::forecast::{Forecasts, Levels, Origin, Request};
use crate::parallel;
use crate::validation::{Calibration, Importance, OutOfSample, Prior, STORED_ORIGINS};

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub kind: &'static Kind,
    pub settings: Settings,
    pub history: History,
    pub making: Making,
    pub(super) calibration: Calibration,
    pub(super) forecaster: Arc<dyn Forecaster>,
}

/// How a model came to be, besides its settings and its rows. This is part of the file format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Making {
    /// A digest of the program, the device and whatever else would change a fit.
    pub circumstances: String,
    /// The options that overrode its config, as in `--set seed=1`.
    pub overrides: Vec<String>,
}

impl Model {
    pub(crate) fn made_with(self, making: Making) -> Self {
        Self { making, ..self }
    }

    pub(crate) fn summary(&self) -> Summary {
        self.forecaster.summary()
    }

    pub(crate) fn last_training_date(&self) -> Option<Time> {
        self.history.trained_until.values().max().copied()
    }

    /// How many of a series' rows the model was trained on.
    pub(crate) fn rows_seen(&self, panel: &Panel, series: usize) -> usize {
        self.history.rows_seen(&panel.series[series])
    }

    /// The earliest row of a series that can be forecast from; `None` for a series it never saw.
    pub(crate) fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        self.forecaster.first_origin(panel, series)
    }

    /// Uncalibrated forecasts from each series' `rows`. A series with too short a history gets none.
    pub(crate) fn out_of_sample(
        &self,
        panel: &Panel,
        rows: &[Stride],
        wants_means: bool,
    ) -> Result<OutOfSample> {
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
        let origins = Origin::list(replayed.map(Stride::rows));
        let forecasts = self.forecaster.forecast(&Request {
            wants_means,
            ..Request::new(panel, &origins, horizon)
        })?;
        let made = OutOfSample { origins, forecasts };
        ensure!(
            made.forecasts.points.iter().all(|point| point.is_finite()),
            "its forecasts are NaN or infinite\n\
             help: look for extreme values in the data, or lower `learning_rate`"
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
                    &panel.calendar,
                    &made.origins[start..end],
                    &own,
                );
                all.slice(all.len() - rows[series].count * horizon..all.len())
            })
        };
        parallel::map(0..panel.series.len(), of_series)
    }

    /// The phase of the season at which a job with this stride always runs, if it does.
    fn common_phase(&self, panel: &Panel, made: &OutOfSample, stride: usize) -> Option<usize> {
        let season = self.calibration.season;
        let mut phases = Origin::by_series(&made.origins).map(|own| {
            panel
                .calendar
                .phase(panel.series[own[0].series].times()[own[0].row], season)
        });
        let first = phases.next()?;
        (stride.is_multiple_of(season) && phases.all(|phase| phase == first)).then_some(first)
    }

    /// Permutation importance at the origins of `made`, whose outcomes must be in `panel`.
    pub(crate) fn importance(
        &self,
        panel: &Panel,
        made: &OutOfSample,
        wants_means: bool,
    ) -> Result<Importance> {
        if self.kind.is_baseline || made.origins.is_empty() {
            return Ok(Importance::default());
        }
        let first_origin = |series| self.first_origin(panel, series).unwrap_or(0);
        let forecast = |request: &Request| {
            self.forecaster.forecast(&Request {
                wants_means,
                ..*request
            })
        };
        Importance::measure(panel, made, &self.settings.features, first_origin, forecast)
    }
}

//! Runs a model again from earlier origins, to see how the totals of its forecasts came out.

use std::ops::Range;

use anyhow::Result;

use super::model::Model;
use crate::data::{Panel, Seasons, Stride};
use crate::forecast::{Levels, Margins, Origin, Request, Sum};
use crate::parallel;
use crate::validation::{Calibration, Moment, OutOfSample, Record, Replay, Replayed, Tails};

/// A series' origins that are replayed, and the fewest that a large panel's are.
const ORIGINS: usize = 160;
const LEAST_ORIGINS: usize = 24;

/// The forecasts that a large panel's replay may take in all, and that are held at once.
const FORECASTS: usize = 4_000_000;
const FORECASTS_AT_ONCE: usize = 500_000;

/// Origins closer than this part of a horizon add little.
const ORIGINS_A_HORIZON: usize = 4;

/// The first part of a series, out of so many, is too short a history to judge a model by.
const PARTS: usize = 5;

impl Model {
    /// For each of `sums`, from each series' `rows`.
    pub(crate) fn margins(
        &self,
        panel: &Panel,
        rows: &[Stride],
        sums: &[Sum],
        levels: &Levels,
    ) -> Result<Vec<Margins>> {
        if sums.is_empty() {
            return Ok(Vec::new());
        }
        let replay = self.replay(panel, rows)?;
        let tails = Tails::of(levels);
        Ok(parallel::flat_map(
            sums.iter().enumerate(),
            |(index, sum)| replay.margins(index, sum, &tails),
        ))
    }

    fn replay(&self, panel: &Panel, rows: &[Stride]) -> Result<Replay> {
        let horizon = self.settings.horizon;
        let origins = (FORECASTS / (horizon * panel.series.len())).clamp(LEAST_ORIGINS, ORIGINS);
        let reach = (ORIGINS * horizon.div_ceil(ORIGINS_A_HORIZON)).min(panel.median_len());
        let mut replay = Replay {
            records: Vec::new(),
            stride: reach
                .div_ceil(origins)
                .max(horizon.div_ceil(ORIGINS_A_HORIZON)),
            optimism: 1.0,
            horizon,
        };
        let at_once = (FORECASTS_AT_ONCE / (origins * horizon)).max(1);
        for (series, rows) in panel.series.chunks(at_once).zip(rows.chunks(at_once)) {
            let part = panel.with_series(series.to_vec());
            let earlier = rows.iter().enumerate().map(|(series, &rows)| {
                self.earlier(&part, series, rows, origins, replay.stride)
                    .step_by(replay.stride)
            });
            let origins = Origin::list(earlier);
            let forecasts = self.forecaster.forecast(&Request {
                wants_means: true,
                ..Request::new(&part, &origins, horizon)
            })?;
            let made = OutOfSample { origins, forecasts };
            if replay.records.is_empty() {
                replay.optimism = self.optimism(&part, &made);
            }
            replay.records.extend(self.records(&part, rows, &made));
        }
        Ok(replay)
    }

    /// The rows from which some of `rows` know a whole horizon. It starts whole strides before them.
    fn earlier(
        &self,
        panel: &Panel,
        series: usize,
        rows: Stride,
        origins: usize,
        stride: usize,
    ) -> Range<usize> {
        let Some((first, last)) = self.first_origin(panel, series).zip(rows.rows().last()) else {
            return 0..0;
        };
        let back = rows.first.saturating_sub(first.max(rows.first / PARTS)) / stride;
        (rows.first - back.min(origins) * stride).max(first)
            ..(last + 1).saturating_sub(self.settings.horizon)
    }

    /// The model was trained on most of the replayed rows, so its held-out errors set the size.
    fn optimism(&self, panel: &Panel, made: &OutOfSample) -> f64 {
        let seen =
            made.only(|origin| origin.row + made.horizon() < self.rows_seen(panel, origin.series));
        let training = panel.slice(|series| 0..self.rows_seen(panel, series));
        let seasons = Seasons {
            main: Some(self.calibration.volatility.lag),
            ..Seasons::default()
        };
        let ratio = self.calibration.median_size()
            / Calibration::fit(&training, &seen, seasons).median_size();
        if ratio.is_finite() {
            ratio.max(1.0)
        } else {
            1.0
        }
    }

    fn records(&self, panel: &Panel, rows: &[Stride], made: &OutOfSample) -> Vec<Record> {
        let moment = |Origin { series, row }| {
            let series = &panel.series[series];
            Moment {
                position: panel.calendar.position(series.times()[row]),
                volatility: self.calibration.volatility.at(series, row),
            }
        };
        let record = |(series, rows): (usize, &Stride)| Record {
            replayed: Vec::new(),
            asked: rows
                .rows()
                .map(|row| moment(Origin { series, row }))
                .collect(),
            is_never_negative: panel.series[series]
                .slice(0..panel.series[series].len().min(rows.first + 1))
                .is_never_negative(),
        };
        let mut records: Vec<Record> = rows.iter().enumerate().map(record).collect();
        for (index, &origin) in made.origins.iter().enumerate() {
            let series = &panel.series[origin.series];
            let outcomes = &series.actuals()[origin.row + 1..];
            records[origin.series].replayed.push(Replayed {
                moment: moment(origin),
                settled: panel
                    .calendar
                    .position(series.times()[origin.row + made.horizon()]),
                errors: outcomes
                    .iter()
                    .zip(made.points(index))
                    .map(|(outcome, point)| (outcome - point) as f32)
                    .collect(),
            });
        }
        records
    }
}

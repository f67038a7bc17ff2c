//! The one table that `evaluate`, `backtest`, `score` and `forecast` all build.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Distribution, Levels};
use crate::data::Time;
use crate::statistics::mean;
use crate::words::plain;

#[derive(Clone, Debug)]
pub(crate) struct ForecastTable {
    /// The data file's name.
    pub data: String,
    pub target: String,
    pub series: Vec<String>,
    /// In order of series, origin and step.
    pub rows: Vec<Row>,
    pub models: Vec<ModelColumn>,
}

/// Unknown values are NaN.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub series: usize,
    pub fold: usize,
    pub origin: Time,
    pub date: Time,
    /// From 1.
    pub step: usize,
    pub actual: f64,
    /// The actual at the origin.
    pub last: f64,
    /// What MASE divides by.
    pub scale: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct ModelColumn {
    pub name: String,
    pub is_baseline: bool,
    pub values: Vec<f64>,
    pub intervals: Vec<Interval>,
}

#[derive(Clone, Debug)]
pub(crate) struct Interval {
    /// In percent.
    pub level: f64,
    /// NaN where undefined.
    pub bounds: Vec<[f64; 2]>,
}

impl ModelColumn {
    pub(crate) fn new(name: &str, is_baseline: bool, levels: &Levels) -> Self {
        let interval = |&level| Interval {
            level,
            bounds: Vec::new(),
        };
        Self {
            name: name.to_owned(),
            is_baseline,
            values: Vec::new(),
            intervals: levels.percents().iter().map(interval).collect(),
        }
    }

    /// Of its first interval at `row`, if it has one.
    pub(crate) fn width(&self, row: usize) -> Option<f64> {
        let [low, high] = self.intervals.first()?.bounds[row];
        Some(high - low)
    }

    /// `forecast` has the quantiles of this column's [`Levels::probabilities`].
    pub(super) fn push(&mut self, forecast: Option<Distribution>) {
        self.values
            .push(forecast.map_or(f64::NAN, |forecast| forecast.point));
        let middle = self.intervals.len();
        for (index, interval) in self.intervals.iter_mut().enumerate() {
            let bounds = |forecast: Distribution| {
                [
                    forecast.quantiles[middle - 1 - index],
                    forecast.quantiles[middle + index],
                ]
            };
            interval.bounds.push(forecast.map_or([f64::NAN; 2], bounds));
        }
    }

    /// The model's columns in `predictions.csv`.
    pub(crate) fn labels(&self) -> impl Iterator<Item = String> {
        let bounds = self.intervals.iter().flat_map(|interval| {
            ["lo", "hi"].map(|bound| format!("{}-{bound}-{}", self.name, interval.level))
        });
        [self.name.clone()].into_iter().chain(bounds)
    }

    /// One row's values under [`Self::labels`].
    pub(crate) fn cells(&self, row: usize) -> impl Iterator<Item = f64> {
        [self.values[row]].into_iter().chain(
            self.intervals
                .iter()
                .flat_map(move |interval| interval.bounds[row]),
        )
    }
}

impl ForecastTable {
    pub(crate) fn new(data: &str, target: &str, models: Vec<ModelColumn>) -> Self {
        Self {
            data: data.to_owned(),
            target: target.to_owned(),
            series: Vec::new(),
            rows: Vec::new(),
            models,
        }
    }

    /// Makes room at once, so that a large table is never copied as it grows.
    pub(crate) fn reserve(&mut self, rows: usize) {
        self.rows.reserve_exact(rows);
        for model in &mut self.models {
            model.values.reserve_exact(rows);
            model
                .intervals
                .iter_mut()
                .for_each(|interval| interval.bounds.reserve_exact(rows));
        }
    }

    /// Adds a row, with each model's forecast of it. A series' rows come together.
    pub(crate) fn push<'a>(
        &mut self,
        series: &str,
        row: Row,
        forecasts: impl IntoIterator<Item = Option<Distribution<'a>>>,
    ) {
        if self.series.last().is_none_or(|last| last != series) {
            self.series.push(series.to_owned());
        }
        self.rows.push(Row {
            series: self.series.len() - 1,
            ..row
        });
        for (model, forecast) in self.models.iter_mut().zip(forecasts) {
            model.push(forecast);
        }
    }

    /// Adds a row with the forecasts at `index` of `other`, by each model's name and each level.
    pub(crate) fn push_from(&mut self, series: &str, row: Row, other: &Self, index: usize) {
        self.push(series, row, []);
        for model in &mut self.models {
            let theirs = other.model(&model.name);
            model
                .values
                .push(theirs.map_or(f64::NAN, |theirs| theirs.values[index]));
            for interval in &mut model.intervals {
                let found = theirs.and_then(|theirs| {
                    theirs
                        .intervals
                        .iter()
                        .find(|own| own.level == interval.level)
                });
                interval
                    .bounds
                    .push(found.map_or([f64::NAN; 2], |found| found.bounds[index]));
            }
        }
    }

    pub(crate) fn model(&self, name: &str) -> Option<&ModelColumn> {
        self.models.iter().find(|model| model.name == name)
    }

    /// Each series' rows.
    pub(crate) fn by_series(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let range = |rows: &[Row]| {
            end += rows.len();
            end - rows.len()..end
        };
        self.rows
            .chunk_by(|a, b| a.series == b.series)
            .map(range)
            .collect()
    }

    pub(crate) fn horizon(&self) -> usize {
        self.rows.iter().map(|row| row.step).max().unwrap_or(1)
    }

    pub(crate) fn naive(&self) -> Option<usize> {
        self.models
            .iter()
            .position(|model| plain(&model.name) == "naive")
    }

    /// Row numbers by `key`.
    pub(crate) fn group_by<K: Ord>(&self, key: impl Fn(&Row) -> K) -> BTreeMap<K, Vec<usize>> {
        let mut groups = BTreeMap::<K, Vec<usize>>::new();
        self.rows
            .iter()
            .enumerate()
            .for_each(|(index, row)| groups.entry(key(row)).or_default().push(index));
        groups
    }

    /// The levels at which every model has an interval.
    pub(crate) fn common_levels(&self) -> Vec<f64> {
        let levels = self.models[0]
            .intervals
            .iter()
            .map(|interval| interval.level);
        let has =
            |model: &ModelColumn, level: f64| model.intervals.iter().any(|own| own.level == level);
        levels
            .filter(|&level| self.models.iter().all(|model| has(model, level)))
            .collect()
    }

    /// The mean pinball loss of the point, as the median, and of the bounds at `levels`.
    pub(crate) fn pinball(&self, model: usize, row: usize, levels: &[f64]) -> f64 {
        let model = &self.models[model];
        let loss = |quantile: f64, probability: f64| {
            let miss = self.rows[row].actual - quantile;
            miss * (probability - f64::from(miss < 0.0))
        };
        let intervals = model
            .intervals
            .iter()
            .filter(|interval| levels.contains(&interval.level));
        let bounds = intervals.flat_map(|interval| {
            let [low, high] = interval.bounds[row];
            let tail = (100.0 - interval.level) / 200.0;
            [loss(low, tail), loss(high, 1.0 - tail)]
        });
        mean(bounds.chain([loss(model.values[row], 0.5)]))
    }

    pub(crate) fn error(&self, model: usize, row: usize) -> f64 {
        self.models[model].values[row] - self.rows[row].actual
    }
}

//! The one table that `evaluate`, `backtest`, `score` and `forecast` all build.

use std::collections::BTreeMap;

use crate::data::Time;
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
    pub(crate) fn horizon(&self) -> usize {
        self.rows.iter().map(|row| row.step).max().unwrap_or(1)
    }

    pub(crate) fn naive(&self) -> Option<usize> {
        self.models
            .iter()
            .position(|model| plain(&model.name) == "naive")
    }

    /// Row numbers by `key`, in order of the key.
    pub(crate) fn group_by<K: Ord>(&self, key: impl Fn(&Row) -> K) -> Vec<(K, Vec<usize>)> {
        let mut groups = BTreeMap::<K, Vec<usize>>::new();
        self.rows
            .iter()
            .enumerate()
            .for_each(|(index, row)| groups.entry(key(row)).or_default().push(index));
        groups.into_iter().collect()
    }

    pub(crate) fn error(&self, model: usize, row: usize) -> f64 {
        self.models[model].values[row] - self.rows[row].actual
    }
}

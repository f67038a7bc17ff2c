//! How each known column is read, chosen from the training rows.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::data::{Panel, Role, SERIES_EXAMINED, Series};
use crate::sorting;
use crate::statistics::{changes, inverse, quantile, root_mean_square, thin};

/// The quantiles at which a number's effect may bend.
const BENDS: [f64; 6] = [0.05, 0.2, 0.4, 0.6, 0.8, 0.95];

// A number with fewer distinct values, or fewer changes a series, has a straight effect.
const LEAST_VALUES_TO_BEND: usize = 6;
const LEAST_CHANGES_TO_BEND: usize = 20;

/// An effect goes on for this share of the training range beyond it, and is then level.
const REACH: f64 = 1.0;

/// Rarer categories or named days than so many have only the common effect.
const MOST_NAMES: usize = 40;

/// This is part of the file format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Input {
    pub name: String,
    pub form: Form,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Form {
    Number(Scale),
    Category { usual: f64, others: Vec<f64> },
    Holidays { names: Vec<String> },
}

/// Brings a number's departures from each series' usual value to a scale that all series share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Scale {
    /// Whether departures are shares of the usual value, as a price's are.
    is_relative: bool,
    factor: f64,
    bounds: [f64; 2],
    pub bends: Vec<f64>,
}

impl Input {
    pub(super) fn of(training: &Panel, column: usize) -> Self {
        let sample: Vec<&Series> = thin(&training.series, SERIES_EXAMINED).collect();
        let form = match (training.columns[column].role, &training.calendar.holidays) {
            (Role::Holidays, Some(holidays)) => {
                let times = sample
                    .iter()
                    .max_by_key(|series| series.len())
                    .map_or(&[][..], |series| series.times());
                let days = times.iter().map(|&time| training.calendar.days_of(time));
                let names = by_frequency(days.flat_map(|days| holidays.within(days)));
                Form::Holidays {
                    names: names.into_iter().map(str::to_owned).collect(),
                }
            }
            (Role::Category, _) => {
                let codes = training
                    .series
                    .iter()
                    .flat_map(|series| written(series, column));
                let mut codes = by_frequency(codes.map(f64::to_bits))
                    .into_iter()
                    .map(f64::from_bits);
                Form::Category {
                    usual: codes.next().unwrap_or(0.0),
                    others: codes.collect(),
                }
            }
            _ => Form::Number(Scale::of(&training.series, column)),
        };
        Self {
            name: training.columns[column].label.clone(),
            form,
        }
    }
}

fn written(series: &Series, column: usize) -> impl Iterator<Item = f64> + Clone {
    series
        .column(column)
        .iter()
        .copied()
        .filter(|value| value.is_finite())
}

/// A series' median, or 0 if it has no value.
pub(super) fn usual_value(series: &Series, column: usize) -> f64 {
    Some(quantile(written(series, column).collect(), 0.5))
        .filter(|value| value.is_finite())
        .unwrap_or(0.0)
}

fn by_frequency<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut counts = IndexMap::<T, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    sorting::by(&mut counts, |(_, first), (_, second)| second.cmp(first));
    counts
        .into_iter()
        .map(|(item, _)| item)
        .take(MOST_NAMES)
        .collect()
}

impl Scale {
    fn of(all: &[Series], column: usize) -> Self {
        let mut scale = Self {
            is_relative: all
                .iter()
                .flat_map(|series| written(series, column))
                .all(|value| value > 0.0),
            factor: 1.0,
            bounds: [f64::MIN, f64::MAX],
            bends: Vec::new(),
        };
        let mut departures = Vec::new();
        for series in all {
            let usual = usual_value(series, column);
            departures.extend(written(series, column).map(|value| scale.departure(value, usual)));
        }
        departures.sort_by(f64::total_cmp);
        scale.factor = inverse(root_mean_square(departures.iter().copied()));
        let at = |share: f64| {
            departures
                .get((share * departures.len().saturating_sub(1) as f64) as usize)
                .map_or(0.0, |value| scale.factor * value)
        };
        let [least, most] = [0.0, 1.0].map(at);
        scale.bounds = [
            least - REACH * (most - least),
            most + REACH * (most - least),
        ];
        let changes = all
            .iter()
            .flat_map(|series| changes(series.column(column), 1))
            .filter(|change| change.abs() > 0.0);
        if departures.chunk_by(|a, b| a == b).count() >= LEAST_VALUES_TO_BEND
            && changes.count() >= LEAST_CHANGES_TO_BEND * all.len()
        {
            scale.bends = BENDS.map(at).into();
            scale.bends.dedup();
        }
        scale
    }

    /// Zero where there is no value.
    pub(super) fn departure(&self, value: f64, usual: f64) -> f64 {
        let unit = if self.is_relative { usual } else { 1.0 };
        let departure = self.factor * (value - usual) / unit;
        if departure.is_finite() {
            departure.clamp(self.bounds[0], self.bounds[1])
        } else {
            0.0
        }
    }
}

//! Sums of forecasts: over the horizon, over series, or both.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::distribution::Distribution;
use super::levels::Levels;
use super::table::{ForecastTable, ModelColumn};
use crate::data::{Calendar, Dataset, Time};

const HORIZON: &str = "horizon";
const ALL: &str = "all";

/// What `forecast.totals` asks for.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct TotalsSpec {
    pub over_horizon: bool,
    over_all: bool,
    /// The columns whose values group the series.
    pub columns: Vec<String>,
}

/// Some series that are added up, date by date or over the horizon too.
pub(crate) struct Sum {
    /// As in `horizon`, `state` or `state+horizon`.
    pub by: String,
    pub name: String,
    pub members: Vec<usize>,
    pub over_horizon: bool,
}

/// How far a sum's bounds lie from its point, at one origin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Margins {
    pub sum: usize,
    /// The origin's, on the calendar.
    pub position: i64,
    /// The series that are forecast from there.
    pub members: usize,
    pub is_never_negative: bool,
    /// `[step, probability]`; over the horizon there is one step.
    pub offsets: Vec<f64>,
}

#[derive(Debug)]
pub(crate) struct Totals {
    pub rows: Vec<Total>,
    pub models: Vec<ModelColumn>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Total {
    pub by: String,
    pub series: String,
    pub origin: Time,
    pub date: Time,
    /// The last date that it includes.
    pub until: Time,
    #[serde(skip)]
    pub actual: f64,
}

impl TotalsSpec {
    pub(crate) fn new(mut names: Vec<String>) -> Self {
        let mut take = |word: &str| {
            names
                .extract_if(.., |name| name.trim().eq_ignore_ascii_case(word))
                .count()
                > 0
        };
        Self {
            over_horizon: take(HORIZON),
            over_all: take(ALL),
            columns: names,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.over_horizon && !self.joins_series()
    }

    pub(crate) fn joins_series(&self) -> bool {
        self.over_all || !self.columns.is_empty()
    }

    pub(crate) fn sums(&self, data: &Dataset) -> Vec<Sum> {
        let series = &data.panel.series;
        let own_totals = if self.joins_series() {
            data.panel.own_totals()
        } else {
            Vec::new()
        };
        let mut sums = Vec::new();
        let mut add = |by: &str, name_of: &dyn Fn(usize) -> String, over_horizon: bool| {
            let mut groups = IndexMap::<String, Vec<usize>>::new();
            // A total that the file has already would be counted twice.
            let is_part = |&index: &usize| by == HORIZON || !own_totals[index];
            (0..series.len())
                .filter(is_part)
                .for_each(|index| groups.entry(name_of(index)).or_default().push(index));
            sums.extend(groups.into_iter().map(|(name, members)| Sum {
                by: by.to_owned(),
                name,
                members,
                over_horizon,
            }));
        };
        if self.over_horizon {
            add(HORIZON, &|index| data.panel.label(index).to_owned(), true);
        }
        for (place, by) in self
            .columns
            .iter()
            .map(String::as_str)
            .chain(self.over_all.then_some(ALL))
            .enumerate()
        {
            let name_of = |index: usize| {
                let own = data
                    .groups
                    .get(&*series[index].name)
                    .and_then(|groups| groups.get(place));
                own.map_or(ALL, String::as_str).to_owned()
            };
            add(by, &name_of, false);
            if self.over_horizon {
                add(&format!("{by}+{HORIZON}"), &name_of, true);
            }
        }
        sums
    }
}

impl Totals {
    /// The points are sums of the table's own, so the two add up exactly. `margins` are by model.
    pub(crate) fn of(
        table: &ForecastTable,
        data: &Dataset,
        sums: &[Sum],
        margins: &[Vec<&Margins>],
        levels: &Levels,
    ) -> Self {
        let column = |model: &ModelColumn| ModelColumn::new(&model.name, model.is_baseline, levels);
        let mut totals = Self {
            rows: Vec::new(),
            models: table.models.iter().map(column).collect(),
        };
        let by_series = table.group_by(|row| &table.series[row.series][..]);
        let margins: Vec<BTreeMap<(usize, i64), &Margins>> = margins
            .iter()
            .map(|own| {
                own.iter()
                    .map(|&each| ((each.sum, each.position), each))
                    .collect()
            })
            .collect();
        let each = levels.probabilities().len();
        let horizon = table.horizon();
        for (index, sum) in sums.iter().enumerate() {
            let members = sum
                .members
                .iter()
                .filter_map(|&member| by_series.get(data.panel.label(member)));
            for (cell, rows) in cells(table, &data.panel.calendar, sum, members.flatten().copied())
            {
                // A gap leaves a total without its outcome.
                let members = margins
                    .iter()
                    .filter_map(|own| own.get(&(index, cell.position)))
                    .map(|own| own.members)
                    .min();
                let is_scored = !table.rows[rows[0]].actual.is_nan();
                if is_scored
                    && Some(rows.len())
                        != members
                            .map(|members| members * if sum.over_horizon { horizon } else { 1 })
                {
                    continue;
                }
                let parts = rows.iter().map(|&row| &table.rows[row]);
                let first = &table.rows[rows[0]];
                totals.rows.push(Total {
                    by: sum.by.clone(),
                    series: sum.name.clone(),
                    origin: first.origin,
                    date: first.date,
                    until: parts
                        .clone()
                        .map(|row| row.date)
                        .max()
                        .unwrap_or(first.date),
                    actual: parts.map(|row| row.actual).sum(),
                });
                for ((model, source), margins) in
                    totals.models.iter_mut().zip(&table.models).zip(&margins)
                {
                    let point: f64 = rows.iter().map(|&row| source.values[row]).sum();
                    let quantiles = margins
                        .get(&(index, cell.position))
                        .and_then(|own| own.bounds(point, cell.step, each));
                    let quantiles = quantiles.unwrap_or_else(|| vec![f64::NAN; each]);
                    model.push(Some(Distribution {
                        point,
                        quantiles: &quantiles,
                    }));
                }
            }
        }
        totals
    }
}

impl Margins {
    fn bounds(&self, point: f64, step: usize, each: usize) -> Option<Vec<f64>> {
        let bound = |offset: &f64| {
            if self.is_never_negative && point + offset < 0.0 {
                0.0
            } else {
                point + offset
            }
        };
        Some(
            self.offsets
                .chunks(each)
                .nth(step)?
                .iter()
                .map(bound)
                .collect(),
        )
    }
}

/// One figure of a sum.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    position: i64,
    /// From 0.
    step: usize,
}

fn cells(
    table: &ForecastTable,
    calendar: &Calendar,
    sum: &Sum,
    rows: impl Iterator<Item = usize>,
) -> BTreeMap<Cell, Vec<usize>> {
    let mut cells = BTreeMap::<Cell, Vec<usize>>::new();
    let mut looks_ahead = false;
    for index in rows {
        let row = &table.rows[index];
        looks_ahead |= row.actual.is_nan();
        let cell = Cell {
            position: calendar.position(row.origin),
            step: if sum.over_horizon { 0 } else { row.step - 1 },
        };
        cells.entry(cell).or_default().push(index);
    }
    // A series that has ended is no part of its group's future.
    let latest = cells.keys().next_back().map(|cell| cell.position);
    cells.retain(|cell, _| !looks_ahead || Some(cell.position) == latest);
    cells
}

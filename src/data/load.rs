//! From files to the panel that an experiment runs on.

use anyhow::{Context, Result, ensure};
use chrono::Datelike;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::covariate::End;
use super::read::{ReadOptions, Source};
use super::table::Numbers;
use super::time::{DAY, Time};
use super::{Column, Covariate, Panel, Role, Series, Spacing, Table, quality};
use crate::words::{count, list, plain};

/// A calendar feature's name, and where in its cycle a row falls, from 0 to 1.
type Cycle = (&'static str, fn(Time) -> f64);

const CALENDAR: [Cycle; 3] = [
    ("weekday", |time| {
        f64::from(time.local().weekday().num_days_from_monday()) / 7.0
    }),
    ("hour", |time| {
        time.local_ticks().rem_euclid(DAY) as f64 / DAY as f64
    }),
    ("month", |time| f64::from(time.local().month0()) / 12.0),
];

/// Files of a glob that are warned about; the rest are counted.
const MOST_WARNINGS: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct DataSpec {
    /// A file, or a glob with a file a series.
    pub source: Source,
    pub target: Option<String>,
    pub season: Option<usize>,
    pub read: ReadOptions,
    pub covariates: Vec<Covariate>,
}

pub(crate) struct Dataset {
    /// The data file's name.
    pub name: String,
    pub panel: Panel,
    pub warnings: Vec<String>,
    /// By covariate.
    pub covariate_ends: IndexMap<String, End>,
}

impl DataSpec {
    /// Loads the target, the prices beside it, the covariates and any further `features`.
    pub(crate) fn load(&self, features: &[String]) -> Result<Dataset> {
        let files = self.source.files()?;
        let tables: Vec<Result<Table>> = files
            .par_iter()
            .map(|(_, source)| Table::read(source, &self.read, false))
            .collect();
        let tables = tables.into_iter().collect::<Result<Vec<_>>>()?;
        let (mut columns, calendar, mut defaults) = self.choose_columns(&tables[0], features)?;

        let mut warnings = Vec::new();
        let mut parts = Vec::new();
        for ((stem, _), table) in files.iter().zip(tables) {
            for (name, times, values) in model_rows(&table, &columns, &mut warnings)? {
                parts.push((
                    if name.is_empty() { stem.clone() } else { name },
                    times,
                    values,
                ));
            }
        }
        if warnings.len() > MOST_WARNINGS {
            let more = warnings.split_off(MOST_WARNINGS).len();
            warnings.push(format!("{} like these", count(more, "more warning")));
        }
        // Results must not depend on the order of the rows. H2 comes before H10.
        parts.sort_by_cached_key(|(name, ..)| {
            (
                name.trim_end_matches(char::is_numeric).to_owned(),
                name.len(),
                name.clone(),
            )
        });
        let twice = parts.windows(2).find(|pair| pair[0].0 == pair[1].0);
        ensure!(
            twice.is_none(),
            "series `{}` is in more than one file",
            twice.map_or("", |pair| &pair[0].0)
        );
        let numbered = parts.iter().filter(|part| part.1[0].is_step()).count();
        ensure!(
            !parts.is_empty(),
            "{}: the target has no values but zeros",
            self.source.name()
        );
        ensure!(
            numbered == 0 || numbered == parts.len(),
            "some files of {} have dates and others do not",
            self.source.name()
        );
        let spacing = Spacing::of(parts.iter().map(|part| &part.1[..]));

        let mut covariate_ends = IndexMap::new();
        for covariate in &self.covariates {
            let about = || format!("covariate `{}`", covariate.name);
            let observations = covariate.read(&mut warnings).with_context(about)?;
            let mut ends = Vec::new();
            for (_, times, values) in &mut parts {
                let (joined, end) = observations.join(times, spacing).with_context(about)?;
                values.push(joined);
                ends.extend(end);
            }
            ensure!(
                !ends.is_empty(),
                "{} starts on {}, after all of the target's rows",
                about(),
                observations.first_date()
            );
            covariate_ends.extend(
                ends.into_iter()
                    .max()
                    .map(|end| (covariate.name.clone(), end)),
            );
            defaults.push(columns.len());
            columns.push(Column {
                delay: Some(covariate.delay),
                ..Column::new(&covariate.name, Role::Other)
            });
        }
        for (name, phase) in calendar {
            ensure!(
                numbered == 0,
                "the feature `{name}` needs dates, and the rows of {} are only numbered",
                self.source.name()
            );
            parts.iter_mut().for_each(|(_, times, values)| {
                values.push(times.iter().copied().map(phase).collect())
            });
            columns.push(Column::new(name, Role::Calendar));
        }
        let series = parts
            .into_iter()
            .map(|(name, times, values)| Series::new(&name, times, values))
            .collect();
        let panel = Panel {
            columns: columns.into(),
            default_features: defaults.into(),
            series,
            spacing,
        };
        Ok(Dataset {
            name: self.source.name(),
            panel,
            warnings,
            covariate_ends,
        })
    }

    /// The file's columns to load, the calendar features asked for, and the default features.
    fn choose_columns(
        &self,
        table: &Table,
        features: &[String],
    ) -> Result<(Vec<Column>, Vec<Cycle>, Vec<usize>)> {
        let mut columns = vec![table.target(self.target.as_deref())?.column.clone()];
        if columns[0].role.is_price() {
            let prices = Role::PRICES
                .into_iter()
                .filter(|&role| role != columns[0].role)
                .filter_map(|role| table.with_role(role));
            let prices: Vec<_> = prices
                .filter(|numbers| numbers.values.iter().any(|value| value.abs() > 0.0))
                .collect();
            columns.extend(prices.into_iter().map(|numbers| numbers.column.clone()));
        }
        let defaults = (0..columns.len()).collect();
        for Covariate { name, .. } in &self.covariates {
            ensure!(
                !table.has(name),
                "covariate `{name}` has the name of a column of {}\nhelp: rename the covariate",
                table.name
            );
        }
        let mut calendar = Vec::new();
        for name in features.iter().filter(|name| {
            !self
                .covariates
                .iter()
                .any(|covariate| plain(&covariate.name) == plain(name))
        }) {
            match CALENDAR
                .into_iter()
                .find(|cycle| cycle.0 == plain(name) && !table.has(name))
            {
                Some(cycle) if calendar.iter().any(|(known, _)| *known == cycle.0) => {}
                Some(cycle) => calendar.push(cycle),
                None => {
                    let column = &table.column(name)?.column;
                    columns.extend((!columns.contains(column)).then(|| column.clone()));
                }
            }
        }
        Ok((columns, calendar, defaults))
    }
}

/// A series' name, times and columns.
type Rows = (String, Vec<Time>, Vec<Vec<f64>>);

/// The rows that have a target, with gaps in the features filled from the past.
fn model_rows(table: &Table, columns: &[Column], warnings: &mut Vec<String>) -> Result<Vec<Rows>> {
    let sources = columns
        .iter()
        .map(|column| table.column(column.name()))
        .collect::<Result<Vec<&Numbers>>>()?;
    let no_zeros: Vec<bool> = sources
        .iter()
        .map(|numbers| quality::zero_is_missing(table, numbers))
        .collect();
    let value = |column: usize, row: usize| {
        Some(sources[column].values[row])
            .filter(|&value| value.is_finite() && !(no_zeros[column] && value == 0.0))
    };
    warnings.extend(table.warnings.iter().cloned());
    warnings.extend(
        sources
            .iter()
            .flat_map(|numbers| quality::warnings(table, numbers)),
    );
    let mut gaps = vec![Vec::new(); columns.len()];
    let mut series = Vec::new();
    for (name, rows) in &table.series {
        let mut times = Vec::with_capacity(rows.len());
        let mut values = vec![Vec::with_capacity(rows.len()); columns.len()];
        let mut latest = vec![f64::NAN; columns.len()];
        for row in rows.clone() {
            let has_target = value(0, row).is_some();
            for (column, latest) in latest.iter_mut().enumerate() {
                match value(column, row) {
                    Some(value) => *latest = value,
                    None if has_target || column == 0 => gaps[column].push(table.times[row]),
                    None => {}
                }
            }
            if has_target {
                times.push(table.times[row]);
                values
                    .iter_mut()
                    .zip(&latest)
                    .for_each(|(values, &latest)| values.push(latest));
            }
        }
        series.extend((!times.is_empty()).then(|| (name.clone(), times, values)));
    }
    for (index, dates) in gaps
        .iter()
        .enumerate()
        .filter(|(_, dates)| !dates.is_empty())
    {
        let remedy = if index == 0 {
            "they are left out"
        } else {
            "the last earlier value fills each gap"
        };
        let label = &columns[index].label;
        let rows = count(dates.len(), "row");
        warnings.push(format!(
            "{}: `{label}` is missing on {rows} ({}); {remedy}",
            table.name,
            list(dates, 3)
        ));
    }
    Ok(series)
}

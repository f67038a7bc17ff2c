//! How a file was read.

use anyhow::{Context, Result};
use indexmap::IndexSet;
use serde::Serialize;

use crate::data::{
    DataSpec, Dataset, Missing, Numbers, Role, Seasons, Spacing, Table, Time, Usage,
};
use crate::parallel;
use crate::words::{list, name_of};

#[derive(Serialize)]
pub(crate) struct Inspection {
    pub file: String,
    /// Rows that have a value of the target.
    pub rows: usize,
    pub series: usize,
    pub first_date: Time,
    pub last_date: Time,
    pub date_format: String,
    pub spacing: String,
    pub skipped: Skipped,
    pub target: Target,
    pub sheet: Option<String>,
    /// `None` where the rows cannot be put on a calendar as they are; a warning says why.
    #[serde(flatten)]
    pub periods: Option<Periods>,
    pub columns: Vec<ColumnUse>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Periods {
    pub calendar: String,
    /// In rows.
    pub seasons: Vec<usize>,
    /// What an absent period is taken for.
    pub missing: &'static str,
    pub gaps: usize,
    pub spikes: usize,
}

#[derive(Serialize)]
pub(crate) struct Skipped {
    pub without_values: usize,
    pub without_target: usize,
    pub repeated: usize,
}

#[derive(Serialize)]
pub(crate) struct Target {
    pub name: String,
    pub first: f64,
    pub last: f64,
    pub mean: f64,
    pub sum: f64,
}

#[derive(Serialize)]
pub(crate) struct ColumnUse {
    pub name: String,
    pub role: &'static str,
    /// Among the rows kept; `None` for a column that is not of numbers.
    pub missing: Option<usize>,
}

/// What the table shows by itself.
struct Survey {
    rows: usize,
    sum: f64,
    columns: Vec<ColumnUse>,
    warnings: IndexSet<String>,
}

/// One series' target as it is written.
struct Written<'a> {
    times: &'a [Time],
    values: &'a [f64],
}

impl Written<'_> {
    fn rows(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.values.len()).filter(|&row| self.values[row].is_finite())
    }
}

pub(crate) fn inspect(spec: &DataSpec) -> Result<Inspection> {
    let files = spec.read_files()?;
    let table = &files[0].table;
    let mut notes = table.notes.clone();
    let targets = spec.targets_in(table, &mut notes)?;
    let mut series = Vec::new();
    for table in files.iter().map(|file| &file.table) {
        for target in &targets {
            let values = &table.column(target.column.name())?.values;
            series.extend(table.series.iter().map(|own| Written {
                times: &table.times[own.rows.clone()],
                values: &values[own.rows.clone()],
            }));
        }
    }
    let all_rows: usize = series.iter().map(|own| own.times.len()).sum();
    series.retain(|own| own.rows().next().is_some());
    let values = series
        .iter()
        .flat_map(|own| own.rows().map(|row| own.values[row]));
    let ends = series
        .iter()
        .flat_map(|own| {
            [own.rows().next(), own.rows().next_back()].map(|row| Some(own.times[row?]))
        })
        .flatten();

    let empty = "the target has no values";

    let survey = || Survey {
        rows: values.clone().count(),
        sum: values.clone().sum(),
        columns: column_uses(table, targets[0]),
        warnings: warnings_on_all_columns(table),
    };
    let (
        data,
        Survey {
            rows,
            sum,
            columns,
            mut warnings,
        },
    ) = parallel::join(|| spec.assemble_lean(&files), survey);
    match &data {
        Ok(data) => {
            warnings.extend(data.warnings.iter().cloned());
            notes.clone_from(&data.notes);
        }
        Err(error) => drop(warnings.insert(format!("{error:#}"))),
    }
    let data = data.ok();
    let spacing = data.as_ref().map_or_else(
        || Spacing::of(series.iter().map(|own| own.times)),
        |data| data.panel.calendar.spacing,
    );
    Ok(Inspection {
        file: spec.source.name(),
        rows,
        series: series.len(),
        first_date: ends.clone().min().context(empty)?,
        last_date: ends.max().context(empty)?,
        date_format: table.date_format.clone(),
        spacing: spacing.to_string(),
        skipped: Skipped {
            without_values: files.iter().map(|file| file.table.empty_rows).sum(),
            without_target: all_rows - rows,
            repeated: files.iter().map(|file| file.table.repeated_rows).sum(),
        },
        target: Target {
            name: list(
                targets.iter().map(|target| &target.column.label),
                targets.len(),
            ),
            first: values.clone().next().context(empty)?,
            last: values.clone().next_back().context(empty)?,
            mean: sum / rows as f64,
            sum,
        },
        sheet: table.worksheet.clone(),
        periods: data.as_ref().map(Periods::of),
        columns,
        notes,
        warnings: warnings.into_iter().collect(),
    })
}

impl Periods {
    fn of(data: &Dataset) -> Self {
        Self {
            calendar: data.panel.calendar.describe(),
            seasons: Seasons::of(&data.panel, &[]).all().collect(),
            missing: name_of(&Missing::NAMED, data.missing),
            gaps: data.cleaning.absent.count,
            spikes: data.cleaning.spikes.count,
        }
    }
}

fn warnings_on_all_columns(table: &Table) -> IndexSet<String> {
    let on_column = |numbers: &Numbers| {
        let stray = numbers
            .stray
            .as_ref()
            .map(|stray| stray.message(&table.name, &numbers.column.label));
        let mut warnings = table.warnings_on(numbers);
        warnings.extend(
            stray
                .iter()
                .flat_map(|message| message.lines().next())
                .map(str::to_owned),
        );
        warnings
    };
    let each = parallel::flat_map(&table.columns, on_column);
    table.warnings.iter().cloned().chain(each).collect()
}

fn column_uses(table: &Table, target: &Numbers) -> Vec<ColumnUse> {
    let missing = |own: &Numbers| {
        own.values
            .iter()
            .zip(&target.values)
            .filter(|(own, target)| own.is_nan() & !target.is_nan())
            .count()
    };
    let uses = table.uses.iter().map(|own| {
        let described = |role, missing| ColumnUse {
            name: own.label.clone(),
            role,
            missing,
        };
        match own.usage {
            Usage::Date => described("date", None),
            Usage::Series => described("series", None),
            Usage::Numbers(at) if !table.columns[at].is_index => {
                let numbers = &table.columns[at];
                let role = match numbers.column.role {
                    Role::Known => "known number",
                    Role::Category => "known category",
                    role => role.name().unwrap_or("number"),
                };
                described(role, Some(missing(numbers)))
            }
            Usage::Numbers(_) | Usage::Unused => described("unused", None),
        }
    });
    uses.collect()
}

//! How a file was read.

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Serialize;

use crate::data::{ReadOptions, Source, Table, Time, quality_warnings};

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
    pub columns: Vec<ColumnUse>,
    pub warnings: Vec<String>,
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

pub(crate) fn inspect(
    source: &Source,
    target: Option<&str>,
    options: &ReadOptions,
) -> Result<Inspection> {
    let table = Table::read(&source.first_file()?, options, true)?;
    let target = table.target(target)?;
    let kept = || (0..table.times.len()).filter(|&row| target.values[row].is_finite());
    let ends = table.series.iter().flat_map(|(_, rows)| {
        let own = rows.clone().filter(|&row| target.values[row].is_finite());
        own.clone().next().into_iter().chain(own.rev().take(1))
    });
    let (first, last) = ends
        .clone()
        .next()
        .zip(ends.clone().last())
        .context("the target has no values")?;
    let dates = ends.map(|row| table.times[row]);
    let (first_date, last_date) = dates
        .clone()
        .min()
        .zip(dates.max())
        .context("the target has no values")?;
    let (rows, sum) = kept().fold((0, 0.0), |(rows, sum), row| {
        (rows + 1, sum + target.values[row])
    });
    let suspicions = || {
        table
            .columns
            .par_iter()
            .map(|numbers| quality_warnings(&table, numbers))
            .collect::<Vec<_>>()
    };
    let (spacing, suspicions) = rayon::join(|| table.spacing(), suspicions);

    let mut warnings = table.warnings.clone();
    for (numbers, suspicions) in table.columns.iter().zip(suspicions) {
        warnings.extend(suspicions);
        warnings.extend(numbers.stray.iter().flat_map(|stray| {
            stray
                .message(&table.name, &numbers.column.label)
                .lines()
                .next()
                .map(str::to_owned)
        }));
    }

    let mut numbers = table.columns.iter();
    let column = |(name, role): &(String, &'static str)| {
        let own = (!["date", "series", "unused"].contains(role))
            .then(|| numbers.next())
            .flatten();
        ColumnUse {
            name: name.clone(),
            role,
            missing: own.map(|own| {
                own.values
                    .iter()
                    .zip(&target.values)
                    .filter(|(own, target)| own.is_nan() & !target.is_nan())
                    .count()
            }),
        }
    };
    Ok(Inspection {
        file: table.name.clone(),
        rows,
        series: table.series.len(),
        first_date,
        last_date,
        date_format: table.date_format.clone(),
        spacing: spacing.to_string(),
        skipped: Skipped {
            without_values: table.empty_rows,
            without_target: table.times.len() - rows,
            repeated: table.repeated_rows,
        },
        target: Target {
            name: target.column.label.clone(),
            first: target.values[first],
            last: target.values[last],
            mean: sum / rows as f64,
            sum,
        },
        columns: table.uses.iter().map(column).collect(),
        warnings,
    })
}

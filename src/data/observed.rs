//! The rows of a file that have a target, series by series.

use anyhow::Result;

use super::features::Selection;
use super::prepare::Rows;
use super::table::Numbers;
use super::{Column, Table};
use crate::words::{count, list};

/// A file that has been read.
pub(crate) struct File {
    /// Names its series, in a glob.
    pub stem: String,
    pub table: Table,
}

/// The rows of one file that have a target. A feature keeps its last earlier value.
pub(super) fn observed_rows(
    File { stem, table }: &File,
    selection: &Selection,
    warnings: &mut Vec<String>,
) -> Result<Vec<Rows>> {
    let find = |columns: &[Column]| {
        columns
            .iter()
            .map(|column| table.column(column.name()))
            .collect::<Result<Vec<_>>>()
    };
    let targets = find(&selection.targets)?;
    let others = find(&selection.others)?;
    warnings.extend(table.warnings.iter().cloned());
    warnings.extend(
        targets
            .iter()
            .chain(&others)
            .flat_map(|numbers| table.warnings_on(numbers)),
    );
    let target_values: Vec<_> = targets
        .iter()
        .map(|numbers| table.known_values(numbers))
        .collect();
    let other_values: Vec<_> = others
        .iter()
        .map(|numbers| table.known_values(numbers))
        .collect();
    let has_target = |row: usize| target_values.iter().any(|values| values[row].is_finite());
    let mut warn_of_blanks = |numbers: &Numbers, is_blank: &dyn Fn(usize) -> bool, remedy: &str| {
        let blanks: Vec<usize> = (0..table.times.len())
            .filter(|&row| is_blank(row))
            .collect();
        if !blanks.is_empty() {
            let dates = list(blanks.iter().map(|&row| table.times[row]), 3);
            warnings.push(format!(
                "{}: `{}` is missing on {} ({dates}){remedy}",
                table.name,
                numbers.column.label,
                count(blanks.len(), "row")
            ));
        }
    };
    for (numbers, values) in targets
        .iter()
        .zip(&target_values)
        .filter(|(numbers, _)| numbers.remarks.is_empty())
    {
        warn_of_blanks(numbers, &|row| values[row].is_nan(), "");
    }
    for (numbers, values) in others.iter().zip(&other_values) {
        warn_of_blanks(
            numbers,
            &|row| values[row].is_nan() && has_target(row),
            "; the last earlier value fills each gap",
        );
    }

    let mut series = Vec::new();
    for stretch in &table.series {
        for (target, values) in targets.iter().zip(&target_values) {
            let rows = || stretch.rows.clone().filter(|&row| values[row].is_finite());
            let carried = |own: &[f64]| {
                let latest = stretch.rows.clone().scan(f64::NAN, |latest, row| {
                    *latest = if own[row].is_finite() {
                        own[row]
                    } else {
                        *latest
                    };
                    Some(values[row].is_finite().then_some(*latest))
                });
                latest.flatten().collect()
            };
            let whose = if stretch.name.is_empty() {
                stem
            } else {
                &stretch.name
            };
            let parts = [
                Some(whose).filter(|name| !name.is_empty()),
                (targets.len() > 1).then_some(&target.column.label),
            ];
            series.push(Rows {
                name: parts
                    .into_iter()
                    .flatten()
                    .map(String::as_str)
                    .collect::<Vec<_>>()
                    .join("/"),
                times: rows().map(|row| table.times[row]).collect(),
                columns: std::iter::once(values)
                    .chain(&other_values)
                    .map(|own| carried(own))
                    .collect(),
            });
        }
    }
    series.retain(|own| !own.times.is_empty());
    Ok(series)
}

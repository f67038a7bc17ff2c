//! The rows of a file that have a target, series by series.

use anyhow::Result;

use super::features::Selection;
use super::known::Schedule;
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
    notes: &mut Vec<String>,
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
    let known = find(&selection.known)?;
    // Rows after a series' last target are its future, and no gap.
    let mut is_future = vec![false; table.times.len()];
    for stretch in &table.series {
        stretch
            .rows
            .clone()
            .rev()
            .take_while(|&row| !has_target(row))
            .for_each(|row| is_future[row] = true);
    }
    if known.is_empty() {
        notes.extend(note_on_future(table, &is_future));
    }
    let mut warn_of_blanks =
        |numbers: &Numbers, values: &[f64], is_blank: &dyn Fn(usize) -> bool, remedy: &str| {
            let blanks: Vec<usize> = (0..table.times.len())
                .filter(|&row| values[row].is_nan() && is_blank(row))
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
        warn_of_blanks(numbers, values, &|row| !is_future[row], "");
    }
    let inputs = other_values
        .iter()
        .map(|values| &values[..])
        .chain(known.iter().map(|numbers| &numbers.values[..]));
    for (numbers, values) in others.iter().chain(&known).zip(inputs) {
        warn_of_blanks(
            numbers,
            values,
            &has_target,
            "; the last earlier value fills each gap",
        );
    }

    let mut series = Vec::new();
    for stretch in &table.series {
        for (target, values) in targets.iter().zip(&target_values) {
            let rows = || stretch.rows.clone().filter(|&row| values[row].is_finite());
            let is_whole = |own: &[f64]| {
                own[stretch.rows.clone()]
                    .iter()
                    .fold(true, |all, value| all & value.is_finite())
            };
            let has_every_row = is_whole(values);
            let carried = |own: &[f64]| {
                if has_every_row && is_whole(own) {
                    return own[stretch.rows.clone()].to_vec();
                }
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
                schedules: known
                    .iter()
                    .map(|numbers| {
                        Schedule::of(&table.times, &numbers.values, stretch.rows.clone())
                    })
                    .collect(),
                groups: stretch.groups.clone(),
                name: parts
                    .into_iter()
                    .flatten()
                    .map(String::as_str)
                    .collect::<Vec<_>>()
                    .join("/"),
                times: if has_every_row {
                    table.times[stretch.rows.clone()].to_vec()
                } else {
                    rows().map(|row| table.times[row]).collect()
                },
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

/// How to use rows that follow the target's last, if there are any.
fn note_on_future(table: &Table, is_future: &[bool]) -> Option<String> {
    let rows = (0..is_future.len()).filter(|&row| is_future[row]);
    let from = rows.clone().map(|row| table.times[row]).min()?;
    let has_values = |numbers: &&Numbers| {
        !numbers.is_index && rows.clone().any(|row| numbers.values[row].is_finite())
    };
    let filled: Vec<&str> = table
        .columns
        .iter()
        .filter(has_values)
        .map(|numbers| numbers.column.label.as_str())
        .collect();
    let names = filled.join(",");
    let quote = if names.contains(' ') { "'" } else { "" };
    Some(format!(
        "{}: left out {} from {from} on, with no target; if their values are plans or forecasts, \
         use them with --known {quote}{names}{quote} (`data.known`)",
        table.name,
        count(rows.count(), "row")
    ))
}

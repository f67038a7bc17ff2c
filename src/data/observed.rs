//! The rows of a file that have a target, series by series.

use std::borrow::Cow;

use anyhow::Result;

use super::features::Selection;
use super::known::Schedule;
use super::prepare::Rows;
use super::table::{Numbers, Stretch, Usage};
use super::{Column, Table};
use crate::statistics::{any, retain};
use crate::words::{count, list};

const MOST_NAMED: usize = 4;

/// A file that has been read.
pub(crate) struct File {
    /// Names its series, in a glob.
    pub stem: String,
    pub table: Table,
}

/// A column, with NaN wherever it has no value.
struct Read<'a> {
    numbers: &'a Numbers,
    values: Cow<'a, [f64]>,
}

/// The columns of one file that are used.
struct Used<'a> {
    file: &'a File,
    targets: Vec<Read<'a>>,
    others: Vec<Read<'a>>,
    known: Vec<Read<'a>>,
}

/// The rows of one file that have a target. A feature keeps its last earlier value.
pub(super) fn observed_rows(
    file: &File,
    selection: &Selection,
    notes: &mut Vec<String>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Rows>> {
    let table = &file.table;
    let find = |columns: &[Column]| -> Result<Vec<Read>> {
        let read = |column: &Column| {
            let numbers = table.column(column.name())?;
            Ok(Read {
                values: table.known_values(numbers),
                numbers,
            })
        };
        columns.iter().map(read).collect()
    };
    let used = Used {
        targets: find(&selection.targets)?,
        others: find(&selection.others)?,
        known: find(&selection.known)?,
        file,
    };
    let is_future = used.future_rows();
    if used.known.is_empty() {
        notes.extend(note_on_future(table, &is_future));
    }
    warnings.extend(used.warnings(&is_future));
    let mut series = Vec::new();
    for stretch in &table.series {
        series.extend(used.targets.iter().map(|target| used.rows(stretch, target)));
    }
    series.retain(|own| !own.times.is_empty());
    Ok(series)
}

impl Used<'_> {
    fn has_target(&self, row: usize) -> bool {
        self.targets
            .iter()
            .any(|target| target.values[row].is_finite())
    }

    /// Rows after a series' last target are its future, and no gap.
    fn future_rows(&self) -> Vec<bool> {
        let table = &self.file.table;
        let mut is_future = vec![false; table.times.len()];
        for stretch in &table.series {
            let last = stretch.rows.clone().rfind(|&row| self.has_target(row));
            let start = last.map_or(stretch.rows.start, |last| last + 1);
            is_future[start..stretch.rows.end].fill(true);
        }
        is_future
    }

    fn warnings(&self, is_future: &[bool]) -> Vec<String> {
        let table = &self.file.table;
        let mut warnings = table.warnings.clone();
        for column in self.targets.iter().chain(&self.others) {
            warnings.extend(table.warnings_on(column.numbers));
        }
        for target in self
            .targets
            .iter()
            .filter(|target| target.numbers.remarks.is_empty())
        {
            warnings.extend(self.blanks(target, |row| !is_future[row]));
        }
        for input in self.others.iter().chain(&self.known) {
            let blanks = self.blanks(input, |row| self.has_target(row));
            warnings.extend(blanks.map(|said| said + "; the last earlier value fills each gap"));
        }
        warnings
    }

    /// Names the rows that should have a value in `column`, and have none.
    fn blanks(&self, column: &Read, is_expected: impl Fn(usize) -> bool) -> Option<String> {
        if !any(&column.values, f64::is_nan) {
            return None;
        }
        let table = &self.file.table;
        let dates = table.dates_where(|row| column.values[row].is_nan() && is_expected(row));
        (!dates.is_empty()).then(|| {
            format!(
                "{}: `{}` is missing on {} ({})",
                table.name,
                column.numbers.column.label,
                count(dates.len(), "row"),
                list(&dates, 3)
            )
        })
    }

    fn name(&self, stretch: &Stretch, target: &Read) -> String {
        let whose = if stretch.name.is_empty() {
            &self.file.stem
        } else {
            &stretch.name
        };
        let parts = [
            Some(whose).filter(|name| !name.is_empty()),
            (self.targets.len() > 1).then_some(&target.numbers.column.label),
        ];
        Vec::from_iter(parts.into_iter().flatten().map(String::as_str)).join("/")
    }

    fn rows(&self, stretch: &Stretch, target: &Read) -> Rows {
        let times = &self.file.table.times;
        let span = || stretch.rows.clone();
        let has_target: Vec<bool> = target.values[span()]
            .iter()
            .map(|value| value.is_finite())
            .collect();
        let carried = |column: &Read| {
            let mut values = column.values[span()].to_vec();
            carry_forward(&mut values);
            retain(&mut values, &has_target);
            values
        };
        let schedule = |column: &Read| Schedule::of(times, &column.values, span());
        let mut own_times = times[span()].to_vec();
        retain(&mut own_times, &has_target);
        Rows {
            name: self.name(stretch, target),
            times: own_times,
            columns: std::iter::once(target)
                .chain(&self.others)
                .map(carried)
                .collect(),
            schedules: self.known.iter().map(schedule).collect(),
            groups: stretch.groups.clone(),
        }
    }
}

/// Puts the last earlier value in each gap.
fn carry_forward(values: &mut [f64]) {
    if !any(values, |value| !value.is_finite()) {
        return;
    }
    let mut latest = f64::NAN;
    for value in values {
        if value.is_finite() {
            latest = *value;
        } else {
            *value = latest;
        }
    }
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
    let unused = table.uses.iter().filter(|own| own.usage == Usage::Unused);
    let texts = match list(unused.map(|own| format!("`{}`", own.label)), MOST_NAMED) {
        none if none.is_empty() => none,
        labels => format!(", which also takes text, as in {labels}"),
    };
    Some(format!(
        "{}: left out {} from {from} on, with no target; if their values are plans or forecasts, \
         use them with --known {quote}{names}{quote} (`data.known`){texts}",
        table.name,
        count(rows.count(), "row")
    ))
}

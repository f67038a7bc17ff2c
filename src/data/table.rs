//! A file as dated, sorted series, with every value as the file has it.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use rayon::prelude::*;

use super::read::{Kind, ReadOptions, Sheet, Source, Stray};
use super::roles::{self, Role};
use super::{Column, Spacing, Time};
use crate::words::{count, list, plain, suggestion};

pub(crate) struct Table {
    /// The file's name, for messages.
    pub name: String,
    /// Every column of the file, with what it is used for.
    pub uses: Vec<(String, &'static str)>,
    pub date_format: String,
    pub series_column: Option<String>,
    /// Each series' name and rows. A file of one series has the empty name.
    pub series: Vec<(String, Range<usize>)>,
    pub times: Vec<Time>,
    pub columns: Vec<Numbers>,
    pub empty_rows: usize,
    pub repeated_rows: usize,
    pub warnings: Vec<String>,
}

pub(crate) struct Numbers {
    pub column: Column,
    /// NaN where missing.
    pub values: Vec<f64>,
    pub stray: Option<Stray>,
}

impl Table {
    /// With `find_series`, a long table's id column is recognised without being named.
    pub(crate) fn read(source: &Source, options: &ReadOptions, find_series: bool) -> Result<Self> {
        let mut sheet = Sheet::open(source, options)?;
        let timeline = sheet.timeline(options)?;
        let mut times = timeline.times;
        let id = match &options.series {
            Some(name) => Some(sheet.column(name)?),
            None => find_series
                .then(|| series_column(&sheet, &times, &timeline.columns))
                .flatten(),
        };
        let is_value = |&at: &usize| {
            sheet.kinds[at] == Kind::Number && Some(at) != id && !timeline.columns.contains(&at)
        };
        let numeric: Vec<usize> = (0..sheet.labels.len()).filter(is_value).collect();
        ensure!(
            !numeric.is_empty(),
            "{} has no column of numbers beside its dates",
            sheet.name
        );
        let mut warnings = Vec::new();
        if !timeline.undated_lines.is_empty() {
            warnings.push(format!(
                "{}: left out line {}, which has no date",
                sheet.name,
                list(&timeline.undated_lines, 5)
            ));
        }
        if timeline.columns.is_empty() {
            warnings.push(format!(
                "{} has no date column, so its rows are taken to run from oldest to newest",
                sheet.name
            ));
        }
        drop_remarks(&mut sheet, &mut times, &numeric, &mut warnings);

        let labels: Vec<&str> = numeric
            .iter()
            .map(|&at| sheet.labels[at].as_str())
            .collect();
        let read = sheet
            .lenient_numbers(&numeric)?
            .into_iter()
            .zip(labels.iter().zip(Role::assign(&labels)));
        let mut columns: Vec<Numbers> = read
            .map(|((values, stray), (label, role))| Numbers {
                column: Column::new(label, role),
                values,
                stray,
            })
            .collect();

        let (names, owners) = sheet.groups(id);
        let mut rows: Vec<usize> = (0..sheet.len())
            .filter(|&row| columns.iter().any(|c| c.values[row].is_finite()))
            .collect();
        let empty_rows = sheet.len() - rows.len();
        rows.sort_by_key(|&row| (owners[row], times[row]));
        let repeated_rows = drop_repeats(
            &sheet,
            &mut rows,
            |row| (owners[row], times[row]),
            &columns,
            id.is_some(),
        )?;

        let mut series = Vec::new();
        for own in rows.chunk_by(|&a, &b| owners[a] == owners[b]) {
            let start = series
                .last()
                .map_or(0, |(_, range): &(String, Range<usize>)| range.end);
            series.push((names[owners[own[0]]].to_owned(), start..start + own.len()));
        }
        if rows.len() < times.len() || !rows.is_sorted() {
            times = rows.iter().map(|&row| times[row]).collect();
            columns.par_iter_mut().for_each(|column| {
                column.values = rows.iter().map(|&row| column.values[row]).collect()
            });
        }
        if timeline.columns.is_empty() {
            times = series
                .iter()
                .flat_map(|(_, range)| (1..=range.len() as i64).map(Time::step))
                .collect();
        }
        if !sheet.has_header {
            name_bare_prices(&mut columns);
        }
        let usage = |at: usize| match numeric.binary_search(&at) {
            Ok(index) => columns[index].column.role.name().unwrap_or("number"),
            Err(_) if timeline.columns.contains(&at) => "date",
            Err(_) if Some(at) == id => "series",
            Err(_) => "unused",
        };
        Ok(Self {
            uses: sheet
                .labels
                .iter()
                .enumerate()
                .map(|(at, label)| (label.clone(), usage(at)))
                .collect(),
            series_column: id.map(|at| sheet.labels[at].clone()),
            name: sheet.name.clone(),
            date_format: timeline.format,
            series,
            times,
            columns,
            empty_rows,
            repeated_rows,
            warnings,
        })
    }

    pub(crate) fn spacing(&self) -> Spacing {
        Spacing::of(
            self.series
                .iter()
                .map(|(_, rows)| &self.times[rows.clone()]),
        )
    }

    pub(crate) fn with_role(&self, role: Role) -> Option<&Numbers> {
        self.columns
            .iter()
            .find(|numbers| numbers.column.role == role)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.columns
            .iter()
            .any(|numbers| numbers.column.answers_to(name))
    }

    /// The column that a user means by `name`. Stray text in it is an error.
    pub(crate) fn column(&self, name: &str) -> Result<&Numbers> {
        let by = |test: &dyn Fn(&Column) -> bool| -> Vec<&Numbers> {
            self.columns.iter().filter(|n| test(&n.column)).collect()
        };
        let tests: [&dyn Fn(&Column) -> bool; 3] = [
            &|c| c.label == name,
            &|c| plain(&c.label) == plain(name),
            &|c| c.answers_to(name),
        ];
        let labels: Vec<&str> = self
            .columns
            .iter()
            .map(|numbers| numbers.column.label.as_str())
            .collect();
        match tests
            .into_iter()
            .map(by)
            .find(|found| !found.is_empty())
            .as_deref()
        {
            Some([numbers]) => self.usable(numbers),
            Some(several) => bail!(
                "{} has {} that `{name}` may mean\nhelp: give the exact name, or rename the columns",
                self.name,
                count(several.len(), "column")
            ),
            None => bail!(
                "{} has no column of numbers named `{name}`\nhelp: {}",
                self.name,
                suggestion(name, &labels)
            ),
        }
    }

    /// The column named, or else the close, or one with a target's usual name, or the last.
    pub(crate) fn target(&self, name: Option<&str>) -> Result<&Numbers> {
        if let Some(name) = name.or_else(|| {
            ["close", "y", "target", "value", "price"]
                .into_iter()
                .find(|name| self.has(name))
        }) {
            return self.column(name);
        }
        let filled = self
            .columns
            .iter()
            .rfind(|numbers| numbers.values.iter().any(|value| value.is_finite()));
        self.usable(filled.with_context(|| format!("{} has no values", self.name))?)
    }

    fn usable<'a>(&self, numbers: &'a Numbers) -> Result<&'a Numbers> {
        if let Some(stray) = &numbers.stray {
            bail!(stray.message(&self.name, &numbers.column.label));
        }
        ensure!(
            numbers.values.iter().any(|value| value.is_finite()),
            "{}: column `{}` has no values",
            self.name,
            numbers.column.label
        );
        Ok(numbers)
    }
}

/// The column that tells apart the rows of a long table, in which most dates repeat.
fn series_column(sheet: &Sheet, times: &[Time], date_columns: &[usize]) -> Option<usize> {
    let repeats = LazyCell::new(|| {
        !times.is_sorted_by(|a, b| a < b)
            && 3 * times
                .iter()
                .map(|time| time.ticks())
                .collect::<HashSet<_>>()
                .len()
                <= 2 * times.len()
    });
    let may_be_id = |at: usize| {
        sheet.kinds[at] == Kind::Text
            || (0..sheet.len().min(20)).all(|row| sheet.text(row, at).parse::<u32>().is_ok())
    };
    let is_named = |&at: &usize| roles::names_series(&sheet.labels[at]);
    let mut candidates: Vec<usize> = (0..sheet.labels.len())
        .filter(|at| !date_columns.contains(at) && (is_named(at) || (may_be_id(*at) && *repeats)))
        .collect();
    candidates.sort_by_key(|at| (!is_named(at), sheet.kinds[*at] != Kind::Text));
    candidates.into_iter().find(|&at| {
        let (ids, owners) = sheet.groups(Some(at));
        let mut pairs: Vec<(usize, Time)> = owners.into_iter().zip(times.iter().copied()).collect();
        pairs.sort();
        pairs.dedup();
        ids.len() > 1 && 2 * ids.len() <= sheet.len() && 100 * pairs.len() >= 99 * sheet.len()
    })
}

/// Drops rows such as `2020-02-13, 2.055 Dividend` that only annotate a neighbour of their date.
fn drop_remarks(
    sheet: &mut Sheet,
    times: &mut Vec<Time>,
    numeric: &[usize],
    warnings: &mut Vec<String>,
) {
    let is_remark = |row: usize| {
        let mut neighbours = [row.wrapping_sub(1), row + 1].into_iter();
        neighbours.any(|other| times.get(other) == Some(&times[row]))
            && numeric.len() > 1
            && numeric
                .iter()
                .filter(|&&at| !sheet.text(row, at).is_empty())
                .count()
                == 1
            && !sheet.has_number(row)
    };
    let keep: Vec<bool> = (0..sheet.len()).map(|row| !is_remark(row)).collect();
    if keep.contains(&false) {
        let lines = (0..sheet.len())
            .filter(|&row| !keep[row])
            .map(|row| sheet.line(row));
        warnings.push(format!(
            "{}: left out the remarks on line {}, which hold text and no numbers",
            sheet.name,
            list(lines, 5)
        ));
        sheet.retain(&keep);
        *times = times
            .iter()
            .zip(keep)
            .filter(|(_, keep)| *keep)
            .map(|(time, _)| *time)
            .collect();
    }
}

/// Counts identical rows once, and returns how many went. Rows that differ are an error.
fn drop_repeats(
    sheet: &Sheet,
    rows: &mut Vec<usize>,
    key: impl Fn(usize) -> (usize, Time),
    columns: &[Numbers],
    has_series: bool,
) -> Result<usize> {
    for pair in rows.windows(2).filter(|pair| key(pair[0]) == key(pair[1])) {
        // A row number that pandas wrote is no value.
        let mut values = columns
            .iter()
            .filter(|numbers| numbers.column.label != "column 1");
        ensure!(
            values.all(|numbers| numbers.values[pair[0]]
                .total_cmp(&numbers.values[pair[1]])
                .is_eq()),
            "{}: lines {} and {} are different rows for {}\nhelp: remove one of them{}",
            sheet.name,
            sheet.line(pair[0]),
            sheet.line(pair[1]),
            key(pair[0]).1,
            if has_series {
                ", or, if a further column tells them apart, join it to the id column"
            } else {
                "; if the file holds several series, name their id column in `data.series` (or --series)"
            }
        );
    }
    let before = rows.len();
    rows.dedup_by_key(|row| key(*row));
    Ok(before - rows.len())
}

/// Four unnamed columns, of which the second and third bound the others, are prices.
fn name_bare_prices(columns: &mut [Numbers]) {
    let [open, high, low, close, ..] = &*columns else {
        return;
    };
    let bounded = |row: usize| {
        [open, close]
            .iter()
            .all(|inner| (low.values[row]..=high.values[row]).contains(&inner.values[row]))
    };
    if (0..open.values.len()).all(bounded) {
        for (numbers, role) in columns.iter_mut().zip(Role::PRICES) {
            numbers.column = Column::new(&numbers.column.label, role);
        }
    }
}

//! Finds the table among a file's titles, notes and footers: its header and its kinds of column.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::dates::{is_clock, is_date};
use super::grid::Grid;
use super::numbers::{is_missing, is_number};
use super::years::marked_year;
use crate::data::roles::is_known;

const SAMPLED_ROWS: usize = 100;

/// How far above the first values the header may lie, in rows that are not blank.
const HEADER_REACH: usize = 12;

/// Fewer rows that are alike are a header of several lines.
const LEAST_FACTS: usize = 4;

/// Fewer columns of periods make no wide table.
pub(super) const LEAST_PERIODS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Text,
    Clock,
    Date,
    Number,
}

pub(super) struct Layout {
    pub kinds: Vec<Kind>,
    /// `None` without a header.
    pub labels: Option<Vec<String>>,
    /// The row after the header.
    pub body: usize,
}

impl Layout {
    /// `None` if no row has a number or a date.
    pub(super) fn of(grid: &Grid) -> Option<Self> {
        // A log of events may have dates and names alone.
        Self::with_rows_that(grid, is_number).or_else(|| Self::with_rows_that(grid, is_date))
    }

    fn with_rows_that(grid: &Grid, hold: fn(&str) -> bool) -> Option<Self> {
        let is_data = |&row: &usize| grid.cells(row).any(hold);
        let end = (0..grid.len()).rfind(is_data)? + 1;
        let start = (0..end).find(is_data)?;
        // The later rows, since other small tables may stand above the main one.
        let later = start + (end - start) / 3..end;
        let sample: Vec<usize> = later
            .clone()
            .rev()
            .step_by(later.len().div_ceil(SAMPLED_ROWS))
            .filter(is_data)
            .collect();
        let width = sample.iter().map(|&row| grid.width(row)).max()?;
        let kind = |column| usual_kind(sample.iter().map(|&row| grid.cell(row, column)));
        let finder = Finder {
            grid,
            kinds: (0..width).map(kind).collect(),
        };

        let first = (start..end).find(|&row| finder.holds_values(row))?;
        let above: Vec<usize> = (0..first)
            .rev()
            .filter(|&row| !finder.is_dated(row))
            .take(HEADER_REACH)
            .collect();
        let header = finder
            .header(&above, first)
            .map(|row| finder.spanning_from(row, &above));
        let mut labels = header.map(|row| labels(grid, row, &above));
        // A workbook's cells cannot split, so a row that is wider than the header is no slip.
        if let Some(labels) = labels.as_mut().filter(|_| grid.delimiter.is_none()) {
            let widest = (first..end)
                .map(|row| grid.width(row))
                .fold(labels.len(), usize::max);
            labels.resize(widest, String::new());
        }
        let mut kinds = finder.kinds;
        kinds.resize(labels.as_ref().map_or(width, Vec::len), Kind::Number);
        Some(Self {
            kinds,
            labels,
            body: header.map_or(first, |row| row + 1),
        })
    }
}

/// Tells a table's rows from what stands above them.
struct Finder<'a> {
    grid: &'a Grid,
    kinds: Vec<Kind>,
}

impl Finder<'_> {
    fn date_column(&self) -> Option<usize> {
        self.kinds.iter().position(|&kind| kind == Kind::Date)
    }

    /// A table of months may start with its years.
    fn is_dated(&self, row: usize) -> bool {
        let cell = self.date_column().map(|column| self.grid.cell(row, column));
        cell.is_some_and(|cell| is_date(cell) || marked_year(cell).is_some())
    }

    fn holds_values(&self, row: usize) -> bool {
        let columns = (0..self.kinds.len()).filter(|&column| self.kinds[column] == Kind::Number);
        let cells = columns
            .map(|column| self.grid.cell(row, column))
            .filter(|cell| !is_missing(cell));
        let (numbers, others): (Vec<_>, Vec<_>) = cells.partition(|cell| is_number(cell));
        if self.date_column().is_some() {
            return self.is_dated(row)
                && (!numbers.is_empty() || !self.kinds.contains(&Kind::Number));
        }
        let is_named = self.grid.cells(row).any(is_known) && !others.is_empty();
        let is_header = is_named
            || names_periods(self.grid, row, &numbers)
            || (row == 0 && numbers_its_columns(self.grid));
        numbers.len() > others.len() && !is_header
    }

    /// Where `header` ends short of the last column, as a heading over several does, the row of
    /// names below it that does not.
    fn spanning_from(&self, header: usize, above: &[usize]) -> usize {
        let mut rows = above.iter().rev().copied().filter(|&row| row >= header);
        rows.find(|&row| self.grid.width(row) >= self.kinds.len())
            .unwrap_or(header)
    }

    /// Out of the rows `above`, nearest first, the `first` row of values.
    fn header(&self, above: &[usize], first: usize) -> Option<usize> {
        let grid = self.grid;
        let filled = |row| grid.cells(row).filter(|cell| !cell.is_empty()).count();
        let in_use = (0..self.kinds.len())
            .filter(|&column| !grid.cell(first, column).is_empty())
            .count();
        let may_be = |&row: &usize| {
            (filled(row) > 1 || grid.width(row) == self.kinds.len()) && 2 * filled(row) >= in_use
        };
        let claim = |row: usize| {
            let names: HashSet<&str> = grid
                .cells(row)
                .filter(|cell| !is_missing(cell) && !is_number(cell))
                .collect();
            Claim {
                is_full: 2 * filled(row) > in_use,
                known_names: grid.cells(row).filter(|name| is_known(name)).count(),
                names: names.len(),
            }
        };
        let best = above.iter().copied().filter(may_be).map(claim).max()?;
        let tied: Vec<usize> = above
            .iter()
            .copied()
            .filter(|row| may_be(row) && claim(*row) == best)
            .collect();
        // Rows that are all alike, with no name that we know, are a list of facts under its title.
        let is_list = tied.len() >= LEAST_FACTS && best.known_names == 0;
        if is_list {
            tied.last().copied()
        } else {
            tied.first().copied()
        }
    }
}

/// How much a row looks like a header. An earlier field counts for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    is_full: bool,
    known_names: usize,
    names: usize,
}

/// Whether a row's `numbers` are the years, months or hours that head a wide table's columns:
/// they count up by one, and those of the next row do not.
fn names_periods(grid: &Grid, row: usize, numbers: &[&str]) -> bool {
    let counts_up = |cells: &[&str]| {
        let values: Vec<i64> = cells.iter().filter_map(|cell| cell.parse().ok()).collect();
        let steps = values
            .windows(2)
            .filter(|pair| pair[0].abs_diff(pair[1]) == 1)
            .count();
        values.len() >= LEAST_PERIODS && 10 * steps >= 8 * (cells.len() - 1)
    };
    let next: Vec<&str> = (row + 1 < grid.len())
        .then(|| grid.cells(row + 1).filter(|cell| is_number(cell)))
        .into_iter()
        .flatten()
        .collect();
    counts_up(numbers) && grid.cells(row).any(|cell| !is_number(cell)) && !counts_up(&next)
}

/// pandas names unnamed columns 0, 1, 2 and so on, after an empty cell over its index.
fn numbers_its_columns(grid: &Grid) -> bool {
    let names = grid.cells(0).skip(usize::from(grid.cell(0, 0).is_empty()));
    grid.width(0) > 1
        && names
            .enumerate()
            .all(|(column, name)| name == column.to_string())
}

pub(super) fn usual_kind<'a>(cells: impl Iterator<Item = &'a str>) -> Kind {
    let kinds = [Kind::Text, Kind::Clock, Kind::Date, Kind::Number];
    let mut votes = [0; 4];
    for cell in cells.filter(|cell| !is_missing(cell)) {
        let kind = match cell {
            _ if is_number(cell) => Kind::Number,
            _ if is_date(cell) => Kind::Date,
            _ if is_clock(cell) => Kind::Clock,
            _ => Kind::Text,
        };
        votes[kind as usize] += 1;
    }
    kinds
        .into_iter()
        .max_by_key(|&kind| votes[kind as usize])
        .unwrap_or(Kind::Number)
}

/// The header's cells. A name that repeats is told apart by a neighbouring header row.
fn labels(grid: &Grid, header: usize, above: &[usize]) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    grid.cells(header)
        .for_each(|name| *uses.entry(name).or_default() += 1);
    let names_with = |row: &usize| {
        let pairs = grid.cells(header).zip(grid.cells(*row));
        pairs.collect::<HashSet<_>>().len()
    };
    // In a tie the last counts, which is the row below.
    let neighbour = [header.wrapping_sub(1), header + 1]
        .into_iter()
        .filter(|row| above.contains(row))
        .max_by_key(names_with);
    let label = |column| match (grid.cell(header, column), neighbour) {
        ("", _) => String::new(),
        (name, Some(row)) if uses[name] > 1 => format!("{name} {}", grid.cell(row, column))
            .trim()
            .to_owned(),
        (name, _) => name.to_owned(),
    };
    (0..grid.width(header)).map(label).collect()
}

//! Finds the table among a file's titles, notes and footers: its header and its kinds of column.

use serde::Serialize;

use super::dates::{is_clock, is_date};
use super::grid::Grid;
use super::numbers::{is_missing, is_number};
use crate::data::roles::is_known;

const SAMPLED_ROWS: usize = 100;

/// How far above the first values the header may lie, in rows that are not blank.
const HEADER_REACH: usize = 6;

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
    /// `None` if no row has a number.
    pub(super) fn of(grid: &Grid) -> Option<Self> {
        // The later rows, since other small tables may stand above the main one.
        let has_number = |&row: &usize| grid.cells(row).any(is_number);
        let end = (0..grid.len()).rfind(has_number)? + 1;
        let start = (0..end).find(has_number)?;
        let later = start + (end - start) / 3..end;
        let sample: Vec<usize> = later
            .clone()
            .rev()
            .step_by(later.len().div_ceil(SAMPLED_ROWS))
            .filter(has_number)
            .collect();
        let width = sample.iter().map(|&row| grid.width(row)).max()?;
        let mut kinds: Vec<Kind> = (0..width)
            .map(|column| usual_kind(grid, &sample, column))
            .collect();

        let date = kinds.iter().position(|&kind| kind == Kind::Date);
        let is_dated = |row| date.is_some_and(|column| is_date(grid.cell(row, column)));
        let holds_values = |row: usize| {
            let cells = (0..width)
                .filter(|&column| kinds[column] == Kind::Number)
                .map(|column| grid.cell(row, column));
            let (numbers, others): (Vec<_>, Vec<_>) = cells
                .filter(|cell| !is_missing(cell))
                .partition(|cell| is_number(cell));
            let named = (grid.cells(row).any(is_known) && !others.is_empty())
                || (row == 0 && numbers_its_columns(grid));
            if date.is_some() {
                is_dated(row) && !numbers.is_empty()
            } else {
                numbers.len() > others.len() && !named
            }
        };
        let first = (start..end).find(|&row| holds_values(row))?;

        let filled = |row| grid.cells(row).filter(|cell| !cell.is_empty()).count();
        let in_use = (0..width)
            .filter(|&column| !grid.cell(first, column).is_empty())
            .count();
        let above: Vec<usize> = (0..first)
            .rev()
            .filter(|&row| !is_dated(row))
            .take(HEADER_REACH)
            .collect();
        let header = above
            .iter()
            .copied()
            .filter(|&row| {
                (filled(row) > 1 || grid.width(row) == width) && 2 * filled(row) >= in_use
            })
            .max_by_key(|&row| {
                let mut names: Vec<&str> = grid
                    .cells(row)
                    .filter(|cell| !is_missing(cell) && !is_number(cell))
                    .collect();
                let known = names.iter().filter(|name| is_known(name)).count();
                names.sort_unstable();
                names.dedup();
                (2 * filled(row) > in_use, known, names.len(), row)
            });
        let labels = header.map(|row| labels(grid, row, &above));
        kinds.resize(labels.as_ref().map_or(width, Vec::len), Kind::Number);
        Some(Self {
            kinds,
            labels,
            body: header.map_or(first, |row| row + 1),
        })
    }
}

/// pandas names unnamed columns 0, 1, 2 and so on, after an empty cell over its index.
fn numbers_its_columns(grid: &Grid) -> bool {
    let names = grid.cells(0).skip(usize::from(grid.cell(0, 0).is_empty()));
    grid.width(0) > 1
        && names
            .enumerate()
            .all(|(column, name)| name == column.to_string())
}

fn usual_kind(grid: &Grid, sample: &[usize], column: usize) -> Kind {
    let kinds = [Kind::Text, Kind::Clock, Kind::Date, Kind::Number];
    let mut votes = [0; 4];
    for cell in sample
        .iter()
        .map(|&row| grid.cell(row, column))
        .filter(|cell| !is_missing(cell))
    {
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
    let mut uses = std::collections::HashMap::<&str, usize>::new();
    grid.cells(header)
        .for_each(|name| *uses.entry(name).or_default() += 1);
    let neighbour = [header + 1, header.wrapping_sub(1)]
        .into_iter()
        .find(|row| above.contains(row));
    let label = |column| match (grid.cell(header, column), neighbour) {
        ("", _) => String::new(),
        (name, Some(row)) if uses[name] > 1 => format!("{name} {}", grid.cell(row, column))
            .trim()
            .to_owned(),
        (name, _) => name.to_owned(),
    };
    (0..grid.width(header)).map(label).collect()
}

//! A file's table with its columns named, before any column is taken for the date or the target.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use chrono_tz::Tz;
use indexmap::IndexSet;

use super::cells::{Cells, Typed, TypedTable};
use super::dates::is_date;
use super::grid::Grid;
use super::layout::{Kind, Layout};
use super::numbers::{self, is_number};
use super::source::Content;
use super::{Mark, ReadOptions, Source};
use crate::data::roles::{names_index, suggests_series};
use crate::statistics::{retain, spread};
use crate::words::{matching, suggestion};

/// Rows that show whether a column only counts or names.
const SAMPLED_CODES: usize = 20;

pub(crate) struct Sheet {
    /// The file's name, for messages.
    pub name: String,
    pub labels: Vec<String>,
    pub kinds: Vec<Kind>,
    pub has_header: bool,
    /// Of a workbook, unless several were read.
    pub worksheet: Option<String>,
    /// The clock that the file itself names.
    pub zone: Option<Tz>,
    /// What was chosen or assumed.
    pub notes: Vec<String>,
    pub(super) cells: Cells,
    /// The rows of `cells` below the header that are still in play.
    pub(super) rows: Vec<usize>,
    /// As the user gave it.
    pub(super) decimal: Option<Mark>,
}

/// Rows that have the same cells in some columns.
#[derive(Clone)]
pub(crate) struct Groups {
    pub names: Vec<String>,
    /// Each row's place among the names.
    pub of_rows: Vec<u32>,
}

impl Sheet {
    pub(crate) fn open(source: &Source, options: &ReadOptions) -> Result<Self> {
        let name = source.name();
        let sheet = match source.content(options)? {
            Content::Typed(table) => Self::of_typed(name, table),
            Content::Text(grid) => Self::of_text(name, grid)?,
            Content::Worksheet(worksheet) => {
                let note = worksheet.note().map(|note| format!("{name}: {note}"));
                let sheet = Self::of_text(name, worksheet.grid)
                    .with_context(|| format!("sheet `{}`", worksheet.names[0]))?;
                Self {
                    worksheet: (worksheet.names.len() == 1).then(|| worksheet.names[0].clone()),
                    notes: Vec::from_iter(note),
                    ..sheet
                }
            }
        };
        ensure!(sheet.len() > 0, "{} has no rows of numbers", sheet.name);
        Ok(Self {
            decimal: options.decimal,
            ..sheet
        })
    }

    pub(super) fn of_typed(name: String, table: TypedTable) -> Self {
        Self {
            name,
            labels: table.labels,
            kinds: table.columns.iter().map(Typed::kind).collect(),
            has_header: true,
            worksheet: None,
            zone: table.zone,
            notes: Vec::new(),
            rows: (0..table.rows).collect(),
            cells: Cells::Typed {
                columns: table.columns,
                lines: table.lines,
            },
            decimal: None,
        }
    }

    fn of_text(name: String, grid: Grid) -> Result<Self> {
        ensure!(grid.len() > 0, "{name} is empty");
        let Layout {
            kinds,
            labels,
            body,
        } = Layout::of(&grid).with_context(|| format!("{name} has no rows of numbers"))?;
        let has_header = labels.is_some();
        let mut labels = labels.unwrap_or_else(|| vec![String::new(); kinds.len()]);
        for (column, label) in labels
            .iter_mut()
            .enumerate()
            .filter(|(_, label)| label.is_empty())
        {
            *label = format!("column {}", column + 1);
        }
        let has_number = |row: usize| {
            (0..kinds.len())
                .any(|column| kinds[column] == Kind::Number && is_number(grid.cell(row, column)))
        };
        let end = (body..grid.len())
            .rfind(|&row| has_number(row) || grid.cells(row).any(is_date))
            .map_or(body, |last| last + 1);
        // An unquoted `1,234` splits in two and pushes every later cell into the wrong column.
        if let Some(row) =
            (body..end).find(|&row| grid.width(row) > labels.len() && has_number(row))
        {
            bail!(
                "{name}, line {}: the row has {} cells, but the table has {} columns\n\
                 help: name every column, and put numbers that hold the separator in quotes; \
                 `data.skip_rows` (or --skip-rows) skips lines above the header",
                grid.line(row),
                grid.width(row),
                labels.len(),
            );
        }
        Ok(Self {
            name,
            labels,
            kinds,
            has_header,
            worksheet: None,
            zone: None,
            notes: Vec::new(),
            cells: Cells::Text(grid),
            rows: (body..end).collect(),
            decimal: None,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn line(&self, row: usize) -> usize {
        self.cells.line(self.rows[row])
    }

    #[inline]
    pub(crate) fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.cells.text(self.rows[row], column)
    }

    /// A cell as a part of a date, or as an id: a whole number is its plain digits, however a
    /// spreadsheet or pandas dressed it.
    #[inline]
    pub(super) fn key(&self, row: usize, column: usize) -> Cow<'_, str> {
        let cell = self.text(row, column);
        if self.kinds[column] != Kind::Number {
            return cell;
        }
        numbers::undressed_whole(&cell).map_or(cell, Cow::Owned)
    }

    /// As [`Self::sample`], of its keys.
    pub(super) fn sample_keys(&self, column: usize, most: usize) -> Vec<Cow<'_, str>> {
        spread(self.len(), most)
            .map(|row| self.key(row, column))
            .collect()
    }

    /// Whether most of what a column holds is text. Its kind goes by a sample, which misses rare cells.
    pub(crate) fn holds_text(&self, column: usize) -> bool {
        let cells = (0..self.len())
            .map(|row| self.text(row, column))
            .filter(|cell| !numbers::is_missing(cell));
        crate::statistics::mean(cells.map(|cell| f64::from(!is_number(&cell)))) > 0.5
    }

    /// A column's cells on up to `most` rows, evenly spread.
    pub(crate) fn sample(&self, column: usize, most: usize) -> Vec<Cow<'_, str>> {
        crate::statistics::thin(&self.rows, most)
            .map(|&row| self.cells.text(row, column))
            .collect()
    }

    /// The column of that name, whatever its case, spaces or brackets.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        matching(name, &self.labels, |_| false).first().copied()
    }

    pub(crate) fn find_any(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.find(name))
    }

    pub(crate) fn column(&self, name: &str) -> Result<usize> {
        self.find(name).with_context(|| {
            format!(
                "{} has no column `{name}`\nhelp: {}",
                self.name,
                suggestion(name, &self.labels)
            )
        })
    }

    pub(crate) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = usize> + Clone {
        (0..self.kinds.len()).filter(move |&column| self.kinds[column] == kind)
    }

    /// Whether a column only numbers the rows, as the index that pandas or R writes does.
    pub(crate) fn is_index(&self, column: usize) -> bool {
        let label = &self.labels[column];
        let is_unnamed_first = self.has_header && label == "column 1";
        let counts_from_zero = || {
            let mut rows = spread(self.len(), SAMPLED_CODES);
            self.len() >= SAMPLED_CODES && rows.all(|row| self.key(row, column).parse() == Ok(row))
        };
        let is_labelled = is_unnamed_first || names_index(label);
        (is_labelled && self.holds_whole_numbers_or(column, |_| false))
            || (column == 0 && self.kinds.contains(&Kind::Date) && counts_from_zero())
    }

    /// Whole numbers. Where ids are to be expected, words may be among them, as in Tokyo's tickers.
    pub(crate) fn holds_codes(&self, column: usize) -> bool {
        let expects_ids = column == 0 || suggests_series(&self.labels[column]);
        let is_word = |cell: &str| !is_number(cell) && !numbers::is_missing(cell);
        self.holds_whole_numbers_or(column, |cell| expects_ids && is_word(cell))
    }

    fn holds_whole_numbers_or(&self, column: usize, is_allowed: impl Fn(&str) -> bool) -> bool {
        self.sample_keys(column, SAMPLED_CODES)
            .iter()
            .all(|cell| cell.parse::<u64>().is_ok() || is_allowed(cell))
    }

    /// A group's name is its cells, joined by slashes. With no columns, all rows are one group.
    pub(crate) fn groups(&self, columns: &[usize]) -> Groups {
        let all = Groups {
            names: vec![String::new()],
            of_rows: vec![0; self.len()],
        };
        let each = columns.iter().map(|&column| self.groups_of(column));
        each.reduce(|outer, inner| outer.within(&inner))
            .unwrap_or(all)
    }

    fn groups_of(&self, column: usize) -> Groups {
        let mut names = IndexSet::new();
        let mut last = 0;
        let of_rows = (0..self.len()).map(|row| {
            let name = self.key(row, column);
            if names.get_index(last) != Some(&name) {
                last = names.insert_full(name).0;
            }
            last as u32
        });
        Groups {
            of_rows: of_rows.collect(),
            names: names.into_iter().map(Cow::into_owned).collect(),
        }
    }

    /// Whether any column of numbers has one in this row.
    pub(crate) fn has_number(&self, row: usize) -> bool {
        self.of_kind(Kind::Number)
            .any(|column| is_number(&self.text(row, column)))
    }

    /// Keeps the rows for which `keep` holds.
    pub(crate) fn retain(&mut self, keep: &[bool]) {
        retain(&mut self.rows, keep);
    }
}

impl Groups {
    /// Each of these groups, divided by `inner`.
    pub(crate) fn within(&self, inner: &Self) -> Self {
        let mut pairs = IndexSet::new();
        let of_rows = self
            .of_rows
            .iter()
            .zip(&inner.of_rows)
            .map(|pair| pairs.insert_full(pair).0 as u32)
            .collect();
        let name = |(&outer, &own): (&u32, &u32)| {
            let parts = [&self.names[outer as usize], &inner.names[own as usize]];
            let filled: Vec<&str> = parts
                .into_iter()
                .filter(|part| !part.is_empty())
                .map(String::as_str)
                .collect();
            filled.join("/")
        };
        Self {
            of_rows,
            names: pairs.into_iter().map(name).collect(),
        }
    }
}

//! A file's table with its columns named, before any column is taken for the date or the target.

use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;

use super::grid::Grid;
use super::layout::{Kind, Layout};
use super::numbers::{self, Evidence, Mark};
use super::source::Source;
use crate::statistics::thin;
use crate::words::{excerpt, plain, suggestion};

/// Rows whose numbers are parsed together.
const STRIPE: usize = 1_024;

/// What a user may have to say about a file that is ambiguous.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReadOptions {
    pub date: Option<String>,
    pub series: Option<String>,
    pub date_format: Option<String>,
    pub decimal: Option<Mark>,
    pub skip_rows: usize,
}

/// Text in a column of numbers.
#[derive(Clone, Debug)]
pub(crate) struct Stray {
    pub line: usize,
    pub text: String,
}

pub(crate) struct Sheet {
    /// The file's name, for messages.
    pub name: String,
    pub labels: Vec<String>,
    pub kinds: Vec<Kind>,
    pub has_header: bool,
    pub(super) grid: Grid,
    /// The rows of `grid` below the header that are still in play.
    pub(super) rows: Vec<usize>,
    /// Each column's decimal mark, or the cell that leaves it open.
    marks: Vec<Result<Mark, String>>,
}

impl Sheet {
    pub(crate) fn open(source: &Source, options: &ReadOptions) -> Result<Self> {
        let name = source.name();
        let grid = source.grid(options.skip_rows)?;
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
        let rows = (body..grid.len()).collect();
        let mut sheet = Self {
            name,
            labels,
            kinds,
            has_header,
            grid,
            rows,
            marks: Vec::new(),
        };
        sheet.marks = sheet.decimal_marks(options.decimal);
        while sheet.len() > 0
            && !sheet.has_number(sheet.len() - 1)
            && !sheet
                .grid
                .cells(sheet.rows[sheet.len() - 1])
                .any(super::dates::is_date)
        {
            sheet.rows.pop();
        }
        ensure!(sheet.len() > 0, "{} has no rows of numbers", sheet.name);
        sheet.refuse_shifted_cells()?;
        Ok(sheet)
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn line(&self, row: usize) -> usize {
        self.grid.line(self.rows[row])
    }

    pub(crate) fn text(&self, row: usize, column: usize) -> &str {
        self.grid.cell(self.rows[row], column)
    }

    /// The column of that name, whatever its case, spaces or brackets.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let exact = self.labels.iter().position(|label| label == name);
        exact.or_else(|| {
            self.labels
                .iter()
                .position(|label| plain(label) == plain(name))
        })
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

    /// Each column's values, NaN where a cell is missing or stray, and its first stray cell.
    pub(crate) fn lenient_numbers(
        &self,
        columns: &[usize],
    ) -> Result<Vec<(Vec<f64>, Option<Stray>)>> {
        let mark = |&column: &usize| {
            self.marks[column].clone().map_err(|cell| {
                anyhow!(
                    "{}: `{cell}` in column `{}` may have a decimal mark or a thousands separator\n\
                     help: set `data.decimal` (or --decimal) to \".\" or \",\"",
                    self.name,
                    self.labels[column]
                )
            })
        };
        let marks = columns.iter().map(mark).collect::<Result<Vec<Mark>>>()?;
        // A few rows at a time across all columns, so that their text is fetched from memory once.
        let mut values: Vec<Vec<f64>> = columns.iter().map(|_| vec![0.0; self.len()]).collect();
        let mut stripes: Vec<(&[usize], Vec<&mut [f64]>)> = self
            .rows
            .chunks(STRIPE)
            .map(|rows| (rows, Vec::new()))
            .collect();
        for values in &mut values {
            stripes
                .iter_mut()
                .zip(values.chunks_mut(STRIPE))
                .for_each(|((_, stripe), part)| stripe.push(part));
        }
        stripes.into_par_iter().for_each(|(rows, stripe)| {
            for ((values, &column), &mark) in stripe.into_iter().zip(columns).zip(&marks) {
                for (value, &row) in values.iter_mut().zip(rows) {
                    *value = numbers::parse(self.grid.cell(row, column), mark).unwrap_or(f64::NAN);
                }
            }
        });
        let with_stray = |(values, &column): (Vec<f64>, &usize)| {
            let stray = (0..self.len())
                .find(|&row| values[row].is_nan() && !numbers::is_missing(self.text(row, column)));
            (
                values,
                stray.map(|row| Stray {
                    line: self.line(row),
                    text: excerpt(self.text(row, column)),
                }),
            )
        };
        Ok(values
            .into_par_iter()
            .zip(columns)
            .map(with_stray)
            .collect())
    }

    /// A column's values, NaN where a cell is missing.
    pub(crate) fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        match self.lenient_numbers(&[column])?.remove(0) {
            (_, Some(stray)) => bail!(stray.message(&self.name, &self.labels[column])),
            (values, None) => Ok(values),
        }
    }

    /// A column's distinct cells, and each row's index among them. With no column, all rows are one group.
    pub(crate) fn groups(&self, column: Option<usize>) -> (Vec<&str>, Vec<usize>) {
        let Some(column) = column else {
            return (vec![""], vec![0; self.len()]);
        };
        let mut names = indexmap::IndexSet::new();
        let mut last = 0;
        let owners = (0..self.len()).map(|row| {
            let name = self.text(row, column);
            if names.get_index(last) != Some(&name) {
                last = names.insert_full(name).0;
            }
            last
        });
        let owners = owners.collect();
        (names.into_iter().collect(), owners)
    }

    /// Whether any column of numbers has one in this row.
    pub(crate) fn has_number(&self, row: usize) -> bool {
        (0..self.kinds.len()).any(|column| {
            self.kinds[column] == Kind::Number && numbers::is_number(self.text(row, column))
        })
    }

    /// Keeps the rows for which `keep` holds.
    pub(crate) fn retain(&mut self, keep: &[bool]) {
        let mut keep = keep.iter();
        self.rows.retain(|_| keep.next().is_some_and(|&keep| keep));
    }

    /// A column's own cells decide, then the other columns', then the separator if it can.
    fn decimal_marks(&self, given: Option<Mark>) -> Vec<Result<Mark, String>> {
        let sample = thin(&self.rows, 200);
        let evidence: Vec<Evidence> = (0..self.kinds.len())
            .map(|column| Evidence::of(sample.clone().map(|&row| self.grid.cell(row, column))))
            .collect();
        let file_lead: isize = evidence.iter().map(|column| column.lead).sum();
        let decide = |column: Evidence| match (given, self.grid.delimiter) {
            (Some(mark), Some(_)) => Ok(mark),
            _ if column.lead != 0 => Ok(if column.lead > 0 {
                Mark::Point
            } else {
                Mark::Comma
            }),
            (_, None) => Ok(Mark::Point),
            _ if file_lead != 0 => Ok(if file_lead > 0 {
                Mark::Point
            } else {
                Mark::Comma
            }),
            (_, Some(delimiter)) => match column.ambiguous {
                Some(cell)
                    if delimiter == b';'
                        || (delimiter != b',' && (cell.contains(',') || column.has_bare)) =>
                {
                    Err(cell)
                }
                _ => Ok(Mark::Point),
            },
        };
        evidence.into_iter().map(decide).collect()
    }

    /// An unquoted `1,234` splits in two and pushes every later cell into the wrong column.
    fn refuse_shifted_cells(&self) -> Result<()> {
        let columns = self.labels.len();
        match (0..self.len())
            .find(|&row| self.grid.width(self.rows[row]) > columns && self.has_number(row))
        {
            None => Ok(()),
            Some(row) => bail!(
                "{}, line {}: the row has {} cells, but the table has {columns} columns\n\
                 help: name every column, and put numbers that hold the separator in quotes; \
                 `data.skip_rows` (or --skip-rows) skips lines above the header",
                self.name,
                self.line(row),
                self.grid.width(self.rows[row]),
            ),
        }
    }
}

impl Stray {
    pub(crate) fn message(&self, file: &str, column: &str) -> String {
        format!(
            "{file}, line {}: `{}` in column `{column}` is not a number\nhelp: correct the cell, or empty it",
            self.line, self.text
        )
    }
}

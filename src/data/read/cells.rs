//! A table's cells: text as a file spelt it, or columns that came with their types.

use std::borrow::Cow;

use chrono_tz::Tz;

use super::grid::Grid;
use super::layout::usual_kind;
use super::{Kind, Values};
use crate::data::Time;
use crate::statistics::thin;

/// Enough distinct cells to tell what a column of text holds.
const SAMPLED_WORDS: usize = 100;

pub(super) enum Cells {
    Text(Grid),
    Typed {
        columns: Vec<Typed>,
        /// Each row's line in its file; `None` where rows are counted, after a line of names.
        lines: Option<Vec<u32>>,
    },
}

pub(super) enum Typed {
    Reals(Values),
    Wholes(Vec<Option<i64>>),
    /// Gives a row's time. A file's own numbers take half the room of the times made of them.
    Times(Box<dyn Fn(usize) -> Option<Time> + Send + Sync>),
    /// Each row has the word at its code.
    Words {
        words: Vec<String>,
        codes: Vec<u32>,
    },
    /// Of a type that holds nothing to forecast, such as a list; or already taken.
    Unread,
}

/// A table whose columns are named and typed.
pub(super) struct TypedTable {
    pub labels: Vec<String>,
    pub columns: Vec<Typed>,
    pub rows: usize,
    pub lines: Option<Vec<u32>>,
    /// That of its first column of times to name one.
    pub zone: Option<Tz>,
}

impl Typed {
    pub(super) fn words<'a>(cells: impl Iterator<Item = Cow<'a, str>>) -> Self {
        let mut words = indexmap::IndexSet::new();
        let codes = cells.map(|cell| words.insert_full(cell).0 as u32).collect();
        Self::Words {
            words: words.iter().map(|word| word.trim().to_owned()).collect(),
            codes,
        }
    }

    /// Only text is sniffed.
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Reals(_) | Self::Wholes(_) => Kind::Number,
            Self::Times(_) => Kind::Date,
            Self::Words { words, .. } => usual_kind(thin(words, SAMPLED_WORDS).map(String::as_str)),
            Self::Unread => Kind::Text,
        }
    }

    fn text(&self, row: usize) -> Cow<'_, str> {
        let written = match self {
            Self::Words { words, codes } => return words[codes[row] as usize].as_str().into(),
            Self::Reals(reals) => Some(reals.values[row])
                .filter(|value| !value.is_nan())
                .map(|value| value.to_string()),
            Self::Wholes(values) => values[row].map(|value| value.to_string()),
            Self::Times(time) => time(row).map(String::from),
            Self::Unread => None,
        };
        written.unwrap_or_default().into()
    }
}

impl Cells {
    #[inline(always)]
    pub(super) fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        match self {
            Self::Text(grid) => grid.cell(row, column).into(),
            Self::Typed { columns, .. } => columns[column].text(row),
        }
    }

    pub(super) fn line(&self, row: usize) -> usize {
        match self {
            Self::Text(grid) => grid.line(row),
            Self::Typed {
                lines: Some(lines), ..
            } => lines[row] as usize,
            Self::Typed { lines: None, .. } => row + 2,
        }
    }

    /// A column of reals, if it has just so many `rows`.
    pub(super) fn take_reals(&mut self, column: usize, rows: usize) -> Option<Values> {
        let Self::Typed { columns, .. } = self else {
            return None;
        };
        match std::mem::replace(&mut columns[column], Typed::Unread) {
            Typed::Reals(reals) if reals.values.len() == rows => Some(reals),
            other => {
                columns[column] = other;
                None
            }
        }
    }

    pub(super) fn typed(&self, column: usize) -> Option<&Typed> {
        match self {
            Self::Text(_) => None,
            Self::Typed { columns, .. } => Some(&columns[column]),
        }
    }

    /// `None` for files whose numbers are typed, not written out.
    pub(super) fn delimiter(&self) -> Option<u8> {
        match self {
            Self::Text(grid) => grid.delimiter,
            Self::Typed { .. } => None,
        }
    }
}

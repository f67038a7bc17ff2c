//! Rows of text cells, packed into one string.

use std::fmt::{Display, Write};

use anyhow::{Result, ensure};

use crate::limits;

#[derive(Default)]
pub(super) struct Grid {
    text: String,
    cell_ends: Vec<u32>,
    /// Each row's end in `cell_ends`, and its line in the file.
    rows: Vec<(u32, u32)>,
    /// `None` for files whose numbers are typed, not written out.
    pub delimiter: Option<u8>,
}

impl Grid {
    pub(super) fn push(&mut self, cell: &str) {
        self.text.push_str(cell.trim());
        self.cell_ends.push(self.text.len() as u32);
    }

    pub(super) fn push_value(&mut self, value: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{value}");
        self.cell_ends.push(self.text.len() as u32);
    }

    /// Ends a row. Empty cells at its end are dropped, and so is a row with no others.
    pub(super) fn end_row(&mut self, line: usize) -> Result<()> {
        let start = self.first_cell(self.rows.len());
        while self.cell_ends.len() > start && self.text_of(self.cell_ends.len() - 1).is_empty() {
            self.cell_ends.pop();
        }
        let width = self.cell_ends.len() - start;
        ensure!(width <= limits::COLUMNS, "line {line} has {width} columns, past the limit of {}", limits::COLUMNS);
        ensure!(u32::try_from(self.text.len().max(self.cell_ends.len())).is_ok(), "its cells hold more than 4 GiB");
        if width > 0 {
            self.rows.push((self.cell_ends.len() as u32, line as u32));
        }
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn line(&self, row: usize) -> usize {
        self.rows[row].1 as usize
    }

    pub(super) fn width(&self, row: usize) -> usize {
        self.rows[row].0 as usize - self.first_cell(row)
    }

    /// Empty past the row's end.
    pub(super) fn cell(&self, row: usize, column: usize) -> &str {
        if column < self.width(row) { self.text_of(self.first_cell(row) + column) } else { "" }
    }

    pub(super) fn cells(&self, row: usize) -> impl Iterator<Item = &str> {
        (0..self.width(row)).map(move |column| self.cell(row, column))
    }

    fn first_cell(&self, row: usize) -> usize {
        row.checked_sub(1).map_or(0, |previous| self.rows[previous].0 as usize)
    }

    fn text_of(&self, cell: usize) -> &str {
        let start = cell.checked_sub(1).map_or(0, |previous| self.cell_ends[previous]);
        &self.text[start as usize..self.cell_ends[cell] as usize]
    }
}

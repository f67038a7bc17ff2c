//! Rows of text cells, packed into a few long strings.

use std::fmt::{Display, Write};

use anyhow::{Result, ensure};

use crate::limits;

/// Consecutive rows. A large file is read as several blocks at once.
#[derive(Default)]
pub(super) struct Block {
    pub text: String,
    /// Where each cell ends in `text`.
    pub cell_ends: Vec<u32>,
    /// Whether a byte stands between one cell and the next.
    has_separators: bool,
    rows: Vec<Row>,
    /// The cells that belong to rows already ended.
    closed: usize,
}

#[derive(Clone, Copy)]
struct Row {
    first_cell: u32,
    line: u32,
    width: u16,
    block: u16,
}

impl Block {
    /// For cells that stay in `text` as they were written.
    pub(super) fn with_separators(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            has_separators: true,
            ..Self::default()
        }
    }

    pub(super) fn push(&mut self, cell: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{cell}");
        self.cell_ends.push(self.text.len() as u32);
    }

    /// Ends a row with the cells pushed since the last.
    pub(super) fn end_row(&mut self, line: usize) -> Result<()> {
        ensure!(
            u32::try_from(self.text.len().max(self.cell_ends.len())).is_ok(),
            "its cells hold more than 4 GiB"
        );
        self.end_row_at(self.cell_ends.len(), line)
    }

    /// Ends a row before cell `end`. Empty cells at its end are dropped, and so is a row with no others.
    pub(super) fn end_row_at(&mut self, end: usize, line: usize) -> Result<()> {
        let first = std::mem::replace(&mut self.closed, end);
        let width = (first..end)
            .rposition(|cell| !self.cell(cell).is_empty())
            .map_or(0, |last| last + 1);
        ensure!(
            width <= limits::COLUMNS,
            "line {line} has {width} columns, past the limit of {}",
            limits::COLUMNS
        );
        if width > 0 {
            self.rows.push(Row {
                first_cell: first as u32,
                line: line as u32,
                width: width as u16,
                block: 0,
            });
        }
        Ok(())
    }

    #[inline(always)]
    fn cell(&self, cell: usize) -> &str {
        let start = cell.checked_sub(1).map_or(0, |previous| {
            self.cell_ends[previous] + u32::from(self.has_separators)
        });
        let text = &self.text[start as usize..self.cell_ends[cell] as usize];
        let is_bare = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
        if is_bare(text.as_bytes().first()) && is_bare(text.as_bytes().last()) {
            text
        } else {
            text.trim()
        }
    }
}

pub(super) struct Grid {
    blocks: Vec<Block>,
    rows: Vec<Row>,
    /// `None` for files whose numbers are typed, not written out.
    pub delimiter: Option<u8>,
}

impl Grid {
    pub(super) fn new(mut blocks: Vec<Block>, delimiter: Option<u8>) -> Self {
        let mut rows = Vec::with_capacity(blocks.iter().map(|block| block.rows.len()).sum());
        for (index, block) in (0..).zip(&mut blocks) {
            rows.extend(std::mem::take(&mut block.rows).into_iter().map(|row| Row {
                block: index,
                ..row
            }));
        }
        Self {
            blocks,
            rows,
            delimiter,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn line(&self, row: usize) -> usize {
        self.rows[row].line as usize
    }

    pub(super) fn width(&self, row: usize) -> usize {
        self.rows[row].width.into()
    }

    /// Trimmed, and empty past the row's end.
    #[inline(always)]
    pub(super) fn cell(&self, row: usize, column: usize) -> &str {
        let Row {
            first_cell,
            width,
            block,
            ..
        } = self.rows[row];
        if column < width.into() {
            self.blocks[usize::from(block)].cell(first_cell as usize + column)
        } else {
            ""
        }
    }

    pub(super) fn cells(&self, row: usize) -> impl Iterator<Item = &str> {
        (0..self.width(row)).map(move |column| self.cell(row, column))
    }
}

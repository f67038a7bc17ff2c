//! Spreadsheet workbooks.

use std::io::Cursor;

use anyhow::{Context, Result};
use calamine::{Data, Reader};

use super::grid::{Block, Grid};

/// Reads the sheet with the most rows.
pub(super) fn read(bytes: Vec<u8>, skip_rows: usize) -> Result<Grid> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes))?;
    let sheets = workbook.worksheets().into_iter().map(|(_, cells)| cells);
    let cells = sheets
        .rev()
        .max_by_key(calamine::Range::height)
        .context("it has no sheet")?;
    let first_line = cells.start().map_or(0, |(row, _)| row as usize) + 1;
    let mut block = Block::default();
    for (line, row) in (first_line..)
        .zip(cells.rows())
        .filter(|(line, _)| *line > skip_rows)
    {
        for cell in row {
            match cell {
                Data::DateTime(serial) => match serial.as_datetime() {
                    Some(time) if serial.as_f64() < 1.0 => block.push(time.time()),
                    Some(time) => block.push(time),
                    None => block.push(serial),
                },
                other => block.push(other),
            }
        }
        block.end_row(line)?;
    }
    Ok(Grid::new(vec![block], None))
}

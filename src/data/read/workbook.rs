//! Spreadsheet workbooks.

use std::io::Cursor;

use anyhow::{Context, Result};
use calamine::{Data, Reader};

use super::grid::Grid;

/// Reads the sheet with the most rows.
pub(super) fn read(bytes: Vec<u8>, skip_rows: usize) -> Result<Grid> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes))?;
    let sheets = workbook.worksheets().into_iter().map(|(_, cells)| cells);
    let cells = sheets.rev().max_by_key(calamine::Range::height).context("it has no sheet")?;
    let first_line = cells.start().map_or(0, |(row, _)| row as usize) + 1;
    let mut grid = Grid::default();
    for (line, row) in (first_line..).zip(cells.rows()).filter(|(line, _)| *line > skip_rows) {
        for cell in row {
            match cell {
                Data::String(text) => grid.push(text),
                Data::DateTime(serial) => match serial.as_datetime() {
                    Some(time) if serial.as_f64() < 1.0 => grid.push_value(time.time()),
                    Some(time) => grid.push_value(time),
                    None => grid.push_value(serial),
                },
                other => grid.push_value(other),
            }
        }
        grid.end_row(line)?;
    }
    Ok(grid)
}

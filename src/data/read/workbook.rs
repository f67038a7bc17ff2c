//! Spreadsheet workbooks.

use std::io::Cursor;

use anyhow::{Context, Result};
use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible};
use chrono::TimeDelta;

use super::ReadOptions;
use super::grid::{Block, Grid};
use crate::words::{matching, suggestion};

pub(super) struct Worksheet {
    pub grid: Grid,
    pub name: String,
    /// The other visible sheets.
    pub others: Vec<String>,
}

/// Reads the sheet that is named, or else the visible one with the most rows.
pub(super) fn read(bytes: Vec<u8>, options: &ReadOptions) -> Result<Worksheet> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes))?;
    let sheets = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let all: Vec<String> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    let visible = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
    let visible: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
    let wanted = match &options.sheet {
        Some(name) => {
            let found = matching(name, &all, |_| false).first().copied();
            vec![
                all[found.with_context(|| {
                    format!("it has no sheet `{name}`\nhelp: {}", suggestion(name, &all))
                })?]
                .clone(),
            ]
        }
        None => visible.clone(),
    };
    let mut loaded = Vec::new();
    for name in wanted {
        let cells = workbook
            .worksheet_range(&name)
            .with_context(|| format!("its sheet `{name}` cannot be loaded"))?;
        loaded.push((name, cells));
    }
    let (name, cells) = loaded
        .into_iter()
        .rev()
        .max_by_key(|(_, cells)| cells.height())
        .context("it has no visible sheet")?;

    let first_line = cells.start().map_or(0, |(row, _)| row as usize) + 1;
    let mut block = Block::default();
    for (line, row) in (first_line..)
        .zip(cells.rows())
        .filter(|(line, _)| *line > options.skip_rows)
    {
        for cell in row {
            match cell {
                Data::DateTime(serial) => push_time(serial, &mut block),
                other => block.push(other),
            }
        }
        block.end_row(line)?;
    }
    Ok(Worksheet {
        grid: Grid::new(vec![block], None),
        others: visible
            .into_iter()
            .filter(|other| *other != name && options.sheet.is_none())
            .collect(),
        name,
    })
}

fn push_time(serial: &ExcelDateTime, block: &mut Block) {
    match (serial.as_datetime(), serial.as_f64()) {
        (Some(time), 0.0..1.0) => block.push(time.time()),
        // calamine adds a day to small serials, for Excel's false leap day of 1900. Excel has no
        // negative serials, and the programs that write them have no such day.
        (Some(time), ..0.0) => block.push(time - TimeDelta::days(1)),
        (Some(time), _) => block.push(time),
        (None, _) => block.push(serial),
    }
}

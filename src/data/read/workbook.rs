//! Spreadsheet workbooks.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;

use anyhow::{Context, Result};
use calamine::{Data, Dimensions, ExcelDateTime, Range, Reader, SheetType, SheetVisible, Sheets};
use chrono::TimeDelta;

use super::ReadOptions;
use super::grid::{Block, Grid};
use super::numbers::is_number;
use crate::data::roles::names_total;
use crate::statistics::retain;
use crate::words::{list, matching, suggestion};

pub(super) struct Worksheet {
    pub grid: Grid,
    /// Several, where they are parts of one table.
    pub names: Vec<String>,
    /// The other visible sheets.
    pub others: Vec<String>,
}

impl Worksheet {
    /// Says which were read, where there was a choice.
    pub(super) fn note(&self) -> Option<String> {
        let quoted = |names: &[String]| list(names.iter().map(|name| format!("`{name}`")), 5);
        match &self.names[..] {
            [_] if self.others.is_empty() => None,
            [name] => Some(format!(
                "read the sheet `{name}`; --sheet chooses {}",
                quoted(&self.others)
            )),
            names => Some(format!(
                "read the sheets {} as one table; --sheet chooses one",
                quoted(names)
            )),
        }
    }
}

struct Tab {
    name: String,
    cells: Range<Data>,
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
        loaded.push(Tab { name, cells });
    }
    let mut tabs = parts_of_longest(loaded).context("it has no visible sheet")?;
    let mut block = Block::default();
    for (index, Tab { name, cells }) in tabs.iter_mut().enumerate() {
        if let Sheets::Xlsx(workbook) = &mut workbook
            && cells.used_cells().count() < cells.cells().len()
        {
            let merged = workbook.merge_cells_by_sheet_name(name)?;
            fill_down(cells, &merged);
            fill_across(cells, &merged);
        }
        let first_line = cells.start().map_or(0, |(row, _)| row as usize) + 1;
        // Only the first sheet's header is kept.
        let rows = (first_line..)
            .zip(cells.rows())
            .skip(usize::from(index > 0));
        for (line, row) in rows.filter(|(line, _)| *line > options.skip_rows) {
            for cell in row {
                match cell {
                    Data::DateTime(serial) => push_time(serial, &mut block),
                    other => block.push(other),
                }
            }
            block.end_row(line)?;
        }
    }
    let names: Vec<String> = tabs.into_iter().map(|tab| tab.name).collect();
    Ok(Worksheet {
        grid: Grid::new(vec![block], None),
        others: visible
            .into_iter()
            .filter(|other| !names.contains(other) && options.sheet.is_none())
            .collect(),
        names,
    })
}

/// The longest sheet, with those that go on with its table, as one a year does. They have its
/// header and, but for digits, its name; and no row starts as one of another does.
fn parts_of_longest(mut tabs: Vec<Tab>) -> Option<Vec<Tab>> {
    let longest = (0..tabs.len())
        .rev()
        .max_by_key(|&at| tabs[at].cells.height())?;
    let stem = |tab: &Tab| tab.name.replace(char::is_numeric, "");
    let is_alike = |tab: &Tab| {
        stem(tab) == stem(&tabs[longest])
            && tab.cells.rows().next() == tabs[longest].cells.rows().next()
    };
    let alike: Vec<bool> = tabs.iter().map(is_alike).collect();
    let mut owners = HashMap::new();
    let are_apart = |at: usize| {
        let firsts = tabs[at].cells.rows().skip(1).map(|row| row[0].to_string());
        let mut keys = firsts.filter(|key| !key.is_empty() && !names_total(key));
        keys.all(|key| *owners.entry(key).or_insert(at) == at)
    };
    let parts = (0..tabs.len()).filter(|&at| alike[at]);
    if parts.clone().count() < 2 || !parts.into_iter().all(are_apart) {
        return Some(vec![tabs.swap_remove(longest)]);
    }
    retain(&mut tabs, &alike);
    Some(tabs)
}

/// A label that is merged down a column holds for each of its rows. A number past the first column
/// may be their total, and stays on one.
fn fill_down(cells: &mut Range<Data>, merged: &[Dimensions]) {
    let first_column = cells.start().map_or(0, |(_, column)| column);
    let last_row = cells.end().map_or(0, |(row, _)| row);
    for &Dimensions { start, end } in merged.iter().filter(|own| own.start.1 == own.end.1) {
        let is_label = |value: &&Data| {
            start.1 == first_column || !matches!(value, Data::Float(_) | Data::Int(_))
        };
        let Some(value) = cells.get_value(start).filter(is_label).cloned() else {
            continue;
        };
        for row in start.0..=end.0.min(last_row) {
            cells.set_value((row, start.1), value.clone());
        }
    }
}

/// A heading that is merged over several columns names each, where their own names below it
/// repeat in that row and need it.
fn fill_across(cells: &mut Range<Data>, merged: &[Dimensions]) {
    let mut repeated = HashMap::new();
    for &Dimensions { start, end } in merged.iter().filter(|own| own.start.1 < own.end.1) {
        let Some(heading @ Data::String(_)) = cells.get_value(start).cloned() else {
            continue;
        };
        let below = end.0.saturating_add(1);
        let needy = repeated
            .entry(below)
            .or_insert_with(|| columns_of_repeated_names(cells, below));
        if (start.1..=end.1).all(|column| needy.contains(&column)) {
            for column in start.1..=end.1 {
                cells.set_value((start.0, column), heading.clone());
            }
        }
    }
}

fn columns_of_repeated_names(cells: &Range<Data>, row: u32) -> HashSet<u32> {
    let last_column = cells.end().map_or(0, |(_, column)| column);
    let mut by_name = HashMap::<&str, Vec<u32>>::new();
    for column in 0..=last_column {
        if let Some(Data::String(name)) = cells.get_value((row, column))
            && !is_number(name)
        {
            by_name.entry(name).or_default().push(column);
        }
    }
    let repeated = by_name.into_values().filter(|columns| columns.len() > 1);
    repeated.flatten().collect()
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

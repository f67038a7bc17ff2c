//! `forecast.xlsx`: the recommended forecast, its totals and its accuracy. Text is written as text,
//! so no name can run as a formula.

use std::path::Path;

use anyhow::Result;
use chrono::{Datelike, NaiveDate};
use rust_xlsxwriter::{DocProperties, Format, FormatBorder, Workbook, Worksheet};

use super::figures::decimals_for;
use super::glossary::explain;
use super::outlook::Outlook;
use super::outlook_tables::{recommended_totals, total_decimals, trust, untested};
use super::roster::Listed;
use crate::data::Time;
use crate::forecast::{ModelColumn, Totals};
use crate::scoring::{Metrics, Scores};

/// A sheet of more rows is slow to make and to open.
const MOST_ROWS: usize = 250_000;

/// What a cell holds.
const MOST_CHARACTERS: usize = 32_000;
const MOST_DECIMALS: usize = 12;

/// Spreadsheets disagree on the days before 1900's false leap day, and have none before that year.
const FIRST_YEAR: i32 = 1901;

// In characters.
const NAME_WIDTH: f64 = 24.0;
const CELL_WIDTH: f64 = 17.0;
const NOTE_WIDTH: f64 = 120.0;

enum Cell<'a> {
    Text(&'a str),
    Time(Time),
    /// NaN leaves it empty.
    Number {
        value: f64,
        decimals: usize,
    },
}

/// A sheet that is filled from the top.
struct Sheet<'a> {
    sheet: &'a mut Worksheet,
    row: u32,
    /// By decimals.
    numbers: Vec<Format>,
    date: Format,
    clock: Format,
}

/// Sheets are kept in `scratch` while they are written.
pub(super) fn workbook(outlook: &Outlook, roster: &[Listed], scratch: &Path) -> Result<Vec<u8>> {
    let mut book = Workbook::new();
    book.set_tempdir(scratch)?;
    // The same forecast gives the same bytes.
    book.set_properties(
        &DocProperties::new()
            .set_creation_datetime(&NaiveDate::default().and_time(Default::default())),
    );
    forecasts(Sheet::add(&mut book, "Forecast")?, outlook, roster)?;
    if let Some(own) = &outlook.totals {
        totals(Sheet::add(&mut book, "Totals")?, outlook, own)?;
    }
    if let Some(test) = &outlook.test {
        accuracy(Sheet::add(&mut book, "Accuracy")?, &test.scores, roster)?;
    }
    notes(Sheet::add(&mut book, "Notes")?, outlook, roster)?;
    Ok(book.save_to_buffer()?)
}

impl<'a> Sheet<'a> {
    fn add(book: &'a mut Workbook, name: &str) -> Result<Self> {
        let number = |decimals: usize| {
            Format::new()
                .set_num_format(format!("#,##0.{}", "0".repeat(decimals)).trim_end_matches('.'))
        };
        Ok(Self {
            sheet: book.add_worksheet_with_constant_memory()?.set_name(name)?,
            row: 0,
            numbers: (0..=MOST_DECIMALS).map(number).collect(),
            date: Format::new().set_num_format("yyyy-mm-dd"),
            clock: Format::new().set_num_format("yyyy-mm-dd hh:mm"),
        })
    }

    fn header(&mut self, headings: &[String]) -> Result<()> {
        let bold = Format::new()
            .set_bold()
            .set_border_bottom(FormatBorder::Thin);
        for (column, heading) in (0..).zip(headings) {
            self.sheet
                .set_column_width(column, if column == 0 { NAME_WIDTH } else { CELL_WIDTH })?;
            self.sheet
                .write_string_with_format(self.row, column, heading, &bold)?;
        }
        self.sheet.set_freeze_panes(1, 0)?;
        self.row += 1;
        Ok(())
    }

    fn push<'b>(&mut self, cells: impl IntoIterator<Item = Cell<'b>>) -> Result<()> {
        let Self { sheet, row, .. } = self;
        for (column, cell) in (0..).zip(cells) {
            match cell {
                Cell::Text(text) => sheet.write_string(
                    *row,
                    column,
                    &text[..text.floor_char_boundary(MOST_CHARACTERS)],
                ),
                Cell::Time(time) if time.is_step() => {
                    sheet.write_number(*row, column, time.ticks() as f64)
                }
                Cell::Time(time) if !(FIRST_YEAR..10_000).contains(&time.local().year()) => {
                    sheet.write_string(*row, column, time)
                }
                Cell::Time(time) => sheet.write_datetime_with_format(
                    *row,
                    column,
                    time.local(),
                    if time.is_date() {
                        &self.date
                    } else {
                        &self.clock
                    },
                ),
                Cell::Number { value, .. } if !value.is_finite() => continue,
                Cell::Number { value, decimals } if decimals > MOST_DECIMALS => {
                    sheet.write_number(*row, column, value)
                }
                Cell::Number { value, decimals } => {
                    let factor = 10f64.powi(decimals as i32);
                    sheet.write_number_with_format(
                        *row,
                        column,
                        (value * factor).round() / factor,
                        &self.numbers[decimals],
                    )
                }
            }?;
        }
        self.row += 1;
        Ok(())
    }

    /// Over the rows so far.
    fn filter(&mut self, columns: usize) -> Result<()> {
        self.sheet
            .autofilter(0, 0, self.row - 1, columns as u16 - 1)?;
        Ok(())
    }
}

fn headings(keys: &[&str], model: &ModelColumn) -> Vec<String> {
    let bounds = model
        .intervals
        .iter()
        .flat_map(|interval| ["low", "high"].map(|bound| format!("{bound} {}%", interval.level)));
    keys.iter()
        .chain(&["forecast"])
        .map(|&key| key.to_owned())
        .chain(bounds)
        .collect()
}

fn figures<'a>(model: &ModelColumn, row: usize, decimals: usize) -> impl Iterator<Item = Cell<'a>> {
    model
        .cells(row)
        .map(move |value| Cell::Number { value, decimals })
}

fn forecasts(mut sheet: Sheet, outlook: &Outlook, roster: &[Listed]) -> Result<()> {
    let table = &outlook.table;
    let headings = headings(&["series", "date"], &table.models[0]);
    sheet.header(&headings)?;
    for Listed { view, decimals, .. } in roster.iter().take(MOST_ROWS / table.horizon()) {
        for row in view.rows.clone() {
            let keys = [Cell::Text(view.name()), Cell::Time(table.rows[row].date)];
            sheet.push(keys.into_iter().chain(figures(
                &table.models[view.model],
                row,
                *decimals,
            )))?;
        }
    }
    sheet.filter(headings.len())
}

fn totals(mut sheet: Sheet, outlook: &Outlook, totals: &Totals) -> Result<()> {
    let model = recommended_totals(outlook, totals);
    let headings = headings(&["total of", "by", "from", "to"], model);
    sheet.header(&headings)?;
    for (row, total) in totals.rows.iter().enumerate().take(MOST_ROWS) {
        let keys = [
            Cell::Text(&total.series),
            Cell::Text(&total.by),
            Cell::Time(total.date),
            Cell::Time(total.until),
        ];
        sheet.push(
            keys.into_iter()
                .chain(figures(model, row, total_decimals(model, row))),
        )?;
    }
    sheet.filter(headings.len())
}

const MEASURES: [&str; 4] = ["MAE", "RMSE", "MAPE %", "MASE"];

fn measures<'a>(metrics: &Metrics) -> [Cell<'a>; MEASURES.len()] {
    let number = |value: Option<f64>, decimals| Cell::Number {
        value: value.unwrap_or(f64::NAN),
        decimals,
    };
    let decimals = decimals_for(metrics.mae, 3);
    [
        number(Some(metrics.mae), decimals),
        number(Some(metrics.rmse), decimals),
        number(metrics.mape, 1),
        number(metrics.mase, 2),
    ]
}

fn accuracy(mut sheet: Sheet, scores: &Scores, roster: &[Listed]) -> Result<()> {
    let levels = scores.models[0]
        .intervals
        .keys()
        .map(|level| format!("% within {level}%"));
    let headings = |first: &'static str| [first].into_iter().chain(MEASURES).map(String::from);
    sheet.header(&Vec::from_iter(headings("model").chain(levels)))?;
    for (name, model) in &scores.models {
        let covered = model.intervals.values().map(|own| Cell::Number {
            value: 100.0 * own.coverage.unwrap_or(f64::NAN),
            decimals: 0,
        });
        sheet.push(
            [Cell::Text(name)]
                .into_iter()
                .chain(measures(&model.metrics))
                .chain(covered),
        )?;
    }
    if roster.len() > 1 {
        sheet.row += 1;
        sheet.header(&Vec::from_iter(headings("series")))?;
        for (listed, test) in roster
            .iter()
            .filter_map(|listed| Some((listed, listed.test?)))
            .take(MOST_ROWS)
        {
            sheet.push(
                [Cell::Text(listed.view.name())]
                    .into_iter()
                    .chain(measures(test)),
            )?;
        }
    }
    Ok(())
}

fn notes(sheet: Sheet, outlook: &Outlook, roster: &[Listed]) -> Result<()> {
    let mut notes = vec![format!(
        "{} in {}, forecast from {} by `{}`. Figures are rounded; the CSV files have every digit.",
        outlook.target, outlook.data, outlook.origin, outlook.recommended
    )];
    if outlook.table.rows.len().max(
        outlook
            .totals
            .as_ref()
            .map_or(0, |totals| totals.rows.len()),
    ) > MOST_ROWS
    {
        notes.push(format!(
            "A sheet holds at most {MOST_ROWS} rows, the biggest series first; the CSV files have \
             all."
        ));
    }
    notes.extend(outlook.stand_ins(roster));
    notes.extend(trust(outlook));
    notes.extend(outlook.test.is_none().then(|| untested(outlook)));
    notes.extend(outlook.assumptions());
    notes.extend(
        explain(&MEASURES.map(String::from))
            .map(|entry| format!("{}: {}", entry.term, entry.meaning)),
    );
    sheet.sheet.set_column_width(0, NOTE_WIDTH)?;
    let wrapped = Format::new().set_text_wrap();
    for (row, note) in (0..).zip(&notes) {
        sheet.sheet.write_string_with_format(
            row,
            0,
            &note[..note.floor_char_boundary(MOST_CHARACTERS)],
            &wrapped,
        )?;
    }
    Ok(())
}

//! CSV files that are safe to open in a spreadsheet.

use std::io::Write;

use anyhow::Result;

use crate::forecast::{ForecastTable, Totals};
use crate::parallel;

/// Rows that a thread turns into text before it is written.
const ROWS_A_THREAD: usize = 10_000;

/// A spreadsheet would run a name such as `=1+1`; an apostrophe keeps it text.
fn inert(text: &str) -> String {
    let is_formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    format!("{}{text}", if is_formula { "'" } else { "" })
}

fn writer() -> csv::Writer<Vec<u8>> {
    csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(Vec::new())
}

pub(crate) fn plain_csv(
    header: &[String],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Result<Vec<u8>> {
    let mut writer = writer();
    for row in [header.to_vec()].into_iter().chain(rows) {
        writer.write_record(row.iter().map(|cell| inert(cell)))?;
    }
    Ok(writer.into_inner()?)
}

/// An undefined value is an empty cell.
pub(super) fn write_forecasts(
    table: &ForecastTable,
    with_actual: bool,
    target: &mut impl Write,
) -> Result<()> {
    let mut header: Vec<String> = ["series", "origin", "date", "step"]
        .into_iter()
        .chain(with_actual.then_some("actual"))
        .map(String::from)
        .collect();
    header.extend(table.models.iter().flat_map(|model| model.labels()));
    let series: Vec<String> = table.series.iter().map(|name| inert(name)).collect();
    let rows = Vec::from_iter(0..table.rows.len());
    let text_of = |rows: &[usize]| {
        let mut writer = writer();
        let mut values = Vec::new();
        for &index in rows {
            let row = &table.rows[index];
            let forecasts = table.models.iter().flat_map(|model| model.cells(index));
            values.clear();
            values.extend(
                with_actual
                    .then_some(row.actual)
                    .into_iter()
                    .chain(forecasts)
                    .map(|value| value.is_finite().then_some(value)),
            );
            writer.serialize((&series[row.series], row.origin, row.date, row.step, &values))?;
        }
        anyhow::Ok(writer.into_inner()?)
    };
    target.write_all(&plain_csv(&header, [])?)?;
    for rows in rows.chunks(ROWS_A_THREAD * rayon::current_num_threads()) {
        for text in parallel::try_map(rows.chunks(ROWS_A_THREAD), text_of)? {
            target.write_all(&text)?;
        }
    }
    Ok(())
}

/// With the outcomes, if `with_actual`.
pub(crate) fn totals_csv(totals: &Totals, with_actual: bool) -> Result<Vec<u8>> {
    let keys = ["by", "series", "origin", "date", "until"]
        .into_iter()
        .chain(with_actual.then_some("actual"));
    let header: Vec<String> = keys
        .map(String::from)
        .chain(totals.models.iter().flat_map(|model| model.labels()))
        .collect();
    let rows = totals.rows.iter().enumerate().map(|(index, row)| {
        let dates = [row.origin, row.date, row.until].map(String::from);
        let values = with_actual
            .then_some(row.actual)
            .into_iter()
            .chain(totals.models.iter().flat_map(|model| model.cells(index)));
        let values = values.map(|value| {
            if value.is_finite() {
                value.to_string()
            } else {
                String::new()
            }
        });
        [row.by.clone(), row.series.clone()]
            .into_iter()
            .chain(dates)
            .chain(values)
            .collect()
    });
    plain_csv(&header, rows)
}

//! CSV files that are safe to open in a spreadsheet.

use anyhow::Result;
use rayon::prelude::*;

use crate::forecast::ForecastTable;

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

/// `predictions.csv`, or without the actuals `forecast.csv`. An undefined value is an empty cell.
pub(crate) fn forecasts_csv(table: &ForecastTable, with_actual: bool) -> Result<Vec<u8>> {
    let mut header: Vec<String> = ["series", "origin", "date", "step"]
        .into_iter()
        .chain(with_actual.then_some("actual"))
        .map(String::from)
        .collect();
    header.extend(table.models.iter().flat_map(|model| model.labels()));
    let series: Vec<String> = table.series.iter().map(|name| inert(name)).collect();
    let rows = Vec::from_iter(0..table.rows.len());
    let parts = rows.par_chunks(10_000).map(|rows| {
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
        Ok(writer.into_inner()?)
    });
    let mut bytes = plain_csv(&header, [])?;
    parts
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .for_each(|part| bytes.extend(part));
    Ok(bytes)
}

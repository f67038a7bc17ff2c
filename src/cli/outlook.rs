//! A forecast as it is printed and saved.

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::experiment::Outlook;
use crate::forecast::ForecastTable;
use crate::report::totals_csv;
use crate::report::{Evaluation, File, TextTable, chart_png, decimals_for, fan_chart, fixed, wrap};
use serde::{Serialize, Serializer};

pub(super) const FILE_NAMES: [&str; 3] = ["forecast.csv", "forecast.png", "totals.csv"];

/// More forecasts than these are left to `forecast.csv`.
const ROWS_SHOWN: usize = 60;

pub(super) fn files(outlook: &Outlook) -> Result<Vec<File>> {
    let [table, chart, totals_file] = FILE_NAMES;
    let mut files = vec![
        File::of_forecasts(table, &outlook.table, false),
        File::new(
            chart,
            chart_png(&fan_chart(&outlook.table, &outlook.history))?,
        ),
    ];
    if let Some(totals) = &outlook.totals {
        files.push(File::new(totals_file, totals_csv(totals, false)?));
    }
    Ok(files)
}

/// What `--json` prints.
#[derive(Serialize)]
pub(super) struct Printed<'a> {
    #[serde(flatten)]
    pub outlook: &'a Outlook,
    #[serde(serialize_with = "records")]
    pub forecasts: &'a ForecastTable,
    /// Of `forecast FILE`: the test on recent rows, as in `metrics.json`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<&'a Evaluation>,
}

/// The rows of `forecast.csv`.
fn records<S: Serializer>(table: &&ForecastTable, serializer: S) -> Result<S::Ok, S::Error> {
    let record = |(index, row): (usize, &crate::forecast::Row)| {
        let keys = [
            ("series", json!(table.series[row.series])),
            ("origin", json!(row.origin)),
            ("date", json!(row.date)),
            ("step", json!(row.step)),
        ];
        let values = table
            .models
            .iter()
            .flat_map(|model| model.labels().zip(model.cells(index).map(Value::from)));
        Value::Object(
            keys.into_iter()
                .map(|(key, value)| (key.to_owned(), value))
                .chain(values)
                .collect::<Map<_, _>>(),
        )
    };
    serializer.collect_seq(table.rows.iter().enumerate().map(record))
}

pub(super) fn text(outlook: &Outlook) -> String {
    let table = &outlook.table;
    let covariates: String = outlook
        .covariates
        .iter()
        .map(|(name, end)| format!(", with {name} as of {end}"))
        .collect();
    let mut text = wrap(&format!(
        "{}: {} as of {}{covariates}",
        outlook.data, outlook.target, outlook.origin
    ));
    let earlier = outlook
        .trained_until
        .iter()
        .filter_map(|(name, until)| Some((name, (*until)?)));
    for (name, until) in earlier {
        text += &wrap(&format!("{name} was trained on rows up to {until}."));
    }
    let cells =
        (0..table.rows.len()).flat_map(|row| table.models.iter().map(move |model| (row, model)));
    let cells = cells.filter(|(row, model)| {
        model.values[*row].is_finite()
            && (table.rows.len() < 4 || outlook.trained_until.contains_key(&model.name))
    });
    let line = |(index, model): (usize, &crate::forecast::ModelColumn)| {
        let row = &table.rows[index];
        let decimals = decimals_for(table.rows[index].last, 6).max(2);
        let series = if table.series.len() > 1 {
            format!("{} ", table.series[row.series])
        } else {
            String::new()
        };
        let range = |[low, high]: [f64; 2]| {
            format!("{} to {}", fixed(low, decimals), fixed(high, decimals))
        };
        let figures = [
            format!("{series}{}", model.name),
            format!("~{}", row.date),
            fixed(model.values[index], decimals),
        ];
        figures
            .into_iter()
            .chain(
                model
                    .intervals
                    .iter()
                    .map(|interval| range(interval.bounds[index])),
            )
            .collect()
    };
    let levels = table.models[0]
        .intervals
        .iter()
        .map(|interval| format!("{}% interval", interval.level));
    let header = ["model", "date", "forecast"]
        .map(String::from)
        .into_iter()
        .chain(levels);
    text += &format!(
        "\n{}",
        TextTable::new(header, cells.clone().take(ROWS_SHOWN).map(line))
    );
    if cells.count() > ROWS_SHOWN {
        text += "The rest are in forecast.csv.\n";
    }
    text += "~ marks an estimate: future dates follow the data's calendar.\n";
    text.extend(outlook.notes.iter().map(|note| wrap(note)));
    text
}

use anyhow::Result;
use clap::Args;
use serde_json::{Map, Value, json};

use super::console::Console;
use super::experiment::{ExperimentArgs, Opened, Purpose};
use crate::experiment::Outlook;
use crate::forecast::ForecastTable;
use crate::observer::Observer;
use crate::report::File;
use crate::report::{TextTable, chart_png, decimals_for, fan_chart, fixed, forecasts_csv, wrap};

/// More forecasts than these are left to `forecast.csv`.
const ROWS_SHOWN: usize = 60;

/// Forecast past the end of the data from the saved models, with intervals
#[derive(Args)]
#[command(
    after_help = "Example:\n  lstm-forecast train --final --config my.toml\n  lstm-forecast forecast --config my.toml --json --quiet"
)]
pub(super) struct Forecast {
    #[command(flatten)]
    experiment: ExperimentArgs,
}

impl Forecast {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let Opened {
            experiment,
            out,
            plain_out,
        } = self.experiment.open(Purpose::UseModels, console)?;
        // A file of recent rows has no models of its own, and takes those of the config's file.
        let borrowed =
            plain_out.filter(|plain| !experiment.has_models(&out) && experiment.has_models(plain));
        if let Some(plain) = &borrowed {
            console.note(&format!("Using the models in {}", plain.path().display()));
        }
        let mut models = experiment.latest_models(borrowed.as_ref().unwrap_or(&out))?;
        out.prepare(["forecast.csv", "forecast.png"])?;
        let outlook = experiment.forecast(&mut models);
        console.fail_all(&models.failures);
        let outlook = outlook?;
        let mut document = serde_json::to_value(&outlook)?;
        document["forecasts"] = records(&outlook.table);
        console.result(&document, || text(&outlook))?;
        let chart = chart_png(&fan_chart(&outlook.table, &outlook.history))?;
        console.save(
            &out,
            &[
                File::new("forecast.csv", forecasts_csv(&outlook.table, false)?),
                File::new("forecast.png", chart),
            ],
            &[],
        )
    }
}

/// The rows of `forecast.csv`.
fn records(table: &ForecastTable) -> Value {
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
    table.rows.iter().enumerate().map(record).collect()
}

fn text(outlook: &Outlook) -> String {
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
    for (name, until) in outlook
        .trained_until
        .iter()
        .filter_map(|(name, until)| Some((name, (*until)?)))
    {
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
    text += "~ marks an estimate: future dates follow the data's calendar, and know no holidays.\n";
    text.extend(outlook.notes.iter().map(|note| wrap(note)));
    text
}

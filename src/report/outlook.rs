//! A forecast past the end of the data, with all that is needed to report it.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::evaluation::{Evaluation, Provenance};
use super::roster::{Listed, roster};
use crate::data::{Series, Time};
use crate::forecast::{ForecastTable, ModelColumn, Row, Totals};
use crate::words::list;

/// This is what `--json` prints.
#[derive(Serialize)]
pub(crate) struct Outlook {
    pub data: String,
    pub target: String,
    /// The last date of the target.
    pub origin: Time,
    /// The date of the last value used of each covariate.
    pub covariates: IndexMap<String, Time>,
    pub trained_until: IndexMap<String, Option<Time>>,
    /// Always true: future dates follow the data's calendar.
    pub dates_are_estimates: bool,
    pub notes: Vec<String>,
    /// What was assumed, cleaned or left out of the data.
    pub data_notes: Vec<String>,
    /// The model to go by.
    pub recommended: String,
    /// By model: what it is.
    pub descriptions: IndexMap<String, String>,
    #[serde(rename = "forecasts", serialize_with = "forecast_records")]
    pub table: Arc<ForecastTable>,
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "total_records"
    )]
    pub totals: Option<Totals>,
    /// On recent rows, as in `metrics.json`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Evaluation>,
    /// Whether the rows are enough for a test, be there one or not.
    #[serde(skip)]
    pub is_testable: bool,
    /// The past of each of the table's series.
    #[serde(skip)]
    pub histories: Vec<Series>,
    /// The rows' number and calendar, in a sentence.
    #[serde(skip)]
    pub extent: String,
    #[serde(skip)]
    pub provenance: Provenance,
}

impl Outlook {
    pub(super) fn roster(&self) -> Vec<Listed<'_>> {
        roster(
            &self.table,
            &self.recommended,
            self.test.as_ref().map(|test| &test.scores),
        )
    }

    pub(super) fn history(&self, listed: &Listed) -> &Series {
        &self.histories[listed.view.first().series]
    }

    /// Names the series that the recommended model could not take.
    pub(super) fn stand_ins(&self, roster: &[Listed]) -> Option<String> {
        let others = roster
            .iter()
            .map(|own| (own.view.name(), &self.table.models[own.view.model].name))
            .filter(|(_, model)| **model != self.recommended);
        let named = list(
            others.map(|(series, model)| format!("{series} (by `{model}`)")),
            20,
        );
        (!named.is_empty()).then(|| format!("Another model stands in for {named}."))
    }

    pub(super) fn describe(&self, model: &str) -> Option<String> {
        Some(format!(
            "The model `{model}` is {}.",
            self.descriptions.get(model)?
        ))
    }

    /// All that was assumed, in sentences.
    pub(super) fn assumptions(&self) -> Vec<String> {
        let described = self
            .descriptions
            .keys()
            .filter_map(|name| self.describe(name));
        let covariates = self
            .covariates
            .iter()
            .map(|(name, end)| format!("The last value of {name} is from {end}."));
        let all = [self.extent.clone()]
            .into_iter()
            .chain(self.data_notes.iter().cloned())
            .chain(covariates);
        all.chain(self.notes.iter().cloned())
            .chain(described)
            .collect()
    }
}

fn with_cells(mut record: Map<String, Value>, models: &[ModelColumn], row: usize) -> Value {
    record.extend(
        models
            .iter()
            .flat_map(|model| model.labels().zip(model.cells(row).map(Value::from))),
    );
    record.into()
}

fn fields(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}

/// The rows of `forecast.csv`.
fn forecast_records<S: Serializer>(
    table: &Arc<ForecastTable>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let record = |(index, row): (usize, &Row)| {
        let keys = json!({ "series": table.series[row.series], "origin": row.origin, "date": row.date, "step": row.step });
        with_cells(fields(keys), &table.models, index)
    };
    serializer.collect_seq(table.rows.iter().enumerate().map(record))
}

/// The rows of `totals.csv`.
fn total_records<S: Serializer>(totals: &Option<Totals>, serializer: S) -> Result<S::Ok, S::Error> {
    let records = totals.iter().flat_map(|totals| {
        totals
            .rows
            .iter()
            .enumerate()
            .map(|(index, row)| with_cells(fields(json!(row)), &totals.models, index))
    });
    serializer.collect_seq(records)
}

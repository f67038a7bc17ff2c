//! What is reported of a scored forecast table.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use crate::forecast::{ForecastTable, Totals};
use crate::nn::LossCurve;
use crate::scoring::Scores;

/// A scored forecast table, with what is needed to report it.
#[derive(Serialize)]
pub(crate) struct Evaluation {
    #[serde(flatten)]
    pub scores: Scores,
    /// What was assumed, cleaned or left out of the data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub data_notes: Vec<String>,
    pub provenance: Provenance,
    #[serde(skip)]
    pub table: Arc<ForecastTable>,
    #[serde(skip)]
    pub totals: Option<Totals>,
    #[serde(skip)]
    pub curves: IndexMap<String, LossCurve>,
}

/// What it takes to repeat a run.
#[derive(Serialize)]
pub(crate) struct Provenance {
    pub version: &'static str,
    /// SHA-256 of the dates and values that were used.
    pub data_digest: String,
    #[serde(skip)]
    pub config: String,
    #[serde(skip)]
    pub overrides: Vec<String>,
}

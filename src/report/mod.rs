//! What people and programs read: terminal tables, CSV, JSON, plots and HTML.

mod chart;
mod charts;
mod csv;
mod figures;
mod html;
mod png;
mod svg;
mod tables;
mod terminal;

pub(crate) use self::chart::{Chart, Line, Style};
pub(crate) use self::csv::{forecasts_csv, plain_csv};
pub(crate) use self::png::{chart_png, matrix_png};
pub(crate) use charts::fan_chart;
pub(crate) use figures::{decimals_for, fixed};
pub(crate) use tables::TextTable;
pub(crate) use terminal::{evaluation_text, wrap};

use anyhow::Result;
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use crate::nn::LossCurve;
use crate::scoring::{ForecastTable, Scores};

/// A file's name within its folder, and its content.
pub(crate) type File = (String, Vec<u8>);

/// A scored forecast table, with what is needed to report it.
#[derive(Serialize)]
pub(crate) struct Evaluation {
    #[serde(flatten)]
    pub scores: Scores,
    pub provenance: Provenance,
    #[serde(skip)]
    pub table: ForecastTable,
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

impl Evaluation {
    /// Plots that only some evaluations have, and that must not outlive the one they belong to.
    pub(crate) const OPTIONAL_FILES: [&str; 2] = ["loss.png", "cumulative_loss.png"];

    pub(crate) fn files(&self) -> Result<Vec<File>> {
        let plots = [
            ("predictions.png", Some(charts::predictions(&self.table))),
            ("changes.png", Some(charts::changes(&self.table))),
            (Self::OPTIONAL_FILES[0], charts::loss_curves(self)),
            (Self::OPTIONAL_FILES[1], charts::cumulative_loss(self)),
        ];
        let pictures = || {
            plots.par_iter().filter_map(|(name, chart)| {
                Some(chart_png(chart.as_ref()?).map(|png| ((*name).to_owned(), png)))
            })
        };
        let texts = || {
            let page = html::page(self, plots.each_ref().map(|(_, chart)| chart.as_ref()));
            anyhow::Ok([
                (
                    "predictions.csv".to_owned(),
                    forecasts_csv(&self.table, true)?,
                ),
                ("report.html".to_owned(), page.into_bytes()),
                ("metrics.json".to_owned(), json(self)?.into_bytes()),
            ])
        };
        let (pictures, texts) = rayon::join(|| pictures().collect::<Result<Vec<File>>>(), texts);
        Ok(pictures?.into_iter().chain(texts?).collect())
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

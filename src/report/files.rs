//! The files of an evaluation.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::csv::totals_csv;
use super::csv::write_forecasts;
use super::html::{self, Plots};
use super::{Evaluation, chart_png, charts};
use crate::forecast::ForecastTable;

pub(crate) struct File {
    /// Within its folder.
    pub name: String,
    content: Content,
}

enum Content {
    Bytes(Vec<u8>),
    /// Its text is larger than the table, so it is made as it is written.
    Forecasts {
        table: Arc<ForecastTable>,
        with_actual: bool,
    },
}

impl File {
    pub(crate) fn new(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.to_owned(),
            content: Content::Bytes(bytes.into()),
        }
    }

    /// `predictions.csv`, or without the actuals `forecast.csv`.
    pub(crate) fn of_forecasts(name: &str, table: &Arc<ForecastTable>, with_actual: bool) -> Self {
        Self {
            name: name.to_owned(),
            content: Content::Forecasts {
                table: table.clone(),
                with_actual,
            },
        }
    }

    pub(crate) fn within(self, folder: &str) -> Self {
        Self {
            name: format!("{folder}/{}", self.name),
            ..self
        }
    }

    pub(crate) fn write_to(&self, target: &mut impl Write) -> Result<()> {
        match &self.content {
            Content::Bytes(bytes) => Ok(target.write_all(bytes)?),
            Content::Forecasts { table, with_actual } => {
                write_forecasts(table, *with_actual, target)
            }
        }
    }
}

impl Evaluation {
    const FILES: [&str; 5] = [
        "predictions.png",
        "changes.png",
        "predictions.csv",
        "report.html",
        "metrics.json",
    ];

    /// Files that only some evaluations have, and that must not outlive the one they belong to.
    pub(crate) const OPTIONAL_FILES: [&str; 3] =
        ["loss.png", "cumulative_loss.png", "predicted_totals.csv"];

    pub(crate) fn file_names() -> impl Iterator<Item = &'static str> {
        Self::FILES.into_iter().chain(Self::OPTIONAL_FILES)
    }

    pub(crate) fn files(&self) -> Result<Vec<File>> {
        let [predictions_png, changes_png, csv, report, metrics] = Self::FILES;
        let [loss_png, cumulative_png, totals_file] = Self::OPTIONAL_FILES;
        let plots = Plots {
            predictions: charts::predictions(&self.table),
            changes: charts::changes(&self.table),
            loss: charts::loss_curves(self),
            cumulative_loss: charts::cumulative_loss(self),
        };
        let named = [
            (predictions_png, Some(&plots.predictions)),
            (changes_png, Some(&plots.changes)),
            (loss_png, plots.loss.as_ref()),
            (cumulative_png, plots.cumulative_loss.as_ref()),
        ];
        let pictures = named
            .par_iter()
            .filter_map(|&(name, chart)| Some(chart_png(chart?).map(|png| File::new(name, png))));
        let texts = || {
            anyhow::Ok([
                File::of_forecasts(csv, &self.table, true),
                File::new(report, html::page(self, &plots)),
                File::new(metrics, json(self)?),
            ])
        };
        let (pictures, texts) = rayon::join(|| pictures.collect::<Result<Vec<File>>>(), texts);
        let totals = self
            .totals
            .as_ref()
            .map(|totals| totals_csv(totals, true))
            .transpose()?;
        Ok(pictures?
            .into_iter()
            .chain(texts?)
            .chain(totals.map(|text| File::new(totals_file, text)))
            .collect())
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

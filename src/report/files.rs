//! The files of an evaluation.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::html::{self, Plots};
use super::{Evaluation, chart_png, charts, forecasts_csv};

pub(crate) struct File {
    /// Within its folder.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl File {
    pub(crate) fn new(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.to_owned(),
            bytes: bytes.into(),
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

    /// Plots that only some evaluations have, and that must not outlive the one they belong to.
    pub(crate) const OPTIONAL_FILES: [&str; 2] = ["loss.png", "cumulative_loss.png"];

    pub(crate) fn file_names() -> impl Iterator<Item = &'static str> {
        Self::FILES.into_iter().chain(Self::OPTIONAL_FILES)
    }

    pub(crate) fn files(&self) -> Result<Vec<File>> {
        let [predictions_png, changes_png, csv, report, metrics] = Self::FILES;
        let [loss_png, cumulative_png] = Self::OPTIONAL_FILES;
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
                File::new(csv, forecasts_csv(&self.table, true)?),
                File::new(report, html::page(self, &plots)),
                File::new(metrics, json(self)?),
            ])
        };
        let (pictures, texts) = rayon::join(|| pictures.collect::<Result<Vec<File>>>(), texts);
        Ok(pictures?.into_iter().chain(texts?).collect())
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

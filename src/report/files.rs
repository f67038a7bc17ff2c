//! The files of an evaluation, and of a forecast.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::csv::{totals_csv, write_forecasts};
use super::html::{evaluation_page, outlook_page};
use super::outlook::Outlook;
use super::png::chart_png;
use super::roster::picture;
use super::workbook::workbook;
use super::{Evaluation, charts};
use crate::forecast::ForecastTable;
use crate::parallel;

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

    /// It is on the disk when this returns.
    pub(crate) fn save_as(&self, path: &Path) -> Result<()> {
        let mut file = std::fs::File::create(path)?;
        self.write_to(&mut file)?;
        Ok(file.sync_all()?)
    }

    fn write_to(&self, target: &mut impl Write) -> Result<()> {
        match &self.content {
            Content::Bytes(bytes) => Ok(target.write_all(bytes)?),
            Content::Forecasts { table, with_actual } => {
                write_forecasts(table, *with_actual, target)
            }
        }
    }
}

/// Something that is made into a file, unless there is none to make.
type Maker<'a> = &'a (dyn Fn() -> Option<Result<Vec<u8>>> + Sync);

/// Makes them side by side.
fn make(makers: &[(&str, Maker)]) -> Result<Vec<File>> {
    let files = parallel::map(makers, |(name, make)| {
        Some(make()?.map(|bytes| File::new(name, bytes)))
    });
    files.into_iter().flatten().collect()
}

const REPORT: &str = "report.html";

impl Evaluation {
    const FILES: [&str; 5] = [
        "predictions.png",
        "changes.png",
        "predictions.csv",
        "metrics.json",
        REPORT,
    ];
    /// Files that only some evaluations have, and that must not outlive the one they belong to.
    pub(crate) const OPTIONAL_FILES: [&str; 4] = [
        "loss.png",
        "cumulative_loss.png",
        "equity.png",
        "predicted_totals.csv",
    ];

    pub(crate) fn file_names() -> impl Iterator<Item = &'static str> {
        Self::FILES.into_iter().chain(Self::OPTIONAL_FILES)
    }

    pub(crate) fn files(&self) -> Result<Vec<File>> {
        self.files_with_page(true)
    }

    fn files_with_page(&self, has_page: bool) -> Result<Vec<File>> {
        let [predictions, changes, table, metrics, report] = Self::FILES;
        let [loss, cumulative_loss, equity, totals] = Self::OPTIONAL_FILES;
        let roster = self.roster();
        let remark = roster
            .first()
            .map(|own| own.view.remark())
            .unwrap_or_default();
        let mut files = make(&[
            (report, &|| {
                has_page.then(|| evaluation_page(self, &roster).map(String::into_bytes))
            }),
            (metrics, &|| Some(json(self).map(String::into_bytes))),
            (predictions, &|| {
                Some(picture(&roster, &remark, |listed| {
                    listed.view.predictions(charts::MOST_POINTS)
                }))
            }),
            (changes, &|| {
                Some(picture(&roster, &remark, |listed| listed.view.changes()))
            }),
            (loss, &|| charts::loss_curves(self).as_ref().map(chart_png)),
            (cumulative_loss, &|| {
                charts::cumulative_loss(self).as_ref().map(chart_png)
            }),
            (equity, &|| charts::equity(self).as_ref().map(chart_png)),
            (totals, &|| {
                self.totals.as_ref().map(|totals| totals_csv(totals, true))
            }),
        ])?;
        files.push(File::of_forecasts(table, &self.table, true));
        Ok(files)
    }
}

impl Outlook {
    pub(crate) const FILES: [&str; 5] = [
        REPORT,
        "forecast.xlsx",
        "forecast.csv",
        "forecast.png",
        "totals.csv",
    ];

    /// `with_test` adds the files of its test. `scratch` is a folder that can be written to.
    pub(crate) fn files(&self, with_test: bool, scratch: &Path) -> Result<Vec<File>> {
        let [report, book, table, plot, totals] = Self::FILES;
        let roster = self.roster();
        let own = || {
            make(&[
                (report, &|| {
                    Some(outlook_page(self, &roster).map(String::into_bytes))
                }),
                (book, &|| Some(workbook(self, &roster, scratch))),
                (plot, &|| {
                    Some(picture(&roster, "", |listed| {
                        listed.view.fan(self.history(listed))
                    }))
                }),
                (totals, &|| {
                    self.totals.as_ref().map(|totals| totals_csv(totals, false))
                }),
            ])
        };
        let tested = || {
            self.test
                .as_ref()
                .filter(|_| with_test)
                .map(|test| test.files_with_page(false))
        };
        let (own, tested) = parallel::join(own, tested);
        let mut files = own?;
        files.insert(2, File::of_forecasts(table, &self.table, false));
        files.extend(tested.transpose()?.into_iter().flatten());
        Ok(files)
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

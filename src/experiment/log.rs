//! The record of the forecasts that were issued: a numbered folder each, which is never changed.

use std::fs;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::setup::Experiment;
use crate::data::{Aggregate, ReadOptions, Source};
use crate::forecast::{ForecastFile, ForecastTable};
use crate::report::{File, Outlook, json};
use crate::scoring::{Metrics, ModelScores};
use crate::words::name_of;
use crate::{parallel, sorting};

pub(super) const FOLDER: &str = "log";
const FORECASTS: &str = "forecast.csv";
const ABOUT: &str = "about.json";

/// Runs that issue at the same moment take the next numbers.
const ATTEMPTS: usize = 100;

/// What the forecasts alone do not say. Later releases must read this.
#[derive(Serialize, Deserialize)]
pub(super) struct About {
    /// What was forecast, as in "sales, rows 1 day apart".
    pub subject: String,
    pub baselines: Vec<String>,
    /// By model.
    pub tested: IndexMap<String, TestErrors>,
}

/// How large a model's errors were in its test.
#[derive(Serialize, Deserialize)]
pub(super) struct TestErrors {
    by_series: IndexMap<String, f64>,
    /// Each step's, over that of all steps.
    by_step: Vec<f64>,
}

pub(super) struct Issue {
    pub about: About,
    pub table: ForecastTable,
}

impl TestErrors {
    fn of(scores: &ModelScores, series: &[String]) -> Self {
        let size = |metrics: &Metrics| metrics.mase.unwrap_or(metrics.mae);
        let of_series = |name: &String| {
            (
                name.clone(),
                scores.by_series.get(name).unwrap_or(&scores.metrics).mae,
            )
        };
        let ratio = |step: &Metrics| {
            Some(size(step) / size(&scores.metrics)).filter(|ratio| ratio.is_finite())
        };
        Self {
            by_series: series.iter().map(of_series).collect(),
            by_step: scores
                .by_step
                .values()
                .map(|step| ratio(step).unwrap_or(1.0))
                .collect(),
        }
    }

    /// `step` counts from 1.
    pub(super) fn expected(&self, series: &str, step: usize) -> Option<f64> {
        Some(self.by_series.get(series)? * self.by_step.get(step - 1).unwrap_or(&1.0))
    }
}

impl Experiment<'_> {
    pub(super) fn subject(&self) -> String {
        let aggregate = self
            .config
            .data
            .gathering
            .and_then(|gathering| gathering.aggregate);
        let how = aggregate
            .map(|how| format!("the {} of ", name_of(&Aggregate::NAMED, how)))
            .unwrap_or_default();
        format!(
            "{how}{}, rows {} apart",
            self.panel().columns[0].name().to_lowercase(),
            self.panel().calendar.spacing
        )
    }

    /// Adds `outlook` to the log in `out`, unless it repeats the last.
    pub(crate) fn log(&self, outlook: &Outlook, out: &Folder) -> Result<()> {
        let baselines = outlook
            .table
            .models
            .iter()
            .filter(|model| model.is_baseline);
        let tested = outlook.test.iter().flat_map(|test| {
            let own = test
                .scores
                .models
                .iter()
                .filter(|(_, scores)| !scores.is_baseline);
            own.map(|(name, scores)| (name.clone(), TestErrors::of(scores, &test.table.series)))
        });
        let about = About {
            subject: self.subject(),
            baselines: baselines.map(|model| model.name.clone()).collect(),
            tested: tested.collect(),
        };
        let files = [
            File::of_forecasts(FORECASTS, &outlook.table, false),
            File::new(ABOUT, json(&about)?),
        ];
        let log = out.join(FOLDER);
        log.prepare([])?;
        append(log.path(), &files)
            .with_context(|| format!("cannot write to {}", log.path().display()))
    }
}

/// The files are written in full and then moved into place together, so a kill leaves all or none.
fn append(log: &Path, files: &[File]) -> Result<()> {
    let staging = tempfile::Builder::new()
        .prefix(super::staging::STAGING)
        .tempdir_in(log)?;
    let new = staging.path().join("issue");
    fs::create_dir(&new)?;
    for file in files {
        file.save_as(&new.join(&file.name))?;
    }
    let last = numbered(log).pop();
    let is_repeat = last.as_ref().is_some_and(|last| {
        let is_same = |file: &File| are_same(&last.path.join(&file.name), &new.join(&file.name));
        files.iter().all(|file| is_same(file).unwrap_or(false))
    });
    if is_repeat {
        return Ok(());
    }
    let next = last.map_or(1, |last| last.number + 1);
    // Renaming onto a folder that holds files fails.
    let rename = |number: usize| fs::rename(&new, log.join(format!("{number:05}")));
    if (next..next + ATTEMPTS).all(|number| rename(number).is_err()) {
        rename(next + ATTEMPTS)?;
    }
    Ok(())
}

fn are_same(first: &Path, second: &Path) -> std::io::Result<bool> {
    let bytes = |path: &Path| {
        std::io::Result::Ok(
            BufReader::new(fs::File::open(path)?)
                .bytes()
                .map(Result::ok),
        )
    };
    Ok(fs::metadata(first)?.len() == fs::metadata(second)?.len()
        && bytes(first)?.eq(bytes(second)?))
}

struct Numbered {
    number: usize,
    path: PathBuf,
}

/// Oldest first.
fn numbered(log: &Path) -> Vec<Numbered> {
    let entries = fs::read_dir(log).into_iter().flatten().flatten();
    let mut found = Vec::from_iter(entries.filter_map(|entry| {
        Some(Numbered {
            number: entry.file_name().to_str()?.parse().ok()?,
            path: entry.path(),
        })
    }));
    sorting::by_key(&mut found, |own| own.number);
    found
}

/// Oldest first.
pub(super) fn read(out: &Folder) -> Vec<Result<Issue>> {
    let read = |path: &Path| {
        let options = ReadOptions {
            series: Some(vec!["series".to_owned()]),
            ..ReadOptions::default()
        };
        anyhow::Ok(Issue {
            about: serde_json::from_slice(&fs::read(path.join(ABOUT))?)?,
            table: ForecastFile::read_issued(&Source::File(path.join(FORECASTS)), &options)?,
        })
    };
    let all = numbered(&out.path().join(FOLDER));
    parallel::map(&all, |own| {
        read(&own.path).with_context(|| format!("{} cannot be read", own.path.display()))
    })
}

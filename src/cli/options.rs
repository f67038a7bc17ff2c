//! The options that several commands share.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::console::Console;
use crate::config::{Config, parse_mark};
use crate::data::{Mark, ReadOptions, Source};
use crate::experiment::Folder;
use crate::keys::Document;
use crate::nn::Device;
use crate::scoring::{TestLoss, TestOptions};

const DEFAULT_CONFIG: &str = "configs/nikkei.toml";

const SAMPLE_NOTICE: &str = "\
Using the bundled NASDAQ sample, since data/nikkei_225.csv is absent. To get the Nikkei file:
  curl --create-dirs -o data/nikkei_225.csv \
https://raw.githubusercontent.com/azukiimo/qiita/a66699ae28993cd197bf3980766adf8c2738af2a/data/nikkei_225.csv\n";

#[derive(Args)]
pub(super) struct ExperimentArgs {
    /// The experiment's config [default: configs/nikkei.toml, or its built-in copy]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A data file to use in place of `data.path`
    #[arg(long, value_name = "FILE")]
    data: Option<String>,
    /// Sets any config key, as in --set split.test=250 (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<String>,
    /// The intervals to give, in percent [default: 80,95]
    #[arg(long, value_name = "L1,L2,...", value_delimiter = ',')]
    levels: Vec<f64>,
    /// Where models and results go [default: outputs/<the config's name>]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where to train: cpu, cuda or wgpu
    #[arg(long, default_value = "cpu")]
    pub device: Device,
}

fn assignment(text: &str) -> Result<String, &'static str> {
    text.contains('=')
        .then(|| text.to_owned())
        .ok_or("expected KEY=VALUE, as in split.test=250")
}

/// `outputs/<name>`, unless the user gave a folder.
pub(super) fn out_folder(given: Option<&PathBuf>, name: &str) -> Folder {
    Folder(
        given
            .cloned()
            .unwrap_or_else(|| Path::new("outputs").join(name)),
    )
}

/// A file's name without its extension, fit to name a folder. A glob is named after its folder too.
pub(super) fn stem(path: &Path) -> String {
    let own = path
        .file_stem()
        .map(OsStr::to_string_lossy)
        .unwrap_or_default();
    match path.parent().and_then(Path::file_name) {
        Some(folder) if own.contains(['*', '?']) => format!("{}-{own}", folder.to_string_lossy()),
        _ => own.into_owned(),
    }
    .replace(['*', '?'], "_")
}

/// Every search writes a `tune/best.toml`, so that one is named after its experiment too.
fn experiment_name(config: &Path) -> String {
    let whole = std::path::absolute(config).unwrap_or_default();
    match whole.ancestors().nth(2).and_then(Path::file_name) {
        Some(experiment) if whole.ends_with("tune/best.toml") => {
            format!("{}-best", experiment.to_string_lossy())
        }
        _ => stem(config),
    }
}

impl ExperimentArgs {
    /// The config, and the folder that its results belong in.
    pub(super) fn resolve(&self, console: &Console) -> Result<(Config, Folder)> {
        let path = self.config.as_deref().unwrap_or(Path::new(DEFAULT_CONFIG));
        let mut document = if self.config.is_some() || path.exists() {
            Document::read(path)?
        } else {
            let text = include_str!("../../configs/nikkei.toml").replace("\"../data/", "\"data/");
            Document::parse("the built-in nikkei.toml", text, Path::new(""))?
        };
        let data_path = |document: &Document| {
            document
                .table
                .get("data")?
                .get("path")?
                .as_str()
                .map(PathBuf::from)
        };
        let written = data_path(&document);
        self.set
            .iter()
            .try_for_each(|assignment| document.assign(assignment))?;
        if !self.levels.is_empty() {
            document.set(
                &["forecast", "levels"],
                self.levels.clone().into(),
                "--levels",
            )?;
        }
        if let Some(data) = &self.data {
            document.set(
                &["data", "path"],
                data.as_str().into(),
                &format!("--data {data}"),
            )?;
        }
        let given = data_path(&document)
            .filter(|given| self.data.is_some() || Some(given) != written.as_ref());
        let mut config = Config::new(document)?;

        // One data set must never overwrite another's results.
        let mut name = experiment_name(path);
        match (given, &config.data.source) {
            (Some(given), _) if Some(stem(&given)) != written.as_deref().map(stem) => {
                name = format!("{name}-{}", stem(&given))
            }
            (None, Source::File(file)) if self.config.is_none() && !file.exists() => {
                console.preface(SAMPLE_NOTICE)?;
                config.data.source = Source::Sample;
                name = "sample".to_owned();
            }
            _ => {}
        }
        Ok((config, out_folder(self.out.as_ref(), &name)))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Verdict")]
pub(super) struct TestArgs {
    /// The loss that the verdict's test compares
    #[arg(long, value_enum, default_value = "squared")]
    loss: LossArg,
    /// Tests only whether a model is better, not whether it differs
    #[arg(long)]
    one_sided: bool,
    /// Also judges the models against this one (repeatable)
    #[arg(long, value_name = "MODEL")]
    baseline: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LossArg {
    Squared,
    Absolute,
    /// Of the point and the bounds
    Pinball,
}

impl TestArgs {
    pub(super) fn options(&self) -> TestOptions {
        let loss = match self.loss {
            LossArg::Squared => TestLoss::Squared,
            LossArg::Absolute => TestLoss::Absolute,
            LossArg::Pinball => TestLoss::Pinball,
        };
        TestOptions {
            loss,
            one_sided: self.one_sided,
            baselines: self.baseline.clone(),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "For a file that is ambiguous")]
pub(super) struct ReadArgs {
    /// The date column
    #[arg(long, value_name = "COLUMN")]
    date: Option<String>,
    /// The column that tells several series apart
    #[arg(long, value_name = "COLUMN")]
    series: Option<String>,
    /// How the dates are written, as in %d/%m/%Y
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
    /// The decimal mark: . or ,
    #[arg(long, value_name = "MARK", value_parser = parse_mark)]
    decimal: Option<Mark>,
    /// Lines to skip above the header
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_rows: usize,
}

impl ReadArgs {
    pub(super) fn options(self) -> ReadOptions {
        let Self {
            date,
            series,
            date_format,
            decimal,
            skip_rows,
        } = self;
        ReadOptions {
            date,
            series,
            date_format,
            decimal,
            skip_rows,
        }
    }
}

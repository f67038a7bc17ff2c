//! The whole config, validated.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::section::Section;
use super::{Document, TuneSpec, model};
use crate::data::{Covariate, DataSpec, Mark, ReadOptions, Source, Split, SplitBy, TestRows, Time};
use crate::limits;
use crate::models::Spec;

pub(super) const ROOT_KEYS: [&str; 7] = [
    "seed",
    "data",
    "split",
    "backtest",
    "covariates",
    "models",
    "tune",
];
pub(super) const READ_KEYS: [&str; 5] = ["path", "date", "date_format", "decimal", "skip_rows"];
pub(super) const DATA_KEYS: [&str; 3] = ["target", "series", "season"];
pub(super) const COVARIATE_KEYS: [&str; 3] = ["column", "delay", "max_age"];
pub(super) const SPLIT_KEYS: [&str; 5] = ["test", "test_from", "horizon", "by", "tuned_until"];
pub(super) const BACKTEST_KEYS: [&str; 2] = ["folds", "train"];

const DEFAULT_TEST_ROWS: usize = 100;

#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub document: Document,
    pub seed: u64,
    pub data: DataSpec,
    pub split: Split,
    /// The last date that tuning saw, by series; the empty name stands for every series.
    tuned_until: IndexMap<String, Time>,
    pub backtest: Option<BacktestSpec>,
    pub models: Vec<(String, Spec)>,
    pub tune: Option<TuneSpec>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BacktestSpec {
    pub folds: Option<usize>,
    /// The length of a sliding training window; `None` for an expanding one.
    pub train: Option<usize>,
}

impl Config {
    /// The last date of a series that tuning saw.
    pub(crate) fn tuned_until(&self, series: &str) -> Option<Time> {
        self.tuned_until
            .get(series)
            .or(self.tuned_until.get(""))
            .copied()
    }

    pub(crate) fn new(document: Document) -> Result<Self> {
        let root = Section::root(&document);
        root.allow(&ROOT_KEYS)?;
        let data = data(&root)?;
        let split_table = root.child("split")?;
        let models = root.child("models")?;
        ensure!(
            models.len() > 0,
            "{} has no models\nhelp: add a table such as [models.lstm] with kind = \"lstm\"",
            document.name
        );
        ensure!(
            models.len() <= limits::MODELS,
            "{} has more models than the limit of {}",
            document.name,
            limits::MODELS
        );
        let models = model::read_all(&models)?;
        Ok(Self {
            seed: root
                .get("seed", "a whole number from 0 up", |value| {
                    value.as_integer()?.try_into().ok()
                })?
                .unwrap_or(0),
            split: split(&split_table)?,
            tuned_until: tuned_until(&split_table)?,
            backtest: backtest(&root.child("backtest")?)?,
            tune: TuneSpec::read(&root.child("tune")?, &models)?,
            data,
            models,
            document,
        })
    }
}

/// A decimal mark as a user gives it.
pub(crate) fn parse_mark(text: &str) -> Result<Mark, &'static str> {
    match text {
        "." => Ok(Mark::Point),
        "," => Ok(Mark::Comma),
        _ => Err("the decimal mark is \".\" or \",\""),
    }
}

fn read_options(table: &Section) -> Result<ReadOptions> {
    Ok(ReadOptions {
        date: table.text("date")?,
        series: table.text("series")?,
        date_format: table.text("date_format")?,
        decimal: table.get("decimal", "\".\" or \",\"", |value| {
            parse_mark(value.as_str()?).ok()
        })?,
        skip_rows: table.count("skip_rows", 0..=1_000_000)?.unwrap_or(0),
    })
}

fn data(root: &Section) -> Result<DataSpec> {
    let data = root.child("data")?;
    let covariates = root.child("covariates")?;
    data.allow(&[&READ_KEYS[..], &DATA_KEYS].concat())?;
    let covariate = |name: &str| {
        let table = covariates.child(name)?;
        table.allow(&[&READ_KEYS[..], &COVARIATE_KEYS].concat())?;
        Ok(Covariate {
            name: name.to_owned(),
            path: table.required("path", table.path("path")?)?,
            column: table.text("column")?,
            read: read_options(&table)?,
            delay: table.duration("delay")?.unwrap_or(0),
            max_age: table.duration("max_age")?,
        })
    };
    Ok(DataSpec {
        source: Source::File(data.required("path", data.path("path")?)?),
        target: Some(data.required("target", data.text("target")?)?),
        season: data.count("season", 1..=limits::WINDOW)?,
        read: read_options(&data)?,
        covariates: covariates
            .keys()
            .into_iter()
            .map(covariate)
            .collect::<Result<_>>()?,
    })
}

fn split(table: &Section) -> Result<Split> {
    table.allow(&SPLIT_KEYS)?;
    let horizon = table.count("horizon", 1..=limits::HORIZON)?.unwrap_or(1);
    let test = match (
        table.count("test", 1..=limits::FORECAST_ROWS)?,
        table.time("test_from")?,
    ) {
        (Some(_), Some(_)) => {
            return Err(table.error(
                "test_from",
                "cannot stand beside `split.test`\nhelp: keep one of them",
            ));
        }
        (Some(rows), None) if rows < horizon => {
            return Err(table.error("test", &format!("must be at least the horizon, {horizon}")));
        }
        (_, Some(start)) => TestRows::From(start),
        (rows, None) => TestRows::Last(rows.unwrap_or(DEFAULT_TEST_ROWS.max(horizon))),
    };
    Ok(Split {
        test,
        horizon,
        by: table.choice(
            "by",
            &[("date", SplitBy::Date), ("series", SplitBy::Series)],
        )?,
    })
}

fn tuned_until(split: &Section) -> Result<IndexMap<String, Time>> {
    let Some(series) = split.value("tuned_until").and_then(toml::Value::as_table) else {
        return Ok(split
            .time("tuned_until")?
            .map(|time| (String::new(), time))
            .into_iter()
            .collect());
    };
    let table = split.child("tuned_until")?;
    series
        .keys()
        .map(|name| Ok((name.clone(), table.required(name, table.time(name)?)?)))
        .collect()
}

fn backtest(table: &Section) -> Result<Option<BacktestSpec>> {
    table.allow(&BACKTEST_KEYS)?;
    let folds = table.count("folds", 1..=limits::FOLDS)?;
    let train = table.count("train", 2..=limits::FORECAST_ROWS)?;
    Ok(table.exists().then_some(BacktestSpec { folds, train }))
}

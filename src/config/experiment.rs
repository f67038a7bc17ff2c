//! The whole config, validated.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::{TuneSpec, data, models};
use crate::data::{DataSpec, Source, Split, SplitBy, TestRows, Time};
use crate::forecast::{Levels, TotalsSpec};
use crate::keys::{Document, Section, items, real};
use crate::limits;
use crate::models::ModelSpec;

const DEFAULT_TEST_ROWS: usize = 100;

#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub document: Document,
    pub seed: u64,
    pub data: DataSpec,
    pub split: Split,
    pub levels: Levels,
    pub totals: TotalsSpec,
    /// Of a round trip. It turns the trading table on.
    pub cost_bp: Option<f64>,
    /// The last date that tuning saw, by series; the empty name stands for every series.
    tuned_until: IndexMap<String, Time>,
    pub backtest: Option<BacktestSpec>,
    pub models: Vec<ModelSpec>,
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
        Self::with_source(document, None)
    }

    /// `source` stands in for `data.path`.
    pub(crate) fn with_source(document: Document, source: Option<Source>) -> Result<Self> {
        let root = Section::root(&document);
        let seed = root.get("seed", "a whole number from 0 up", |value| {
            value.as_integer()?.try_into().ok()
        })?;
        let data_table = root.child("data")?;
        let split_table = root.child("split")?;
        let forecast_table = root.child("forecast")?;
        let trading_table = root.child("trading")?;
        let backtest_table = root.child("backtest")?;
        let covariates_table = root.child("covariates")?;
        let models_table = root.child("models")?;
        let tune_table = root.child("tune")?;
        root.finish()?;

        let mut data = data::read(&data_table, &covariates_table, source)?;
        let totals = TotalsSpec::new(forecast_table.list("totals")?.unwrap_or_default());
        data.read.groupings.clone_from(&totals.columns);
        ensure!(
            models_table.len() > 0,
            "{} has no models\nhelp: add a table such as [models.lstm] with kind = \"lstm\"",
            document.name
        );
        ensure!(
            models_table.len() <= limits::MODELS,
            "{} has more models than the limit of {}",
            document.name,
            limits::MODELS
        );
        let models = models::read_all(&models_table)?;
        let split = split(&split_table)?;
        let tuned_until = tuned_until(&split_table)?;
        split_table.finish()?;
        let cost_bp = trading_table.number("cost_bp", "basis points from 0 to 10000", |cost| {
            (0.0..=1e4).contains(&cost)
        })?;
        trading_table.finish()?;
        Ok(Self {
            cost_bp,
            seed: seed.unwrap_or(0),
            levels: levels(&forecast_table)?,
            backtest: backtest(&backtest_table)?,
            tune: TuneSpec::read(&tune_table, &models)?,
            split,
            totals,
            tuned_until,
            data,
            models,
            document,
        })
    }
}

fn split(table: &Section) -> Result<Split> {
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
        stride: table
            .count("stride", 1..=limits::FORECAST_ROWS)?
            .unwrap_or(1),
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
    let folds = table.count("folds", 1..=limits::FOLDS)?;
    let train = table.count("train", 2..=limits::FORECAST_ROWS)?;
    table.finish()?;
    Ok(table.exists().then_some(BacktestSpec { folds, train }))
}

fn levels(table: &Section) -> Result<Levels> {
    let expected = format!(
        "a list of up to {} percentages above 0 and below 100, such as [80, 95]",
        limits::LEVELS
    );
    let levels = table.get("levels", &expected, |value| {
        let percents = items(value)
            .iter()
            .map(real)
            .collect::<Option<Vec<f64>>>()?;
        // Shares such as 0.8 are a slip for percentages.
        let are_shares = !percents.is_empty() && percents.iter().all(|&percent| percent < 1.0);
        Levels::new(percents).filter(|_| !are_shares)
    })?;
    table.finish()?;
    Ok(levels.unwrap_or_default())
}

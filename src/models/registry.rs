//! The one place that lists the kinds of model.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::contract::{Forecaster, Kind, Loader, ModelSpec, Stored};
use super::effects::{self, WithEffects};
use super::kinds;
use super::per_series::{self, PerSeries};
use super::running_total::{self, OnIncrements};
use crate::data::{Panel, Role, SERIES_EXAMINED, Seasons, Series};
use crate::keys::{Document, Key, Section};
use crate::statistics::{mean, mean_absolute_change, thin};
use crate::words::plain;

pub(super) const KINDS: &[Kind] = &[
    kinds::auto::KIND,
    kinds::pretrained::KIND,
    kinds::lstm::KIND,
    kinds::linear::KIND,
    kinds::ets::KIND,
    kinds::theta::KIND,
    kinds::arima::KIND,
    kinds::croston::KIND,
    kinds::combination::KIND,
    kinds::drift::KIND,
    kinds::mean::KIND,
    kinds::seasonal_naive::KIND,
    kinds::smoothed_mean::KIND,
    kinds::naive::KIND,
    kinds::last_close::KIND,
];

/// The model that a config's `table` describes, without its members.
pub(crate) fn read(name: &str, table: &Section) -> Result<ModelSpec> {
    let choices: Vec<(&str, &Kind)> = KINDS.iter().map(|kind| (kind.name, kind)).collect();
    let kind = table.required("kind", table.choice("kind", &choices)?)?;
    let mut spec = (kind.read)(table)?;
    table.finish()?;
    let takes_known = spec.takes_known();
    let takes_increments = spec.takes_increments();
    if spec.is_per_series() {
        spec = Arc::new(PerSeries {
            spec,
            fallback: with_defaults("naive")?.spec,
        });
    }
    if takes_known {
        spec = Arc::new(WithEffects(spec));
    }
    if takes_increments {
        spec = Arc::new(OnIncrements(spec));
    }
    Ok(ModelSpec {
        name: name.to_owned(),
        kind,
        keys: table.settings(),
        spec,
        members: Vec::new(),
    })
}

/// A model that is named after its kind, and sets no other key.
pub(crate) fn with_defaults(kind: &str) -> Result<ModelSpec> {
    with_keys(kind, "")
}

fn with_keys(kind: &str, keys: &str) -> Result<ModelSpec> {
    let document = Document::parse(kind, format!("kind = '{kind}'\n{keys}"), Path::new(""))?;
    read(kind, &Section::root(&document))
}

/// Every key that some kind has.
pub(crate) fn keys() -> IndexMap<String, Key> {
    keys_asked(KINDS)
}

/// The keys of one kind; none for an unknown one.
pub(crate) fn keys_of(kind: Option<&str>) -> Vec<String> {
    let own = KINDS
        .iter()
        .filter(|own| kind.is_some_and(|kind| plain(kind) == plain(own.name)));
    keys_asked(own).into_keys().collect()
}

fn keys_asked<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> IndexMap<String, Key> {
    let document = Document::empty("");
    let table = Section::root(&document);
    for kind in kinds {
        // A kind that misses a key has still asked for all of them.
        let _ = (kind.read)(&table);
    }
    table.asked()
}

/// The baselines that every experiment on these training rows is scored against.
pub(crate) fn baselines(training: &Panel, seasons: Seasons) -> Result<Vec<ModelSpec>> {
    let mut baselines = vec![with_defaults("naive")?];
    if training.columns[0].role == Role::Open && training.with_role(Role::Close).is_some() {
        baselines.push(with_defaults("last-close")?);
    }
    // Naive is hard to beat on a price, and a straw man on most other series.
    let is_price = training.is_price();
    if let Some(season) = seasons
        .declared
        .or_else(|| best_season(training, seasons).filter(|_| !is_price))
    {
        baselines.push(with_keys("seasonal-naive", &format!("season = {season}"))?);
    }
    if !is_price {
        baselines.push(with_defaults("smoothed-mean")?);
    }
    Ok(baselines)
}

/// Of several, the one whose last turn is the best forecast of the training rows.
fn best_season(training: &Panel, seasons: Seasons) -> Option<usize> {
    let error = |season: usize| {
        let relative =
            |values: &[f64]| mean_absolute_change(values, season) / mean_absolute_change(values, 1);
        mean(
            thin(&training.series, SERIES_EXAMINED)
                .map(|series| relative(series.sound()))
                .filter(|error| error.is_finite()),
        )
    };
    // Every model is scored on the rows that all can forecast, so a season must fit into every series.
    let shortest = training
        .series
        .iter()
        .map(Series::len)
        .filter(|&rows| rows > 0)
        .min()
        .unwrap_or(0);
    seasons
        .all()
        .filter(|&season| season <= shortest)
        .min_by(|&a, &b| error(a).total_cmp(&error(b)))
}

pub(super) fn find(name: &str) -> Result<&'static Kind> {
    let kind = KINDS.iter().find(|kind| kind.name == name);
    kind.with_context(|| format!("it is of the unknown kind `{name}`; upgrade lstm-forecast"))
}

pub(super) fn load(stored: Stored, loader: &Loader) -> Result<Arc<dyn Forecaster>> {
    let load = match stored.kind.as_str() {
        per_series::NAME => per_series::load,
        effects::NAME => effects::load,
        running_total::NAME => running_total::load,
        kind => find(kind)?.load,
    };
    load(stored.state, loader)
}

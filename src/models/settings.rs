//! Everything but the rows that a fit depends on.

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::Value;

use super::contract::{ModelSpec, Task};
use crate::data::Panel;
use crate::words::matching;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Settings {
    /// [`ModelSpec::identity`]
    pub keys: Value,
    pub target: String,
    pub features: Vec<String>,
    /// The features whose future it reads.
    pub known: Vec<String>,
    /// The `delay` of each covariate among the features; `None` in a file of format 1.
    pub delays: Option<BTreeMap<String, i64>>,
    pub horizon: usize,
    pub seasons: Vec<usize>,
    pub seed: u64,
}

impl Settings {
    pub(crate) fn new(model: &ModelSpec, panel: &Panel, task: &Task) -> Result<Self> {
        let name = |column: usize| panel.columns[column].name().to_owned();
        let features = model.features(panel)?;
        let delays = features
            .iter()
            .filter_map(|&column| Some((name(column), panel.columns[column].delay?)));
        Ok(Self {
            keys: model.identity(),
            delays: Some(delays.collect()),
            target: name(0),
            known: features
                .iter()
                .copied()
                .filter(|&column| panel.columns[column].role.is_known())
                .map(name)
                .collect(),
            features: features.into_iter().map(name).collect(),
            horizon: task.horizon,
            seasons: task.declared_seasons.to_vec(),
            seed: task.seed,
        })
    }

    pub(crate) fn is_of_format_1(&self) -> bool {
        self.delays.is_none()
    }

    /// Under format 1, a ticker's other prices were features only where a model named them.
    pub(crate) fn drop_unnamed_ticker_prices(&mut self, model: &ModelSpec, panel: &Panel) {
        let named = Vec::from_iter(model.named_features());
        for column in panel.columns[1..].iter().filter(|column| column.has_ticker) {
            if matching(&column.label, &named, |_| false).is_empty() {
                self.features.retain(|name| name != column.name());
            }
        }
    }

    /// The columns of `panel` that a fit reads.
    pub(crate) fn columns(&self, panel: &Panel) -> Result<Vec<usize>> {
        Ok([vec![0], panel.positions(&self.features)?].concat())
    }

    /// The config keys whose values differ.
    pub(crate) fn changed_keys(&self, other: &Self) -> Vec<String> {
        let both = [&self.keys, &other.keys]
            .into_iter()
            .filter_map(Value::as_object);
        let own: IndexSet<&String> = both.flat_map(|keys| keys.keys()).collect();
        // The columns found speak for `features`, however those were spelt.
        let own = own
            .into_iter()
            .filter(|&key| key != "features" && !same(&self.keys[key], &other.keys[key]));
        let shared = [
            (
                "features",
                !same(
                    &self.features.clone().into(),
                    &other.features.clone().into(),
                ),
            ),
            (
                "target",
                self.target.to_lowercase() != other.target.to_lowercase(),
            ),
            (
                "data.known",
                self.features == other.features && self.known != other.known,
            ),
            ("horizon", self.horizon != other.horizon),
            ("data.season", self.seasons != other.seasons),
            ("seed", self.seed != other.seed),
            (
                "delay",
                self.features == other.features
                    && !self.is_of_format_1()
                    && self.delays != other.delays,
            ),
        ];
        let shared = shared
            .into_iter()
            .filter(|(_, differs)| *differs)
            .map(|(key, _)| key);
        own.map(String::as_str)
            .chain(shared)
            .map(|key| format!("`{key}`"))
            .collect()
    }
}

/// Whether two values mean the same in a config, where `1` is `1.0`, case does not matter, and a
/// name is a list of one.
fn same(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Number(ours), Value::Number(theirs)) => ours.as_f64() == theirs.as_f64(),
        (Value::String(ours), Value::String(theirs)) => {
            ours.to_lowercase() == theirs.to_lowercase()
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len()
                && ours
                    .iter()
                    .zip(theirs)
                    .all(|(ours, theirs)| same(ours, theirs))
        }
        (Value::Array(list), one) | (one, Value::Array(list)) => {
            matches!(&list[..], [only] if same(only, one))
        }
        (Value::Object(first), Value::Object(second)) => first
            .keys()
            .chain(second.keys())
            .all(|key| same(&ours[key], &theirs[key])),
        _ => ours == theirs,
    }
}

//! The `[tune]` table: which model to search over, and which values to try.

use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;
use toml::Value;

use crate::keys::{Section, items, real};
use crate::limits;
use crate::models::{ModelSpec, registry};
use crate::words::suggestion;

#[derive(Clone, Debug)]
pub(crate) struct TuneSpec {
    pub model: String,
    pub trials: Option<usize>,
    pub budget: Option<Duration>,
    pub folds: Option<usize>,
    pub measure: TuneLoss,
    pub space: IndexMap<String, Dimension>,
}

#[derive(Clone, Debug)]
pub(crate) enum Dimension {
    Values(Vec<Value>),
    Range {
        min: f64,
        max: f64,
        log: bool,
        whole: bool,
    },
}

/// What a search ranks its trials by.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TuneLoss {
    Mase,
    /// On the scale of MASE.
    Pinball,
}

impl TuneLoss {
    pub(crate) const NAMED: [(&str, Self); 2] = [("mase", Self::Mase), ("pinball", Self::Pinball)];
}

impl TuneSpec {
    /// Every feature that some trial may use.
    pub(crate) fn features(&self) -> Vec<String> {
        let Some(Dimension::Values(lists)) = self.space.get("features") else {
            return Vec::new();
        };
        let names = lists.iter().flat_map(items);
        names.filter_map(Value::as_str).map(str::to_owned).collect()
    }

    pub(super) fn read(table: &Section, models: &[ModelSpec]) -> Result<Option<Self>> {
        if !table.exists() {
            return Ok(None);
        }
        let names: Vec<&String> = models.iter().map(|model| &model.name).collect();
        let first_lstm = models
            .iter()
            .find(|model| model.kind.name == "lstm")
            .unwrap_or(&models[0]);
        let model = table
            .text("model")?
            .unwrap_or_else(|| first_lstm.name.clone());
        if !names.contains(&&model) {
            let help = suggestion(&model, &names);
            return Err(table.error(
                "model",
                &format!("is `{model}`, which is no model\nhelp: {help}"),
            ));
        }
        let mut spec = Self {
            model,
            trials: table.count("trials", 1..=limits::TRIALS)?,
            budget: table
                .duration("budget")?
                .map(|micros| Duration::from_micros(micros as u64)),
            folds: table.count("folds", 1..=limits::FOLDS)?,
            measure: table
                .choice("measure", &TuneLoss::NAMED)?
                .unwrap_or(TuneLoss::Mase),
            space: IndexMap::new(),
        };
        for (name, key) in registry::keys() {
            if table.value(&name).is_some() {
                let dimension = dimension(table, &name, !key.is_real)?;
                spec.space.insert(name, dimension);
            }
        }
        table.finish()?;
        let written = table.keys();
        spec.space
            .sort_by_cached_key(|name, _| written.iter().position(|key| key == name));
        Ok(Some(spec))
    }
}

fn dimension(table: &Section, key: &str, whole: bool) -> Result<Dimension> {
    if !table.value(key).is_some_and(Value::is_table) {
        let expected = "a list of values, or a range such as { min = 1, max = 9 }";
        let values = table.get(key, expected, |value| {
            value
                .as_array()
                .filter(|values| !values.is_empty())
                .cloned()
        })?;
        return table.required(key, values).map(Dimension::Values);
    }
    let range = table.child(key)?;
    let min = range.get("min", "a number", real)?;
    let max = range.get("max", "a number", real)?;
    let log = range.switch("log")?;
    range.finish()?;
    let min = range.required("min", min)?;
    let max = range.required("max", max)?;
    if min > max || (log && min <= 0.0) {
        return Err(range.error("min", "must be at most `max`, and above 0 in a log range"));
    }

    Ok(Dimension::Range {
        min,
        max,
        log,
        whole,
    })
}

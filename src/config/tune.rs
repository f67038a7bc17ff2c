//! The `[tune]` table: which model to search over, and which values to try.

use std::time::Duration;

use anyhow::Result;
use toml::Value;

use super::model::{INPUT_KEYS, LSTM_KEYS, OTHER_KEYS};
use super::section::{Section, real};
use crate::limits;
use crate::models::Spec;
use crate::words::suggestion;

pub(super) const TUNE_KEYS: [&str; 4] = ["model", "trials", "budget", "folds"];

/// The model keys that are not whole numbers.
const REAL_KEYS: [&str; 6] = [
    "dropout",
    "learning_rate",
    "weight_decay",
    "clip",
    "validation",
    "penalty",
];

#[derive(Clone, Debug)]
pub(crate) struct TuneSpec {
    pub model: String,
    pub trials: Option<usize>,
    pub budget: Option<Duration>,
    pub folds: Option<usize>,
    pub space: Vec<(String, Dimension)>,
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

impl TuneSpec {
    /// Every feature that some trial may use.
    pub(crate) fn features(&self) -> Vec<String> {
        let Some((_, Dimension::Values(lists))) =
            self.space.iter().find(|(key, _)| key == "features")
        else {
            return Vec::new();
        };
        let names = lists.iter().flat_map(|list| {
            list.as_array()
                .map_or(std::slice::from_ref(list), |names| names)
        });
        names.filter_map(Value::as_str).map(str::to_owned).collect()
    }

    pub(super) fn read(table: &Section, models: &[(String, Spec)]) -> Result<Option<Self>> {
        if !table.exists() {
            return Ok(None);
        }
        table.allow(&[&TUNE_KEYS[..], &INPUT_KEYS[1..], &LSTM_KEYS, &OTHER_KEYS].concat())?;
        let names: Vec<&String> = models.iter().map(|(name, _)| name).collect();
        let first_lstm = models
            .iter()
            .find(|(_, spec)| matches!(spec, Spec::Lstm(_)))
            .unwrap_or(&models[0]);
        let model = table.text("model")?.unwrap_or_else(|| first_lstm.0.clone());
        if !names.contains(&&model) {
            return Err(table.error(
                "model",
                &format!(
                    "is `{model}`, which is no model\nhelp: {}",
                    suggestion(&model, &names)
                ),
            ));
        }
        let searched = table
            .keys()
            .into_iter()
            .filter(|key| !TUNE_KEYS.contains(key));
        Ok(Some(Self {
            model,
            trials: table.count("trials", 1..=limits::TRIALS)?,
            budget: table
                .duration("budget")?
                .map(|micros| Duration::from_micros(micros as u64)),
            folds: table.count("folds", 1..=limits::FOLDS)?,
            space: searched
                .map(|key| Ok((key.to_owned(), dimension(table, key)?)))
                .collect::<Result<_>>()?,
        }))
    }
}

fn dimension(table: &Section, key: &str) -> Result<Dimension> {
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
    range.allow(&["min", "max", "log"])?;
    let bound = |name| range.required(name, range.get(name, "a number", real)?);
    let min = bound("min")?;
    let max = bound("max")?;
    let log = range.flag("log")?.unwrap_or(false);
    if min > max || (log && min <= 0.0) {
        return Err(range.error("min", "must be at most `max`, and above 0 in a log range"));
    }
    let whole = !REAL_KEYS.contains(&key);
    Ok(Dimension::Range {
        min,
        max,
        log,
        whole,
    })
}

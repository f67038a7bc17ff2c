//! Reads the metadata of earlier formats. The tensors have kept their names.

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::calibration::{StoredCalibration, StoredCharacter, StoredErrors};
use super::format::StoredModel;

#[derive(Deserialize)]
pub(super) struct Format1 {
    settings: Format1Settings,
    spacing: Value,
    trained_until: Value,
    data_digest: String,
    calibration: Format1Calibration,
    predictor: Value,
}

#[derive(Deserialize)]
struct Format1Settings {
    target: String,
    columns: Vec<String>,
    horizon: usize,
    #[serde(rename = "data.season")]
    season: Option<usize>,
    seed: u64,
    #[serde(flatten)]
    spec: Map<String, Value>,
}

#[derive(Deserialize)]
struct Format1Calibration {
    volatility: Format1Volatility,
    /// The sizes of the errors, by step.
    scores: Vec<Vec<f32>>,
}

#[derive(Deserialize)]
struct Format1Volatility {
    lag: usize,
    adaptivity: f64,
    typical: IndexMap<String, f64>,
}

pub(super) fn from_format_1(model: Format1) -> Result<StoredModel> {
    let settings = model.settings;
    Ok(serde_json::from_value(json!({
        "kind": settings.spec.get("kind"),
        "settings": {
            "keys": keys(&settings.spec),
            "target": settings.target,
            "features": settings.columns,
            "horizon": settings.horizon,
            "seasons": settings.season.as_slice(),
            "seed": settings.seed,
        },
        "spacing": model.spacing,
        "trained_until": model.trained_until,
        "data_digest": model.data_digest,
        "marks": {},
        "calibration": calibration(model.calibration),
        "forecaster": forecaster(&model.predictor)?,
    }))?)
}

/// Format 1 kept no signs, so each error counts once in each direction. It had no floor at zero
/// either, and its points must not change.
fn calibration(Format1Calibration { volatility, scores }: Format1Calibration) -> StoredCalibration {
    let character = |typical| StoredCharacter {
        typical,
        proportional: false,
        still: volatility.adaptivity == 0.0,
        never_negative: false,
        ceiling: None,
    };
    let origins = scores.iter().map(Vec::len).max().unwrap_or(0);
    let signed = |index: usize, sign: f32| StoredErrors {
        phase: 0,
        scores: scores
            .iter()
            .map(|sizes| Some(sign * sizes.get(index)?))
            .collect(),
    };
    StoredCalibration {
        lag: volatility.lag,
        season: 1,
        own_quantiles: false,
        series: volatility
            .typical
            .iter()
            .map(|(name, &typical)| (name.clone(), character(typical)))
            .collect(),
        errors: (0..origins)
            .flat_map(|index| [signed(index, 1.0), signed(index, -1.0)])
            .collect(),
    }
}

/// Format 1 listed every key, set or not, and spelt a batch size otherwise than a config does.
fn keys(spec: &Map<String, Value>) -> Map<String, Value> {
    let member = |pair: &Value| json!([pair[0], pair[1].as_object().map(keys)]);
    let mut set = Map::new();
    for (key, value) in spec {
        let value = match (key.as_str(), value) {
            (_, Value::Null) | ("local", Value::Bool(false)) => continue,
            ("batch_size", Value::Object(_)) => value["rows"].clone(),
            ("members", Value::Array(members)) => members.iter().map(member).collect(),
            _ => value.clone(),
        };
        set.insert(key.clone(), value);
    }
    set
}

fn forecaster(predictor: &Value) -> Result<Value> {
    let variant = predictor
        .as_object()
        .and_then(|variant| variant.iter().next());
    let (tag, state) = variant.context("a predictor is empty")?;
    let stored = |kind: &str, state: &Value| Ok(json!({ "kind": kind, "state": state }));
    match (tag.as_str(), state) {
        ("baseline", Value::String(name)) => stored(&name.replace('_', "-"), &Value::Null),
        ("baseline", _) => forecaster(state),
        ("seasonal", _) => stored("seasonal-naive", state),
        ("drift" | "mean" | "linear", _) => stored(tag, state),
        ("lstm", Value::Object(_)) => {
            let mut lstm = state.clone();
            if state["refitted"] == true {
                lstm["refit_epochs"] = state["recipe"]["epochs"].clone();
            }
            stored(tag, &lstm)
        }
        ("combination", _) => {
            let mut members = Vec::new();
            for member in state["members"].as_array().into_iter().flatten() {
                members.push(json!({
                    "name": member["name"],
                    "weight": member["weight"],
                    "forecaster": forecaster(&member["predictor"])?,
                }));
            }
            stored(tag, &json!({ "members": members, "failures": {} }))
        }
        ("local", Value::Object(each)) => {
            let mut by_series = Map::new();
            for (name, own) in each {
                by_series.insert(name.clone(), forecaster(own)?);
            }
            stored(
                "per-series",
                &json!({ "by_series": by_series, "failures": {} }),
            )
        }
        _ => bail!("`{tag}` is no predictor of format 1"),
    }
}

//! The metadata of a model file. Any change to these types, or to a kind's stored types, needs a
//! new format version and a migration.

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::calibration::StoredCalibration;
use crate::data::{Spacing, Time};
use crate::models::contract::{Loader, Stored};
use crate::models::history::{History, Marks};
use crate::models::model::Making;
use crate::models::{Model, Settings, registry};
use crate::nn::Tensors;

pub(super) const FORMAT_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredModel {
    kind: String,
    settings: StoredSettings,
    spacing: StoredSpacing,
    closed_periods: Option<usize>,
    trained_until: IndexMap<String, Time>,
    data_digest: String,
    marks: IndexMap<String, StoredMarks>,
    #[serde(default)]
    making: Making,
    calibration: StoredCalibration,
    forecaster: Stored,
}

#[derive(Serialize, Deserialize)]
struct StoredSettings {
    keys: Value,
    target: String,
    features: Vec<String>,
    #[serde(default)]
    known: Vec<String>,
    delays: Option<BTreeMap<String, i64>>,
    horizon: usize,
    seasons: Vec<usize>,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredSpacing {
    Steps(i64),
    Microseconds(i64),
    HalfMonths,
    Months(u32),
}

#[derive(Serialize, Deserialize)]
struct StoredMarks(#[serde(with = "MarksFields")] Marks);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Marks")]
struct MarksFields {
    first: Time,
    rows: usize,
    sizes: [f64; 2],
    digests: String,
}

impl StoredModel {
    pub(super) fn of(model: &Model, tensors: &mut Tensors) -> Result<Self> {
        let settings = model.settings.clone();
        let history = model.history.clone();
        Ok(Self {
            kind: model.kind.name.to_owned(),
            settings: StoredSettings {
                keys: settings.keys,
                target: settings.target,
                features: settings.features,
                known: settings.known,
                delays: settings.delays,
                horizon: settings.horizon,
                seasons: settings.seasons,
                seed: settings.seed,
            },
            spacing: match history.spacing {
                Spacing::Steps(steps) => StoredSpacing::Steps(steps),
                Spacing::Microseconds(gap) => StoredSpacing::Microseconds(gap),
                Spacing::HalfMonths => StoredSpacing::HalfMonths,
                Spacing::Months(months) => StoredSpacing::Months(months),
            },
            closed_periods: history.closed_periods,
            trained_until: history.trained_until,
            data_digest: history.digest,
            marks: history
                .marks
                .into_iter()
                .map(|(name, marks)| (name, StoredMarks(marks)))
                .collect(),
            making: model.making.clone(),
            calibration: StoredCalibration::of(&model.calibration),
            forecaster: model.forecaster.store("", tensors)?,
        })
    }

    pub(super) fn restore(self, tensors: &Tensors) -> Result<Model> {
        let loader = Loader {
            prefix: "",
            tensors,
            load_any: registry::load,
        };
        Ok(Model {
            kind: registry::find(&self.kind)?,
            settings: Settings {
                keys: self.settings.keys,
                target: self.settings.target,
                features: self.settings.features,
                known: self.settings.known,
                delays: self.settings.delays,
                horizon: self.settings.horizon,
                seasons: self.settings.seasons,
                seed: self.settings.seed,
            },
            history: History {
                spacing: match self.spacing {
                    StoredSpacing::Steps(steps) => Spacing::Steps(steps),
                    StoredSpacing::Microseconds(gap) => Spacing::Microseconds(gap),
                    StoredSpacing::HalfMonths => Spacing::HalfMonths,
                    StoredSpacing::Months(months) => Spacing::Months(months),
                },
                closed_periods: self.closed_periods,
                trained_until: self.trained_until,
                digest: self.data_digest,
                marks: self
                    .marks
                    .into_iter()
                    .map(|(name, marks)| (name, marks.0))
                    .collect(),
            },
            making: self.making,
            calibration: self.calibration.restore(),
            forecaster: registry::load(self.forecaster, &loader)?,
        })
    }
}

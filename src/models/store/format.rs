//! The metadata of a model file. Any change to these types, or to a kind's stored types, needs a
//! new format version and a migration.

use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::calibration::StoredCalibration;
use crate::data::{Spacing, Time};
use crate::models::contract::{Loader, Stored};
use crate::models::{Model, Settings, registry};
use crate::nn::Tensors;

pub(super) const FORMAT_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredModel {
    kind: String,
    settings: StoredSettings,
    spacing: StoredSpacing,
    trained_until: IndexMap<String, Time>,
    data_digest: String,
    calibration: StoredCalibration,
    forecaster: Stored,
}

#[derive(Serialize, Deserialize)]
struct StoredSettings {
    keys: Value,
    target: String,
    features: Vec<String>,
    horizon: usize,
    season: Option<usize>,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredSpacing {
    Steps(i64),
    Microseconds(i64),
    Months(u32),
}

impl StoredModel {
    pub(super) fn of(model: &Model, tensors: &mut Tensors) -> Result<Self> {
        let settings = model.settings.clone();
        Ok(Self {
            kind: model.kind.name.to_owned(),
            settings: StoredSettings {
                keys: settings.keys,
                target: settings.target,
                features: settings.features,
                horizon: settings.horizon,
                season: settings.season,
                seed: settings.seed,
            },
            spacing: match model.spacing {
                Spacing::Steps(steps) => StoredSpacing::Steps(steps),
                Spacing::Microseconds(gap) => StoredSpacing::Microseconds(gap),
                Spacing::Months(months) => StoredSpacing::Months(months),
            },
            trained_until: model.trained_until.clone(),
            data_digest: model.data_digest.clone(),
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
                horizon: self.settings.horizon,
                season: self.settings.season,
                seed: self.settings.seed,
            },
            spacing: match self.spacing {
                StoredSpacing::Steps(steps) => Spacing::Steps(steps),
                StoredSpacing::Microseconds(gap) => Spacing::Microseconds(gap),
                StoredSpacing::Months(months) => Spacing::Months(months),
            },
            trained_until: self.trained_until,
            data_digest: self.data_digest,
            calibration: self.calibration.restore(),
            forecaster: registry::load(self.forecaster, &loader)?,
        })
    }
}

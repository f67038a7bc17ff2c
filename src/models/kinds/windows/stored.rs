//! Windows as a model file holds them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::layout::{Feature, SeriesScales};
use super::scaling::{Frame, Scale, Treatment};
use super::{Scaling, Windows};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredWindows {
    window: usize,
    horizon: usize,
    #[serde(with = "StoredScaling")]
    scaling: Scaling,
    season: Option<usize>,
    features: Vec<StoredFeature>,
    #[serde(default)]
    has_year: bool,
    anchor: String,
    scales: IndexMap<String, StoredScales>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Scaling", rename_all = "snake_case")]
enum StoredScaling {
    Relative,
    Window,
    Standard,
    DivideBy(f64),
}

#[derive(Serialize, Deserialize)]
struct StoredFeature(String, #[serde(with = "StoredTreatment")] Treatment);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Treatment", rename_all = "snake_case")]
enum StoredTreatment {
    FromAnchor,
    Change,
    Volume,
    Window,
    Fixed,
    Cycle,
}

#[derive(Serialize, Deserialize)]
struct StoredScales {
    features: Vec<StoredScale>,
    target: StoredScale,
    first_step: f64,
}

#[derive(Serialize, Deserialize)]
struct StoredScale {
    centre: f64,
    spread: f64,
    log_floor: Option<f64>,
}

impl StoredScale {
    fn of(scale: &Scale) -> Self {
        Self {
            centre: scale.frame.centre,
            spread: scale.frame.unit,
            log_floor: scale.log_floor,
        }
    }

    fn restore(self) -> Scale {
        Scale {
            frame: Frame {
                centre: self.centre,
                unit: self.spread,
            },
            log_floor: self.log_floor,
        }
    }
}

impl StoredScales {
    fn of(scales: &SeriesScales) -> Self {
        Self {
            features: scales.features.iter().map(StoredScale::of).collect(),
            target: StoredScale::of(&scales.target),
            first_step: scales.first_step,
        }
    }

    fn restore(self) -> SeriesScales {
        SeriesScales {
            features: self
                .features
                .into_iter()
                .map(StoredScale::restore)
                .collect(),
            target: self.target.restore(),
            first_step: self.first_step,
        }
    }
}

impl StoredWindows {
    pub(crate) fn of(windows: &Windows) -> Self {
        let features = windows
            .features
            .iter()
            .map(|feature| StoredFeature(feature.name.clone(), feature.treatment));
        let scales = windows
            .scales
            .iter()
            .map(|(name, scales)| (name.clone(), StoredScales::of(scales)));
        Self {
            window: windows.window,
            horizon: windows.horizon,
            scaling: windows.scaling,
            season: windows.season,
            features: features.collect(),
            has_year: windows.has_year,
            anchor: windows.anchor.clone(),
            scales: scales.collect(),
        }
    }

    pub(crate) fn restore(self) -> Windows {
        let features = self
            .features
            .into_iter()
            .map(|StoredFeature(name, treatment)| Feature { name, treatment });
        let scales = self
            .scales
            .into_iter()
            .map(|(name, scales)| (name, scales.restore()));
        Windows {
            window: self.window,
            horizon: self.horizon,
            scaling: self.scaling,
            season: self.season,
            features: features.collect(),
            has_year: self.has_year,
            anchor: self.anchor,
            scales: scales.collect(),
        }
    }
}

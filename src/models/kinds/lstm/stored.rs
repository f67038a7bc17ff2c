//! An ensemble as a model file holds it, but for its tensors.

use serde::{Deserialize, Serialize};

use crate::models::kinds::windows::StoredWindows;
use crate::nn::{Architecture, EpochLoss, LossCurve, Queries};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredLstm {
    pub windows: StoredWindows,
    pub networks: Vec<StoredNetwork>,
    pub curves: Vec<StoredCurve>,
    pub trust: f32,
    pub penalty: Option<f64>,
    pub refit_epochs: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredNetwork {
    #[serde(with = "StoredSizes")]
    pub sizes: Architecture,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Architecture")]
struct StoredSizes {
    steps: usize,
    inputs: usize,
    hidden: usize,
    layers: usize,
    head: Vec<usize>,
    outputs: usize,
    skip: bool,
    decoder: bool,
    #[serde(skip)]
    queries: Option<Queries>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredCurve {
    training: Vec<StoredLoss>,
    validation: Vec<StoredLoss>,
    epochs: usize,
    best_epoch: usize,
}

/// An epoch and its loss.
#[derive(Serialize, Deserialize)]
struct StoredLoss(usize, f32);

impl StoredCurve {
    pub(super) fn of(curve: &LossCurve) -> Self {
        let stored = |point: &EpochLoss| StoredLoss(point.epoch, point.loss);
        Self {
            training: curve.training.iter().map(stored).collect(),
            validation: curve.validation.iter().map(stored).collect(),
            epochs: curve.epochs,
            best_epoch: curve.best_epoch,
        }
    }

    pub(super) fn restore(self) -> LossCurve {
        let point = |StoredLoss(epoch, loss)| EpochLoss { epoch, loss };
        LossCurve {
            training: self.training.into_iter().map(point).collect(),
            validation: self.validation.into_iter().map(point).collect(),
            epochs: self.epochs,
            best_epoch: self.best_epoch,
        }
    }
}

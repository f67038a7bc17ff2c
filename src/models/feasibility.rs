//! Refuses a model that could not be trained, or could not be saved and loaded once it was.

use anyhow::{Result, ensure};

use super::contract::{Footprint, ModelSpec, Task};
use crate::data::Panel;
use crate::limits;

/// A series' dates, marks and volatility, with a rule's figure; and how often its name stands there.
const SERIES_BYTES: usize = 480;
const NAME_COPIES: usize = 8;

/// The most errors that a final model keeps of each step, each as a number of 14 characters.
const STEP_BYTES: usize = 1_200 * 14;

/// Trained weights are held as networks, as tensors and as a file's bytes.
const WEIGHT_COPIES: usize = 4;

pub(crate) fn ensure_feasible(model: &ModelSpec, training: &Panel, task: &Task) -> Result<()> {
    let series = training
        .series
        .iter()
        .map(|series| SERIES_BYTES + NAME_COPIES * series.name.len());
    let mut total = Footprint {
        metadata_bytes: series.sum::<usize>() + STEP_BYTES * task.horizon,
        ..Footprint::default()
    };
    for part in std::iter::once(model).chain(&model.members) {
        total = total.and(part.spec.footprint(training, task)?);
    }
    let remedy =
        "lower `hidden`, `layers`, `window`, `batch_size` or `ensemble`, or do without `local`";
    ensure!(
        total.weights <= limits::PARAMETERS,
        "it has {} weights, past the limit of {}\nhelp: {remedy}",
        total.weights,
        limits::PARAMETERS
    );
    ensure!(
        total.metadata_bytes <= limits::METADATA_BYTES,
        "its file would have up to {} MB of metadata, past the limit of {} MB\n\
         help: do without `local`, or split the series among several experiments",
        total.metadata_bytes.div_ceil(1_000_000),
        limits::METADATA_BYTES / 1_000_000
    );
    limits::ensure_memory(
        total.working_floats + WEIGHT_COPIES * total.weights + total.metadata_bytes,
        remedy,
    )
}

//! What a user asks of an LSTM. `None` leaves a choice to the preset.

use anyhow::Result;

use crate::keys::{Section, whole};
use crate::limits;
use crate::models::kinds::windows::InputSpec;
use crate::nn::{Loss, Schedule};

#[derive(Debug)]
pub(super) struct LstmSpec {
    pub inputs: InputSpec,
    pub rows_per_step: Option<usize>,
    pub hidden: Option<usize>,
    pub layers: Option<usize>,
    pub head: Option<Vec<usize>>,
    pub skip: Option<bool>,
    pub has_decoder: Option<bool>,
    pub dropout: Option<f64>,
    pub loss: Option<Loss>,
    pub epochs: Option<usize>,
    pub patience: Option<usize>,
    pub batch_size: Option<BatchSize>,
    pub learning_rate: Option<f64>,
    pub schedule: Option<Schedule>,
    pub weight_decay: Option<f64>,
    pub clip: Option<f64>,
    pub validation: Option<f64>,
    pub refit: Option<bool>,
    pub ensemble: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum BatchSize {
    Full,
    Rows(usize),
}

impl LstmSpec {
    pub(super) fn read(keys: &Section) -> Result<Self> {
        let share = |key| {
            keys.number(key, "a share from 0 to below 1", |n| {
                (0.0..1.0).contains(&n)
            })
        };
        let size = |key| keys.number(key, "a number from 0 up", |n| n >= 0.0);
        let head = format!(
            "a list of at most {} widths, each from 1 to the limit of {}",
            limits::LAYERS,
            limits::HIDDEN
        );
        let losses = [
            ("mse", Loss::Mse),
            ("mae", Loss::Mae),
            ("huber", Loss::Huber),
        ];
        let schedules = [
            ("constant", Schedule::Constant),
            ("cosine", Schedule::Cosine),
        ];
        Ok(Self {
            inputs: InputSpec::read(keys)?,
            rows_per_step: keys.count("rows_per_step", 1..=limits::WINDOW)?,
            hidden: keys.count("hidden", 1..=limits::HIDDEN)?,
            layers: keys.count("layers", 1..=limits::LAYERS)?,
            head: keys.get("head", &head, widths)?,
            skip: keys.flag("skip")?,
            has_decoder: keys.choice("decoder", &[("direct", false), ("lstm", true)])?,
            dropout: share("dropout")?,
            loss: keys.choice("loss", &losses)?,
            epochs: keys.count("epochs", 1..=limits::EPOCHS)?,
            patience: keys.count("patience", 1..=limits::EPOCHS)?,
            batch_size: keys.get(
                "batch_size",
                "\"full\" or a whole number from 1 up",
                batch_size,
            )?,
            learning_rate: keys.number("learning_rate", "a number above 0", |n| n > 0.0)?,
            schedule: keys.choice("schedule", &schedules)?,
            weight_decay: size("weight_decay")?,
            clip: size("clip")?,
            validation: share("validation")?,
            refit: keys.flag("refit")?,
            ensemble: keys.count("ensemble", 1..=limits::ENSEMBLE)?,
        })
    }
}

fn widths(value: &toml::Value) -> Option<Vec<usize>> {
    let widths = value
        .as_array()
        .filter(|widths| widths.len() <= limits::LAYERS)?;
    let width = |value| whole(value).filter(|width| (1..=limits::HIDDEN).contains(width));
    widths.iter().map(width).collect()
}

fn batch_size(value: &toml::Value) -> Option<BatchSize> {
    match value.as_str() {
        Some(word) => word.eq_ignore_ascii_case("full").then_some(BatchSize::Full),
        None => whole(value).filter(|&rows| rows > 0).map(BatchSize::Rows),
    }
}

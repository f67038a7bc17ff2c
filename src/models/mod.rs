//! A spec fits into a model, which forecasts. A new kind is one file and one variant of
//! [`Spec`] and of the predictor.

mod baseline;
mod combination;
mod cutter;
mod file;
mod fitting;
mod importance;
mod intervals;
mod linear;
mod lstm;
mod model;
mod origins;
mod predictor;
mod ridge;
mod scaling;
mod spec;
#[cfg(test)]
mod tests;
mod windows;

pub(crate) use fitting::fit_all;
pub(crate) use importance::Importance;
pub(crate) use intervals::LEVELS;
pub(crate) use model::{Forecasts, Model, Settings};
pub(crate) use predictor::Task;
pub(crate) use spec::{BatchSize, Decoder, InputSpec, LinearSpec, LstmSpec, Scaling, Spec};
pub(crate) use windows::default_window;

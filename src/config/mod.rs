//! From TOML to a validated experiment, checked once.

mod document;
mod experiment;
mod model;
mod section;
#[cfg(test)]
mod tests;
mod tune;

pub(crate) use document::Document;
pub(crate) use experiment::{Config, parse_mark};
pub(crate) use tune::{Dimension, TuneSpec};

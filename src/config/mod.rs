//! From TOML to a validated experiment, checked once.

mod data;
mod experiment;
mod models;
#[cfg(test)]
mod tests;
mod tune;

pub(crate) use data::parse_zone;
pub(crate) use experiment::Config;
pub(crate) use models::set;
pub(crate) use tune::{Dimension, TuneLoss, TuneSpec};

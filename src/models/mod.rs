//! A spec fits into a model, which forecasts. `contract.rs` says what a kind must provide, and
//! `registry.rs` lists the kinds.

mod contract;
mod fitting;
mod kinds;
mod model;
mod per_series;
pub(crate) mod registry;
mod settings;
mod store;
#[cfg(test)]
mod tests;

pub(crate) use contract::{ModelSpec, Needs, Summary, Task};
pub(crate) use fitting::fit_all;
pub(crate) use kinds::default_window;
pub(crate) use model::Model;
pub(crate) use settings::Settings;

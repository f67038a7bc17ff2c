//! A spec fits into a model, which forecasts. `contract.rs` says what a kind must provide, and
//! `registry.rs` lists the kinds.

mod contract;
mod effects;
mod feasibility;
mod fitting;
mod history;
mod intermittent;
mod kinds;
mod model;
mod per_series;
pub(crate) mod registry;
mod replay;
mod running_total;
mod settings;
mod smoothing;
mod store;
#[cfg(test)]
mod tests;

pub(crate) use contract::{ModelSpec, Needs, Summary, Task};
pub(crate) use feasibility::ensure_feasible;
pub(crate) use fitting::{fit_all, refit_all};
pub(crate) use history::RESTATED;
pub(crate) use kinds::{default_window, pretrain};
pub(crate) use model::{Making, Model};
pub(crate) use settings::Settings;

//! Trains LSTM forecasters, and tests whether they really beat the obvious forecast.
//!
//! An [`Experiment`] is a config in the program's own TOML format, with its data. It fits into
//! [`Trained`] models, which score themselves and forecast. `examples/forecast.rs` shows the
//! whole of it.

mod api;
mod cli;
mod config;
mod data;
mod digest;
mod experiment;
mod forecast;
mod frechet;
mod keys;
mod limits;
mod models;
mod nn;
mod observer;
mod report;
mod scoring;
mod statistics;
#[cfg(test)]
mod testing;
mod validation;
mod words;

pub use api::{Experiment, Forecast, Score, Trained};
#[doc(hidden)]
pub use cli::run;

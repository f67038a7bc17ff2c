//! Trains LSTM forecasters, and tests whether they really beat the obvious forecast.
//!
//! An [`Experiment`] is data with settings: a config file, or a [`Builder`] over plain vectors or a
//! polars `DataFrame`. It fits into [`Trained`] models, which score themselves, forecast, and can
//! be saved. Where a model fails, the call does, and its error holds the others' results as a
//! [`Partial`].
//!
//! ```
//! use lstm_forecast::{Data, Experiment};
//!
//! let week = [100.0, 100.0, 110.0, 120.0, 160.0, 220.0, 50.0];
//! let sales: Vec<f64> = (0..350).map(|day| week[day % 7] + (day * day % 11) as f64).collect();
//! let experiment = Experiment::builder(Data::from_values(&sales)?)
//!     .horizon(7)
//!     .test(56)
//!     .levels(&[90.0])
//!     .model("ridge", "linear")
//!     .build()?;
//!
//! let scores = experiment.backtest()?.scores;
//! assert!(scores[0].beats_baselines, "{}", scores[0].verdict);
//!
//! let folder = tempfile::tempdir()?;
//! experiment.train_final()?.save(&folder)?;
//! let saturday = &experiment.load(&folder)?.forecast()?[5];
//! assert!((saturday.value - 224.0).abs() < 8.0);
//! assert!(saturday.intervals[0].low <= saturday.value);
//! # anyhow::Ok(())
//! ```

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
mod parallel;
mod report;
mod scoring;
mod sorting;
mod statistics;
#[cfg(test)]
mod testing;
mod validation;
mod words;

pub use api::{Backtest, Builder, Data, Experiment, Forecast, Interval, Partial, Score, Trained};
#[doc(hidden)]
pub use cli::run;
/// The version of polars whose `DataFrame` [`Data::from_frame`] takes.
pub use polars;

//! The library's public face.

mod builder;
mod data;
mod experiment;
mod partial;
mod results;

pub use builder::Builder;
pub use data::Data;
pub use experiment::{Experiment, Trained};
pub use partial::Partial;
pub use results::{Backtest, Forecast, Interval, Score};

//! Out-of-sample forecasts, made once, and what is learned from them: the intervals' widths, a
//! combination's weights and the inputs' importance.

mod calibration;
mod holdout;
mod importance;
mod out_of_sample;
mod phases;
mod pool;
mod prior;
mod shape;
mod sums;
#[cfg(test)]
mod tests;
mod tracker;
mod volatility;
mod weights;

pub(crate) use calibration::{
    Calibration, OriginErrors, STORED_ORIGINS, sample_origins, spread_of_latest,
};
pub(crate) use holdout::{HELD_OUT_SHARE, Holdout};
pub(crate) use importance::Importance;
pub(crate) use out_of_sample::OutOfSample;
pub(crate) use prior::Prior;
pub(crate) use sums::{Moment, Record, Replay, Replayed, Tails};
pub(crate) use volatility::{Character, Volatility};
pub(crate) use weights::{Weighing, blend_share, weigh};

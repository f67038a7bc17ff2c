//! Out-of-sample forecasts, made once, and what is learned from them: the intervals' widths, a
//! combination's weights and the inputs' importance.

mod calibration;
mod holdout;
mod importance;
mod out_of_sample;
mod weights;

pub(crate) use calibration::{Calibration, POOL, Volatility};
pub(crate) use holdout::{HELD_OUT_SHARE, Holdout};
pub(crate) use importance::Importance;
pub(crate) use out_of_sample::{OutOfSample, latest};
pub(crate) use weights::{Weighing, weigh};

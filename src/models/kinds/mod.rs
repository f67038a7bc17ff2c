//! One file or folder a kind. `classical`, `rule` and `windows` are what some of them share.

// A kind that is missing from the registry is dead code, and so does not compile.
#![deny(dead_code)]

pub(super) mod arima;
pub(super) mod auto;
mod classical;
pub(super) mod combination;
pub(super) mod croston;
pub(super) mod drift;
pub(super) mod ets;
pub(super) mod last_close;
pub(super) mod linear;
pub(super) mod lstm;
pub(super) mod mean;
pub(super) mod naive;
pub(super) mod pretrained;
mod rule;
pub(super) mod seasonal_naive;
pub(super) mod smoothed_mean;
pub(super) mod theta;
mod windows;

pub(crate) use pretrained::pretrain;
pub(crate) use windows::default_window;

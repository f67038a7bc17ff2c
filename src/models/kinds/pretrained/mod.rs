//! A small LSTM that was trained on made-up series. It reads how some simple forecasts have been
//! doing, and then weighs them at each future step and gives quantiles.

mod cycles;
mod experts;
mod fitted;
mod learning;
mod mixture;
mod network;
mod pretraining;
mod reading;
mod record;
mod shapes;
mod spec;
#[cfg(test)]
mod tests;
mod tuning;
mod upright;

use std::sync::Arc;

pub(crate) use pretraining::pretrain;
pub(super) use spec::PretrainedSpec;

use crate::models::contract::Kind;

pub(crate) const KIND: Kind = Kind {
    name: fitted::NAME,
    is_baseline: false,
    read: |keys| Ok(Arc::new(PretrainedSpec::read(keys)?)),
    load: fitted::Pretrained::load,
};

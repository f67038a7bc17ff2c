//! An ensemble of LSTM networks on scaled windows.

mod fit;
mod fitted;
mod keys;
mod plan;
mod preset;
mod stored;
mod trainer;

use std::sync::Arc;

use crate::models::contract::Kind;

pub(crate) const KIND: Kind = Kind {
    name: fitted::NAME,
    is_baseline: false,
    read: |keys| Ok(Arc::new(keys::LstmSpec::read(keys)?)),
    load: |state, loader| Ok(Arc::new(fitted::Lstm::load(state, loader)?)),
};

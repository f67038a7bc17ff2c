//! The network's sizes, and the weights that ship with the program.

use anyhow::Result;

use super::mixture::OUTPUTS;
use super::reading::{QUERY_INPUTS, STEP_INPUTS, STEPS};
use crate::nn::{Architecture, Network, Queries, tensors_from_bytes};

/// The leads of one training example. Any number can be asked for afterwards.
pub(super) const LEADS: usize = 12;

pub(super) fn sizes() -> Architecture {
    Architecture {
        steps: STEPS,
        inputs: STEP_INPUTS,
        hidden: 48,
        layers: 1,
        head: vec![192, 96],
        outputs: LEADS * OUTPUTS,
        skip: false,
        decoder: false,
        queries: Some(Queries {
            count: LEADS,
            inputs: QUERY_INPUTS,
        }),
    }
}

/// `lstm-forecast pretrain` makes this file.
pub(super) fn shipped() -> Result<Network> {
    let tensors = tensors_from_bytes(include_bytes!("weights.safetensors"))?;
    Network::import(sizes(), "", &tensors)
}

//! The network, its training loop, the fused CPU kernel and the device.

mod architecture;
mod backend;
mod batch;
mod device;
mod engine;
mod kernel;
mod network;
mod optimizer;
mod stock;
mod tensors;
#[cfg(test)]
mod tests;
mod training;

pub(crate) use architecture::{Architecture, Queries};
pub(crate) use batch::{Batch, Criterion, Examples, Loss};
pub(crate) use device::Device;
pub(crate) use engine::Engine;
pub(crate) use network::Network;
pub(crate) use optimizer::FusedAdamW;
pub(crate) use tensors::{NamedTensor, Tensors, tensors_from_bytes, tensors_to_bytes};
pub(crate) use training::{CURVE_POINTS, EpochLoss, LossCurve, Recipe, Schedule, train};

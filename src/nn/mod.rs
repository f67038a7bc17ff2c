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
#[cfg(test)]
mod tests;
mod training;

pub(crate) use architecture::Architecture;
pub(crate) use batch::{Examples, Loss};
pub(crate) use device::Device;
pub(crate) use network::{NamedTensor, Network, Tensors};
pub(crate) use training::{CURVE_POINTS, EpochLoss, LossCurve, Recipe, Schedule, train};

//! One network's optimisation step through Burn, fused on the CPU and stock elsewhere.

use anyhow::Result;
use burn::module::{Module, Param};
use burn::optim::grad_clipping::GradientClippingConfig;
use burn::optim::{AdamWConfig, GradientsParams, ModuleOptimizer};
use burn::tensor::{Tensor, TensorData};

use super::backend::{cpu_device, fused_loss, host_values};
use super::batch::{Batch, Criterion, Loss};
use super::kernel::Kernel;
use super::optimizer::{BETA_1, BETA_2, EPSILON, FusedAdamW};
use super::{Architecture, Device, Network, stock};

#[derive(Module, Debug)]
struct Weights {
    flat: Param<Tensor<1>>,
}

pub(crate) struct Engine<'a> {
    sizes: Architecture,
    path: Path<'a>,
    weights: Weights,
    optimizer: ModuleOptimizer,
}

enum Path<'a> {
    Fused {
        kernel: Box<Kernel>,
        criterion: &'a dyn Criterion,
    },
    /// Burn's own modules.
    Stock(Loss),
}

impl Weights {
    fn of(network: &Network, device: burn::tensor::Device) -> Self {
        let values = TensorData::new(network.weights.clone(), [network.weights.len()]);
        Self {
            flat: Param::from_data(values, &device.autodiff()),
        }
    }
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        network: &Network,
        loss: &'a Loss,
        adamw: FusedAdamW,
        device: Device,
    ) -> Result<Self> {
        Ok(match device {
            Device::Cpu => Self::fused(network, loss, adamw),
            Device::Cuda | Device::Wgpu => Self::stock(network, *loss, &adamw, device.open()?),
        })
    }

    /// On the CPU.
    pub(crate) fn fused(
        network: &Network,
        criterion: &'a dyn Criterion,
        adamw: FusedAdamW,
    ) -> Self {
        Self {
            sizes: network.sizes.clone(),
            path: Path::Fused {
                kernel: Box::new(Kernel::new(&network.sizes)),
                criterion,
            },
            weights: Weights::of(network, cpu_device()),
            optimizer: adamw.into(),
        }
    }

    pub(super) fn stock(
        network: &Network,
        loss: Loss,
        adamw: &FusedAdamW,
        device: burn::tensor::Device,
    ) -> Self {
        let optimizer = AdamWConfig::new()
            .with_beta_1(BETA_1)
            .with_beta_2(BETA_2)
            .with_epsilon(EPSILON)
            .with_weight_decay(adamw.weight_decay)
            .with_grad_clipping(
                (adamw.clip > 0.0).then_some(GradientClippingConfig::Norm(adamw.clip)),
            )
            .init();
        Self {
            sizes: network.sizes.clone(),
            path: Path::Stock(loss),
            weights: Weights::of(network, device),
            optimizer,
        }
    }

    pub(crate) fn network(&self) -> Network {
        Network {
            sizes: self.sizes.clone(),
            weights: self.values(self.weights()),
        }
    }

    /// Updates the weights, and returns the batch's loss before the update.
    pub(crate) fn step(&mut self, batch: &Batch, rate: f64) -> f32 {
        let loss = self.forward(self.weights.flat.val(), batch);
        let gradients = GradientsParams::from_grads(loss.backward(), &self.weights);
        self.weights = self.optimizer.step(rate, self.weights.clone(), gradients);
        self.values(loss)[0]
    }

    pub(super) fn loss(&self, batch: &Batch) -> f32 {
        self.values(self.forward(self.weights(), batch))[0]
    }

    /// The current weights. This shares their storage, so keeping the best ones costs no copy.
    pub(super) fn weights(&self) -> Tensor<1> {
        self.weights.flat.val().inner()
    }

    pub(super) fn values(&self, tensor: Tensor<1>) -> Vec<f32> {
        match self.path {
            Path::Fused { .. } => host_values(tensor),
            Path::Stock(_) => tensor.into_data().iter().collect(),
        }
    }

    fn forward(&self, weights: Tensor<1>, batch: &Batch) -> Tensor<1> {
        match &self.path {
            Path::Fused { kernel, criterion } => fused_loss(weights, kernel, batch, *criterion),
            Path::Stock(loss) => stock::loss(&self.sizes, weights, batch, *loss),
        }
    }
}

//! One network's optimisation step through Burn, fused on the CPU and stock elsewhere.

use anyhow::Result;
use burn::module::{Module, Param};
use burn::optim::grad_clipping::GradientClippingConfig;
use burn::optim::{AdamWConfig, GradientsParams, ModuleOptimizer};
use burn::tensor::{Tensor, TensorData};

use super::backend::{fused_loss, host_values};
use super::batch::{Batch, Loss};
use super::kernel::Kernel;
use super::optimizer::{BETA_1, BETA_2, EPSILON, FusedAdamW};
use super::{Architecture, Device, Network, stock};

#[derive(Module, Debug)]
struct Weights {
    flat: Param<Tensor<1>>,
}

pub(super) struct Engine {
    sizes: Architecture,
    loss: Loss,
    weights: Weights,
    optimizer: ModuleOptimizer,
    /// `None` takes Burn's stock modules.
    kernel: Option<Kernel>,
}

impl Engine {
    pub(super) fn new(
        network: &Network,
        loss: Loss,
        adamw: FusedAdamW,
        device: Device,
    ) -> Result<Self> {
        let stock = Self::stock(network, loss, &adamw, device.open()?);
        Ok(match device {
            Device::Cpu => Self {
                optimizer: adamw.into(),
                kernel: Some(Kernel::new(&network.sizes)),
                ..stock
            },
            Device::Cuda | Device::Wgpu => stock,
        })
    }

    pub(super) fn stock(
        network: &Network,
        loss: Loss,
        adamw: &FusedAdamW,
        device: burn::tensor::Device,
    ) -> Self {
        let values = TensorData::new(network.weights.clone(), [network.weights.len()]);
        let optimizer = AdamWConfig::new()
            .with_beta_1(BETA_1)
            .with_beta_2(BETA_2)
            .with_epsilon(EPSILON)
            .with_weight_decay(adamw.weight_decay)
            .with_grad_clipping(
                (adamw.clip > 0.0).then_some(GradientClippingConfig::Norm(adamw.clip)),
            )
            .init();
        let weights = Weights {
            flat: Param::from_data(values, &device.autodiff()),
        };
        Self {
            sizes: network.sizes.clone(),
            loss,
            weights,
            optimizer,
            kernel: None,
        }
    }

    /// Updates the weights, and returns the batch's loss before the update.
    pub(super) fn step(&mut self, batch: &Batch, rate: f64) -> f32 {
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
        match self.kernel {
            Some(_) => host_values(tensor),
            None => tensor.into_data().iter().collect(),
        }
    }

    fn forward(&self, weights: Tensor<1>, batch: &Batch) -> Tensor<1> {
        match &self.kernel {
            Some(kernel) => fused_loss(weights, kernel, batch, self.loss),
            None => stock::loss(&self.sizes, weights, batch, self.loss),
        }
    }
}

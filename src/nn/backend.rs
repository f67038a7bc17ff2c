//! The fused kernel as a Burn operation. This is the only file that names a CPU backend.

// Burn has deprecated burn-ndarray in favour of burn-flex, which the `flex` feature selects.
#![allow(deprecated)]

use std::borrow::Cow;

#[cfg(feature = "flex")]
use burn::backend::Flex;
#[cfg(not(feature = "flex"))]
use burn::backend::NdArray;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind, unary};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, AutodiffBackend, Backend, Dispatch, backend_extension};
use burn::tensor::{Device, Tensor};

use super::batch::{Batch, Criterion};
use super::kernel::Kernel;

#[cfg(not(any(feature = "ndarray", feature = "flex")))]
compile_error!("enable a CPU backend: the `ndarray` feature or the `flex` feature");

pub(super) fn cpu_device() -> Device {
    #[cfg(feature = "flex")]
    return Device::flex();
    #[cfg(not(feature = "flex"))]
    Device::ndarray()
}

/// The batch's loss as a differentiable function of the network's weights.
pub(super) fn fused_loss(
    weights: Tensor<1>,
    kernel: &Kernel,
    batch: &Batch,
    criterion: &dyn Criterion,
) -> Tensor<1> {
    Tensor::from_dispatch(Dispatch::fused_loss(
        weights.into_dispatch(),
        kernel,
        batch,
        criterion,
    ))
}

/// A CPU tensor's values in one copy. `into_data` walks a shared tensor value by value.
pub(super) fn host_values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    Dispatch::host_values(tensor.into_dispatch())
}

/// `values`, without a copy, as a tensor on the device of the vector `beside`.
pub(super) fn host_vector<const D: usize>(beside: Tensor<D>, values: Vec<f32>) -> Tensor<D> {
    Tensor::from_dispatch(Dispatch::host_vector(beside.into_dispatch(), values))
}

/// A backend whose tensors lie in main memory.
trait Host: Backend {
    fn floats(tensor: &FloatTensor<Self>) -> Cow<'_, [f32]>;

    fn vector(values: Vec<f32>) -> FloatTensor<Self>;
}

#[cfg(not(feature = "flex"))]
impl Host for NdArray {
    fn floats(tensor: &FloatTensor<Self>) -> Cow<'_, [f32]> {
        let burn::backend::ndarray::NdArrayTensor::F32(storage) = tensor else {
            unreachable!("networks hold f32 alone")
        };
        let view = storage.view();
        view.to_slice()
            .map_or_else(|| view.iter().copied().collect(), Cow::Borrowed)
    }

    /// `from_data` would check the values one by one, in code that is built unoptimised.
    fn vector(values: Vec<f32>) -> FloatTensor<Self> {
        let array = burn::backend::ndarray::SharedArray::from_shape_vec(vec![values.len()], values);
        array.expect("a vector has its own length").into()
    }
}

#[cfg(feature = "flex")]
impl Host for Flex {
    fn floats(tensor: &FloatTensor<Self>) -> Cow<'_, [f32]> {
        let copy = || tensor.to_contiguous().storage().to_vec().into();
        tensor.as_slice().map_or_else(copy, Cow::Borrowed)
    }

    fn vector(values: Vec<f32>) -> FloatTensor<Self> {
        let shape = [values.len()];
        burn::backend::flex::FlexTensor::from_data(burn::tensor::TensorData::new(values, shape))
    }
}

#[backend_extension(Autodiff, NdArray: cfg(not(feature = "flex")), Flex: cfg(feature = "flex"))]
trait FusedOps: Backend {
    fn fused_loss(
        weights: FloatTensor<Self>,
        kernel: &Kernel,
        batch: &Batch,
        criterion: &dyn Criterion,
    ) -> FloatTensor<Self>;

    fn host_values(tensor: FloatTensor<Self>) -> Vec<f32>;

    fn host_vector(beside: FloatTensor<Self>, values: Vec<f32>) -> FloatTensor<Self>;
}

#[cfg(feature = "flex")]
type Cpu = Flex;
#[cfg(not(feature = "flex"))]
type Cpu = NdArray;

impl FusedOps for Cpu {
    fn fused_loss(
        weights: FloatTensor<Self>,
        kernel: &Kernel,
        batch: &Batch,
        criterion: &dyn Criterion,
    ) -> FloatTensor<Self> {
        Self::vector(vec![kernel.loss(&Self::floats(&weights), batch, criterion)])
    }

    fn host_values(tensor: FloatTensor<Self>) -> Vec<f32> {
        Self::floats(&tensor).into_owned()
    }

    fn host_vector(_: FloatTensor<Self>, values: Vec<f32>) -> FloatTensor<Self> {
        Self::vector(values)
    }
}

impl<B: Host, C: CheckpointStrategy> FusedOps for Autodiff<B, C> {
    fn fused_loss(
        weights: FloatTensor<Self>,
        kernel: &Kernel,
        batch: &Batch,
        criterion: &dyn Criterion,
    ) -> FloatTensor<Self> {
        let (weights, node) = weights.into_parts();
        let weights = B::floats(&weights);
        match FusedBackward
            .prepare::<C>([node])
            .compute_bound()
            .stateful()
        {
            // The gradient is taken now, while each tile's activations are still in cache.
            OpsKind::Tracked(step) => {
                let found = kernel.loss_and_gradient(&weights, batch, criterion);
                step.finish(found.gradient, B::vector(vec![found.loss]))
            }
            OpsKind::UnTracked(step) => {
                step.finish(B::vector(vec![kernel.loss(&weights, batch, criterion)]))
            }
        }
    }

    fn host_values(tensor: FloatTensor<Self>) -> Vec<f32> {
        B::floats(tensor.primitive()).into_owned()
    }

    fn host_vector(_: FloatTensor<Self>, values: Vec<f32>) -> FloatTensor<Self> {
        Self::from_inner(B::vector(values))
    }
}

#[derive(Debug)]
struct FusedBackward;

impl<B: Host> Backward<B, 1> for FusedBackward {
    type State = Vec<f32>;

    fn backward(self, ops: Ops<Self::State, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        let mut gradient = ops.state;
        unary::<B, _>(ops.parents, ops.node, grads, |upstream| {
            let factor = B::floats(&upstream)[0];
            gradient.iter_mut().for_each(|value| *value *= factor);
            B::vector(gradient)
        });
    }
}

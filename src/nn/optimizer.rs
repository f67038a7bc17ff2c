//! AdamW in one pass over the weights, as an optimizer that Burn drives.
//!
//! Burn's own AdamW makes some fifteen passes, which on the CPU outlast a small network's
//! forward and backward pass. It serves the other devices and is this one's oracle in tests.

use burn::optim::{Optimizer, RecordState, StateSink, StateSource};
use burn::tensor::{Device, Tensor};
use fearless_simd::{Level, dispatch};

use super::backend::{host_values, host_vector};

// PyTorch's defaults.
pub(super) const BETA_1: f32 = 0.9;
pub(super) const BETA_2: f32 = 0.999;
pub(super) const EPSILON: f32 = 1e-8;

/// For the one flat vector that holds a network's weights.
#[derive(Clone)]
pub(crate) struct FusedAdamW {
    pub weight_decay: f32,
    /// Largest gradient norm; 0 for no clipping.
    pub clip: f32,
}

#[derive(Clone)]
pub(crate) struct Moments {
    steps: i32,
    first: Vec<f32>,
    second: Vec<f32>,
}

impl Optimizer for FusedAdamW {
    type State<const D: usize> = Moments;

    fn step<const D: usize>(
        &self,
        rate: f64,
        tensor: Tensor<D>,
        gradient: Tensor<D>,
        moments: Option<Moments>,
    ) -> (Tensor<D>, Option<Moments>) {
        let mut weights = host_values(tensor.clone());
        let mut moments = moments.unwrap_or_else(|| Moments {
            steps: 0,
            first: vec![0.0; weights.len()],
            second: vec![0.0; weights.len()],
        });
        let gradient = host_values(gradient);
        dispatch!(Level::new(), _simd => self.update(rate, &mut weights, &gradient, &mut moments));
        (host_vector(tensor, weights), Some(moments))
    }

    fn to_device<const D: usize>(moments: Moments, _: &Device) -> Moments {
        moments
    }
}

impl FusedAdamW {
    /// Inlined, so that it is compiled for each width of vector.
    #[inline(always)]
    fn update(&self, rate: f64, weights: &mut [f32], gradient: &[f32], moments: &mut Moments) {
        moments.steps = moments.steps.saturating_add(1);
        let correction = |beta: f32| 1.0 - f64::from(beta).powi(moments.steps);
        let stride = (rate / correction(BETA_1)) as f32;
        let second_scale = correction(BETA_2).sqrt().recip() as f32;
        let decay = (1.0 - rate * f64::from(self.weight_decay)) as f32;
        let shrink = if self.clip > 0.0 {
            (self.clip / norm(gradient)).min(1.0)
        } else {
            1.0
        };
        // An idle weight's moments decay into denormals, which are slow on many processors.
        let flush = |value: f32, least: f32| if value.abs() < least { 0.0 } else { value };
        let moments = moments.first.iter_mut().zip(&mut moments.second);
        for ((weight, &slope), (first, second)) in weights.iter_mut().zip(gradient).zip(moments) {
            let slope = flush(slope * shrink, 1e-16);
            *first = flush(BETA_1 * *first + (1.0 - BETA_1) * slope, 1e-20);
            *second = flush(BETA_2 * *second + (1.0 - BETA_2) * slope * slope, 1e-36);
            *weight = *weight * decay - stride * *first / (second.sqrt() * second_scale + EPSILON);
        }
    }
}

/// Sums in lanes, which the compiler may vectorise without reordering.
#[inline(always)]
fn norm(values: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    let (whole, rest) = values.as_chunks::<16>();
    for chunk in whole.iter().map(|chunk| &chunk[..]).chain([rest]) {
        sums.iter_mut()
            .zip(chunk)
            .for_each(|(sum, value)| *sum += value * value);
    }
    sums.iter().sum::<f32>().sqrt()
}

/// Training never checkpoints its optimizer; Burn starts a state afresh when it finds no record.
impl RecordState for Moments {
    fn state_flatten(&self, _: &str, _: &mut StateSink) {}

    fn state_unflatten(_: &str, _: &mut StateSource, _: &Device) -> Option<Self> {
        None
    }
}

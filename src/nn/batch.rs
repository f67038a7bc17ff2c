//! Training examples, the batches cut from them, and the loss on one output.

use super::Architecture;

/// Windows that are cut on demand, so that memory does not grow with their length.
pub(crate) trait Examples: Sync {
    fn len(&self) -> usize;

    /// Writes one example and returns its weight in the loss.
    fn fill(&self, index: usize, inputs: &mut [f32], targets: &mut [f32]) -> f32;
}

#[derive(Clone, Debug, Default)]
pub(super) struct Batch {
    /// `[example, step, input]`
    pub inputs: Vec<f32>,
    /// `[example, output]`
    pub targets: Vec<f32>,
    /// `[example]`
    pub weights: Vec<f32>,
    /// Dropout factors on each layer's output, `[example, layer, hidden]`; empty for none.
    pub masks: Vec<f32>,
}

impl Batch {
    pub(super) fn len(&self) -> usize {
        self.weights.len()
    }

    pub(super) fn load(
        &mut self,
        sizes: &Architecture,
        examples: &dyn Examples,
        indices: &[usize],
    ) {
        self.inputs.resize(indices.len() * sizes.window_len(), 0.0);
        self.targets.resize(indices.len() * sizes.outputs, 0.0);
        let inputs = self.inputs.chunks_mut(sizes.window_len());
        let slots = inputs.zip(self.targets.chunks_mut(sizes.outputs));
        self.weights.clear();
        self.weights.extend(
            slots
                .zip(indices)
                .map(|((inputs, targets), &index)| examples.fill(index, inputs, targets)),
        );
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Loss {
    Mse,
    Mae,
    /// Squared within one scaled unit and absolute beyond, as PyTorch's `HuberLoss`.
    Huber,
}

impl Loss {
    /// A target of NaN is no target, and teaches nothing.
    pub(super) fn at(self, output: f32, target: f32) -> Penalty {
        let error = output - target;
        let penalty = |size, slope| Penalty { size, slope };
        match self {
            _ if target.is_nan() || error == 0.0 => penalty(0.0, 0.0),
            Self::Mse => penalty(error * error, 2.0 * error),
            Self::Mae => penalty(error.abs(), error.signum()),
            Self::Huber if error.abs() <= 1.0 => penalty(0.5 * error * error, error),
            Self::Huber => penalty(error.abs() - 0.5, error.signum()),
        }
    }
}

/// The loss on one output, and its derivative.
pub(super) struct Penalty {
    pub size: f32,
    pub slope: f32,
}

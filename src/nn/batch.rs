//! Training examples, the batches cut from them, and the loss on one output.

use super::Architecture;

/// Windows that are cut on demand, so that memory does not grow with their length.
pub(crate) trait Examples: Sync {
    fn len(&self) -> usize;

    /// Writes one example and returns its weight in the loss.
    fn fill(&self, index: usize, inputs: &mut [f32], targets: &mut [f32]) -> f32;
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Batch {
    /// `[example, step, input]`
    pub inputs: Vec<f32>,
    /// `[example, output]`, or whatever the criterion takes of each example.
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

    pub(super) fn targets_of(&self, example: usize) -> &[f32] {
        let each = self.targets.len() / self.len();
        &self.targets[example * each..][..each]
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

/// What training minimises.
pub(crate) trait Criterion: Sync {
    /// One example's loss. Each of its `outputs` is replaced by the loss's slope in it.
    fn judge(&self, outputs: &mut [f32], targets: &[f32]) -> f32;
}

impl Criterion for Loss {
    fn judge(&self, outputs: &mut [f32], targets: &[f32]) -> f32 {
        let share = (outputs.len() as f32).recip();
        let mut total = 0.0;
        for (output, &target) in outputs.iter_mut().zip(targets) {
            let Penalty { size, slope } = self.at(*output, target);
            total += size;
            *output = slope * share;
        }
        total * share
    }
}

impl Loss {
    /// A target of NaN is no target, and teaches nothing.
    fn at(self, output: f32, target: f32) -> Penalty {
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
struct Penalty {
    size: f32,
    slope: f32,
}

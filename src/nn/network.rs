//! A network's weights: how they start, what they predict, and their PyTorch names.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use rand::{Rng, RngExt};

use super::Architecture;
use super::architecture::{Matrix, Queries};
use super::batch::{Batch, Criterion};
use super::kernel::Kernel;
use super::tensors::{NamedTensor, Tensors};

#[derive(Clone, Debug)]
pub(crate) struct Network {
    pub sizes: Architecture,

    pub(super) weights: Vec<f32>,
}

/// The columns of one matrix that PyTorch keeps as a tensor of its own.
struct Part {
    name: String,
    matrix: Matrix,
    columns: Range<usize>,
    is_bias: bool,
}

impl Part {
    fn shape(&self) -> Vec<usize> {
        let shape = [self.matrix.rows, self.columns.len()];
        shape[..if self.is_bias { 1 } else { 2 }].to_vec()
    }

    fn positions(&self) -> impl Iterator<Item = usize> {
        let rows = self.matrix.range().step_by(self.matrix.columns());
        rows.flat_map(|row| self.columns.clone().map(move |column| row + column))
    }
}

impl Network {
    /// PyTorch's default start: uniform in ±1/√hidden for an LSTM, ±1/√inputs for a linear layer.
    pub(crate) fn new(sizes: Architecture, rng: &mut impl Rng) -> Self {
        let mut weights = Vec::with_capacity(sizes.parameters());
        for matrix in sizes.layout().matrices() {
            let fan = if matrix.state > 0 {
                matrix.state
            } else {
                matrix.inputs
            };
            let bound = (fan as f32).sqrt().recip();
            weights.extend(matrix.range().map(|_| rng.random_range(-bound..bound)));
        }
        Self { sizes, weights }
    }

    /// Silences the head, so that the network starts as exactly the linear map `skip`
    /// (`[output, window + bias]`), or as zero.
    pub(crate) fn start_from(&mut self, skip: Option<&[f32]>) {
        let layout = self.sizes.layout();
        for matrix in layout.head.last().into_iter().chain(&layout.skip) {
            self.weights[matrix.range()].fill(0.0);
        }
        if let (Some(matrix), Some(values)) = (layout.skip, skip) {
            self.weights[matrix.range()].copy_from_slice(values);
        }
    }

    /// Outputs `[example, output]` for inputs `[example, step, input]`.
    pub(crate) fn predict(&self, inputs: &[f32]) -> Vec<f32> {
        Kernel::new(&self.sizes).predict(&self.weights, inputs)
    }

    /// The same weights, for examples with another number of queries.
    pub(crate) fn asking(&self, count: usize) -> Self {
        let sizes = Architecture {
            outputs: self.sizes.outputs / self.sizes.head_calls() * count,
            queries: self
                .sizes
                .queries
                .map(|queries| Queries { count, ..queries }),
            ..self.sizes.clone()
        };
        Self {
            sizes,
            weights: self.weights.clone(),
        }
    }

    /// The weights that lie `share` of the way to those of `other`.
    pub(crate) fn toward(&self, other: &Self, share: f32) -> Self {
        let pairs = self.weights.iter().zip(&other.weights);
        Self {
            sizes: self.sizes.clone(),
            weights: pairs
                .map(|(own, other)| own + share * (other - own))
                .collect(),
        }
    }

    pub(crate) fn loss(&self, batch: &Batch, criterion: &dyn Criterion) -> f32 {
        Kernel::new(&self.sizes).loss(&self.weights, batch, criterion)
    }

    /// The loss's slope in each weight, in that weight's place.
    #[cfg(test)]
    pub(crate) fn gradient(&self, batch: &Batch, criterion: &dyn Criterion) -> Self {
        let found = Kernel::new(&self.sizes).loss_and_gradient(&self.weights, batch, criterion);
        Self {
            sizes: self.sizes.clone(),
            weights: found.gradient,
        }
    }

    pub(crate) fn export(&self, prefix: &str, tensors: &mut Tensors) {
        for part in self.parts() {
            let values = part.positions().map(|at| self.weights[at]).collect();
            let tensor = NamedTensor {
                shape: part.shape(),
                values,
            };
            tensors.insert(format!("{prefix}{}", part.name), tensor);
        }
    }

    pub(crate) fn import(sizes: Architecture, prefix: &str, tensors: &Tensors) -> Result<Self> {
        let mut network = Self {
            weights: vec![0.0; sizes.parameters()],
            sizes,
        };
        for part in network.parts() {
            let name = format!("{prefix}{}", part.name);
            let tensor = tensors
                .get(&name)
                .with_context(|| format!("tensor `{name}` is missing"))?;
            ensure!(
                tensor.shape == part.shape(),
                "tensor `{name}` has the wrong shape"
            );
            for (at, &value) in part.positions().zip(&tensor.values) {
                network.weights[at] = value;
            }
        }
        Ok(network)
    }

    fn parts(&self) -> Vec<Part> {
        let layout = self.sizes.layout();
        let mut parts = Vec::new();
        let mut add = |name, &matrix: &Matrix, columns, is_bias| {
            parts.push(Part {
                name,
                matrix,
                columns,
                is_bias,
            });
        };
        for (module, stack) in [("lstm", &layout.encoder), ("decoder", &layout.decoder)] {
            for (layer, matrix) in stack.iter().enumerate() {
                let bias = matrix.inputs;
                add(
                    format!("{module}.weight_ih_l{layer}"),
                    matrix,
                    0..bias,
                    false,
                );
                add(
                    format!("{module}.bias_ih_l{layer}"),
                    matrix,
                    bias..bias + 1,
                    true,
                );
                add(
                    format!("{module}.bias_hh_l{layer}"),
                    matrix,
                    bias + 1..bias + 2,
                    true,
                );
                add(
                    format!("{module}.weight_hh_l{layer}"),
                    matrix,
                    bias + 2..matrix.columns(),
                    false,
                );
            }
        }
        // `nn.Sequential` numbers the ReLUs too.
        let head = layout
            .head
            .iter()
            .enumerate()
            .map(|(i, m)| (format!("head.{}", 2 * i), m));
        for (module, matrix) in head.chain(layout.skip.iter().map(|m| ("skip".to_owned(), m))) {
            add(format!("{module}.weight"), matrix, 0..matrix.inputs, false);
            add(
                format!("{module}.bias"),
                matrix,
                matrix.inputs..matrix.columns(),
                true,
            );
        }
        parts
    }
}

//! A network's sizes, and where each of its matrices lies in one flat vector of weights.
//!
//! One vector makes a training step a single autodiff node and a single optimizer update.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Architecture {
    pub steps: usize,
    /// Values fed at each step.
    pub inputs: usize,
    pub hidden: usize,
    pub layers: usize,
    /// Widths of the ReLU layers between the LSTM and the output.
    pub head: Vec<usize>,
    pub outputs: usize,
    /// Adds a linear map from the whole window to the outputs.
    pub skip: bool,
    /// Emits the outputs one by one from a second LSTM that is fed its own last output.
    pub decoder: bool,
    pub queries: Option<Queries>,
}

/// Further inputs, after an example's window. The head answers each query in turn, from the last
/// hidden state and the query's own inputs, and so emits its share of the outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Queries {
    pub count: usize,
    pub inputs: usize,
}

/// A row-major matrix whose columns are `[inputs | biases | state]`.
///
/// An LSTM layer has PyTorch's two biases, and its rows are the gates in PyTorch's order:
/// input, forget, cell, output. A linear layer has one bias and no state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Matrix {
    /// Its place among [`Layout::matrices`].
    pub index: usize,
    pub offset: usize,
    pub rows: usize,
    pub inputs: usize,
    pub biases: usize,
    pub state: usize,
}

impl Matrix {
    pub(super) fn columns(&self) -> usize {
        self.state_start() + self.state
    }

    pub(super) fn state_start(&self) -> usize {
        self.inputs + self.biases
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.rows * self.columns()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub encoder: Vec<Matrix>,
    pub decoder: Vec<Matrix>,
    pub head: Vec<Matrix>,
    pub skip: Option<Matrix>,
    pub len: usize,
}

impl Layout {
    pub(super) fn matrices(&self) -> impl Iterator<Item = &Matrix> {
        let recurrent = self.encoder.iter().chain(&self.decoder);
        recurrent.chain(&self.head).chain(&self.skip)
    }
}

impl Architecture {
    /// Values in one example's window, with its queries.
    pub(crate) fn window_len(&self) -> usize {
        self.steps * self.inputs
            + self
                .queries
                .map_or(0, |queries| queries.count * queries.inputs)
    }

    /// How often one pass uses the head.
    pub(super) fn head_calls(&self) -> usize {
        match self.queries {
            Some(queries) => queries.count,
            None if self.decoder => self.outputs,
            None => 1,
        }
    }

    pub(crate) fn parameters(&self) -> usize {
        self.layout().len
    }

    /// As PyTorch would hold the weights: a weight and a bias for each bias column.
    pub(crate) fn tensors(&self) -> usize {
        self.layout()
            .matrices()
            .map(|matrix| 2 * matrix.biases)
            .sum()
    }

    /// A generous estimate of the floats that training holds at once, with `examples` loaded.
    pub(crate) fn training_floats(&self, examples: usize) -> usize {
        let steps = self.steps + if self.decoder { self.outputs } else { 0 };
        let activations =
            32 * steps * (self.layers * 7 * self.hidden + self.head.iter().sum::<usize>());
        let batch = examples * (self.window_len() + self.outputs + self.layers * self.hidden);
        18 * self.parameters()
            + rayon::current_num_threads()
                * (self.parameters() + activations + 200 * self.window_len())
            + batch
    }

    pub(super) fn layout(&self) -> Layout {
        let mut len = 0;
        let mut index = 0;
        let mut place = |rows, inputs, state| {
            let biases = if state > 0 { 2 } else { 1 };
            let matrix = Matrix {
                index,
                offset: len,
                rows,
                inputs,
                biases,
                state,
            };
            index += 1;
            len = matrix.range().end;
            matrix
        };
        let hidden = self.hidden;
        let mut stack = |layers: usize, inputs| -> Vec<Matrix> {
            (0..layers)
                .map(|layer| place(4 * hidden, if layer == 0 { inputs } else { hidden }, hidden))
                .collect()
        };
        let encoder = stack(self.layers, self.inputs);
        let decoder = stack(if self.decoder { self.layers } else { 0 }, 1);
        let emitted = self.outputs / self.head_calls();
        let asked = self.queries.map_or(0, |queries| queries.inputs);
        let widths = [&[hidden + asked], &self.head[..], &[emitted]].concat();
        let head = widths
            .windows(2)
            .map(|pair| place(pair[1], pair[0], 0))
            .collect();
        let skip = self.skip.then(|| place(self.outputs, self.window_len(), 0));
        Layout {
            encoder,
            decoder,
            head,
            skip,
            len,
        }
    }
}

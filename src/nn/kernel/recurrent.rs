//! Stacked LSTM layers over a tile, one step at a time, forward and backward.

use fearless_simd::Level;

use super::affine::{Affine, Slopes};
use super::gates;
use super::gradient::Gradient;
use super::lanes::{Aligned, LANES, add_masked, copy_masked, largest_size};
use super::weights::Weights;
use crate::nn::architecture::Matrix;

/// Slopes that have shrunk to this share of the last step's are lost in the rounding of the gradient.
const FADED: f32 = f32::EPSILON;

/// What the layers of one pass share.
pub(super) struct Pass<'a> {
    pub weights: &'a Weights,
    /// Lanes in use, in whole vectors.
    pub width: usize,
    /// Dropout factors on each layer's output, `[layer, unit, lane]`; empty for none.
    pub masks: &'a [f32],
}

impl Pass<'_> {
    fn mask(&self, layer: usize, len: usize) -> Option<&[f32]> {
        self.masks.get(layer * len..(layer + 1) * len)
    }
}

struct Layer {
    /// Slot t holds step t's input and the hidden state before it.
    affine: Affine,
    gates: Vec<Aligned>,
    /// Slot t holds the cell before step t.
    cells: Vec<Aligned>,
    cell_slope: Aligned,
}

impl Layer {
    fn state_columns(&self) -> std::ops::Range<usize> {
        self.affine.matrix.state_start()..self.affine.matrix.columns()
    }

    /// The hidden state after `steps` steps.
    fn hidden(&self, steps: usize) -> &[f32] {
        self.affine.columns(steps, self.state_columns())
    }

    fn hidden_slope(&mut self) -> &mut [f32] {
        &mut self.affine.input_slopes[self.affine.matrix.state_start() * LANES..]
    }

    /// A zero state adds nothing, so its columns are skipped.
    fn columns(&self, has_state: bool) -> usize {
        if has_state {
            self.affine.matrix.columns()
        } else {
            self.affine.matrix.state_start()
        }
    }
}

pub(super) struct Stack {
    layers: Vec<Layer>,
    /// Whether the stack continues from another's state, and passes slopes to its inputs.
    continues: bool,
}

impl Stack {
    /// Without `training`, only the current step is kept.
    pub(super) fn new(matrices: &[Matrix], steps: usize, continues: bool, training: bool) -> Self {
        let kept = if training { steps } else { 1 };
        let layer = |matrix: &Matrix| Layer {
            affine: Affine::new(*matrix, kept + 1, training),
            gates: (0..kept).map(|_| Aligned::rows(matrix.rows)).collect(),
            cells: (0..=kept).map(|_| Aligned::rows(matrix.state)).collect(),
            cell_slope: Aligned::rows(matrix.state),
        };
        Self {
            layers: matrices.iter().map(layer).collect(),
            continues,
        }
    }

    pub(super) fn start_from_zero(&mut self) {
        self.layers
            .iter_mut()
            .for_each(|layer| layer.cells[0].fill(0.0));
    }

    /// Takes the state that `earlier` has after `steps` steps.
    pub(super) fn start_from(&mut self, earlier: &Self, steps: usize) {
        for (layer, earlier) in self.layers.iter_mut().zip(&earlier.layers) {
            layer.cells[0].copy_from_slice(&earlier.cells[steps % earlier.cells.len()]);
            let columns = layer.state_columns();
            layer
                .affine
                .columns_mut(0, columns)
                .copy_from_slice(earlier.hidden(steps));
        }
    }

    pub(super) fn input_mut(&mut self, step: usize) -> &mut [f32] {
        self.layers[0].affine.input_mut(step)
    }

    pub(super) fn forward(&mut self, pass: &Pass, step: usize) {
        for depth in 0..self.layers.len() {
            let (below, [layer, ..]) = self.layers.split_at_mut(depth) else {
                return;
            };
            if let Some(below) = below.last() {
                let hidden = below.hidden(step + 1);
                copy_masked(
                    hidden,
                    pass.mask(depth - 1, hidden.len()),
                    layer.affine.input_mut(step),
                );
            }
            let columns = layer.columns(step > 0 || self.continues);
            let state = layer.state_columns();
            let slots = layer.cells.len();
            let gate_slots = layer.gates.len();
            let gates = &mut layer.gates[step % gate_slots];
            layer
                .affine
                .forward(pass.weights, step, columns, pass.width, gates);
            let [previous_cell, cell] = layer
                .cells
                .get_disjoint_mut([step % slots, (step + 1) % slots])
                .expect("a layer keeps at least two cells");
            let hidden = layer.affine.columns_mut(step + 1, state);
            gates::Forward {
                gates,
                previous_cell,
                cell,
                hidden,
            }
            .run(pass.weights.level);
        }
    }

    /// Writes the top layer's output at `step`.
    pub(super) fn output(&self, pass: &Pass, step: usize, target: &mut [f32]) {
        let top = self.layers.len() - 1;
        copy_masked(
            self.layers[top].hidden(step + 1),
            pass.mask(top, target.len()),
            target,
        );
    }

    pub(super) fn clear_slopes(&mut self) {
        for layer in &mut self.layers {
            layer.hidden_slope().fill(0.0);
            layer.cell_slope.fill(0.0);
        }
    }

    /// Takes over the slopes of the state that `later` started from.
    pub(super) fn take_slopes(&mut self, later: &mut Self) {
        for (layer, later) in self.layers.iter_mut().zip(&mut later.layers) {
            layer.hidden_slope().copy_from_slice(later.hidden_slope());
            layer.cell_slope.copy_from_slice(&later.cell_slope);
        }
    }

    /// Adds to the slope of the output of the step that is taken back next.
    pub(super) fn add_output_slope(&mut self, pass: &Pass, slope: &[f32]) {
        let top = self.layers.len() - 1;
        add_masked(
            slope,
            pass.mask(top, slope.len()),
            self.layers[top].hidden_slope(),
        );
    }

    /// The slope of the input of the step last taken back.
    pub(super) fn input_slope(&self) -> &[f32] {
        let affine = &self.layers[0].affine;
        &affine.input_slopes[..affine.matrix.inputs * LANES]
    }

    /// Takes back the steps before `steps`, on which no output rests, until the slopes have faded.
    pub(super) fn unwind(&mut self, pass: &Pass, steps: usize, gradient: &mut Gradient) {
        let faded = FADED * self.largest_slope(pass.weights.level);
        for step in (0..steps).rev() {
            let is_last = step == 0 || self.slopes().flatten().all(|slope| slope.abs() <= faded);
            self.backward(pass, step, is_last, gradient);
            if is_last {
                return;
            }
        }
    }

    /// Of each layer's hidden state and cell.
    fn slopes(&self) -> impl Iterator<Item = &[f32]> {
        self.layers.iter().flat_map(|layer| {
            let start = layer.affine.matrix.state_start() * LANES;
            [&layer.affine.input_slopes[start..], &layer.cell_slope]
        })
    }

    fn largest_slope(&self, level: Level) -> f32 {
        let each = self.slopes().map(|slopes| largest_size(level, slopes));
        each.fold(0.0, f32::max)
    }

    /// With `is_last`, no earlier step follows.
    pub(super) fn backward(
        &mut self,
        pass: &Pass,
        step: usize,
        is_last: bool,
        gradient: &mut Gradient,
    ) {
        let level = pass.weights.level;
        let has_state = step > 0 || self.continues;
        for depth in (0..self.layers.len()).rev() {
            let (below, [layer, ..]) = self.layers.split_at_mut(depth) else {
                return;
            };
            let columns = layer.columns(has_state);
            let matrix = layer.affine.matrix;
            let Slopes { deltas, of_inputs } = layer.affine.slopes();
            gates::Backward {
                gates: &layer.gates[step],
                previous_cell: &layer.cells[step],
                cell: &layer.cells[step + 1],
                hidden_slope: &of_inputs[matrix.state_start() * LANES..],
                cell_slope: &mut layer.cell_slope,
                deltas,
            }
            .run(level);
            let first = if depth > 0 || self.continues {
                0
            } else {
                matrix.state_start()
            };
            layer
                .affine
                .propagate(pass.weights, first..columns, pass.width);
            // A stateless first step uses fewer columns, so it is summed on its own.
            let last = is_last || (step == 1 && !self.continues);
            layer
                .affine
                .accumulate(level, step, columns, pass.width, last, gradient);
            if let Some(below) = below.last_mut() {
                let slope = &layer.affine.input_slopes[..matrix.inputs * LANES];
                add_masked(
                    slope,
                    pass.mask(depth - 1, slope.len()),
                    below.hidden_slope(),
                );
            }
        }
    }
}

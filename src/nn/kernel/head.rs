//! The linear and ReLU layers between a tile's last hidden state and its outputs.

use super::affine::Affine;
use super::gradient::Gradient;
use super::lanes::{Aligned, LANES, add_masked};
use super::recurrent::{Pass, Stack};
use crate::nn::architecture::Matrix;

pub(super) struct Head {
    layers: Vec<Affine>,
    /// The inputs that are a hidden state. Any others are a query.
    hidden: usize,
    emitted: Aligned,
}

impl Head {
    /// `calls` is how often one pass uses the head.
    pub(super) fn new(matrices: &[Matrix], hidden: usize, calls: usize, training: bool) -> Self {
        let slots = if training { calls } else { 1 };
        Self {
            layers: matrices
                .iter()
                .map(|matrix| Affine::new(*matrix, slots, training))
                .collect(),
            hidden,
            emitted: Aligned::rows(matrices.last().map_or(0, |matrix| matrix.rows)),
        }
    }

    pub(super) fn query_mut(&mut self, call: usize) -> &mut [f32] {
        &mut self.layers[0].input_mut(call)[self.hidden * LANES..]
    }

    /// Adds to `outputs` what the head makes of `stack`'s output at `step`.
    pub(super) fn forward(
        &mut self,
        pass: &Pass,
        call: usize,
        stack: &Stack,
        step: usize,
        outputs: &mut [f32],
    ) {
        stack.output(pass, step, self.layers[0].columns_mut(call, 0..self.hidden));
        let mut layers = &mut self.layers[..];
        while let [layer, rest @ ..] = layers {
            let columns = layer.matrix.columns();
            if let Some(next) = rest.first_mut() {
                let input = next.input_mut(call);
                layer.forward(pass.weights, call, columns, pass.width, input);
                input
                    .iter_mut()
                    .for_each(|value| *value = if *value < 0.0 { 0.0 } else { *value });
            } else {
                layer.forward(pass.weights, call, columns, pass.width, &mut self.emitted);
            }
            layers = rest;
        }
        add_masked(&self.emitted, None, outputs);
    }

    /// Takes the slopes of one call's outputs back, and returns those of its hidden state.
    pub(super) fn backward(
        &mut self,
        pass: &Pass,
        call: usize,
        slopes: &[f32],
        gradient: &mut Gradient,
    ) -> &[f32] {
        let mut slopes = slopes;
        for (depth, layer) in self.layers.iter_mut().enumerate().rev() {
            let inputs = if depth == 0 {
                self.hidden
            } else {
                layer.matrix.inputs
            };
            let columns = layer.matrix.columns();
            layer.set_deltas(slopes, pass.width);
            layer.propagate(pass.weights, 0..inputs, pass.width);
            layer.accumulate(
                pass.weights.level,
                call,
                columns,
                pass.width,
                call == 0,
                gradient,
            );
            if depth > 0 {
                layer.undo_relu(call);
            }
            slopes = &layer.input_slopes[..inputs * LANES];
        }
        &self.layers[0].input_slopes[..self.hidden * LANES]
    }
}

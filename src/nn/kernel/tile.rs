//! The whole network over one tile of examples.

use std::ops::Range;

use super::affine::Affine;
use super::gradient::Gradient;
use super::head::Head;
use super::lanes::{Aligned, LANES, VECTOR, add_masked, gather};
use super::recurrent::{Pass, Stack};
use super::weights::Weights;
use crate::nn::Architecture;
use crate::nn::architecture::Layout;
use crate::nn::batch::{Batch, Criterion};

pub(super) struct Tile {
    sizes: Architecture,
    encoder: Stack,
    decoder: Option<Stack>,
    head: Head,
    skip: Option<Affine>,
    masks: Aligned,
    /// `[output, lane]`: the outputs, and in the backward pass their slopes.
    outputs: Aligned,
}

/// Step `step`'s row of a decoder's outputs.
fn row(step: usize) -> Range<usize> {
    step * LANES..(step + 1) * LANES
}

impl Tile {
    pub(super) fn new(sizes: &Architecture, layout: &Layout, training: bool) -> Self {
        Self {
            sizes: sizes.clone(),
            encoder: Stack::new(&layout.encoder, sizes.steps, false, training),
            decoder: sizes
                .decoder
                .then(|| Stack::new(&layout.decoder, sizes.outputs, true, training)),
            head: Head::new(&layout.head, sizes.hidden, sizes.head_calls(), training),
            skip: layout.skip.map(|matrix| Affine::new(matrix, 1, training)),
            masks: Aligned::rows(sizes.layers * sizes.hidden),
            outputs: Aligned::rows(sizes.outputs),
        }
    }

    /// `inputs` and `masks` are laid out as in a [`Batch`], for at most [`LANES`] examples.
    pub(super) fn forward(&mut self, weights: &Weights, inputs: &[f32], masks: &[f32]) {
        let sizes = &self.sizes;
        let window = self.sizes.window_len();
        if !masks.is_empty() {
            gather(masks, sizes.layers * sizes.hidden, 0, &mut self.masks);
        }
        let masks = if masks.is_empty() {
            &[][..]
        } else {
            &self.masks
        };
        let pass = Pass {
            weights,
            width: (inputs.len() / window).next_multiple_of(VECTOR),
            masks,
        };
        self.outputs.fill(0.0);
        if let Some(skip) = &mut self.skip {
            gather(inputs, window, 0, skip.input_mut(0));
            skip.forward(weights, 0, window + 1, pass.width, &mut self.outputs);
        }
        self.encoder.start_from_zero();
        for step in 0..sizes.steps {
            let input = self.encoder.input_mut(step);
            let start = step * sizes.inputs;
            match &self.skip {
                Some(skip) => input.copy_from_slice(skip.columns(0, start..start + sizes.inputs)),
                None => gather(inputs, window, start, input),
            }
            self.encoder.forward(&pass, step);
        }
        let Some(decoder) = &mut self.decoder else {
            let calls = sizes.head_calls();
            for (call, outputs) in self
                .outputs
                .chunks_exact_mut(sizes.outputs / calls * LANES)
                .enumerate()
            {
                if let Some(queries) = sizes.queries {
                    let start = sizes.steps * sizes.inputs + call * queries.inputs;
                    gather(inputs, window, start, self.head.query_mut(call));
                }
                self.head
                    .forward(&pass, call, &self.encoder, sizes.steps - 1, outputs);
            }
            return;
        };
        decoder.start_from(&self.encoder, sizes.steps);
        decoder.input_mut(0).fill(0.0);
        for step in 0..sizes.outputs {
            decoder.forward(&pass, step);
            let output = &mut self.outputs[row(step)];
            self.head.forward(&pass, step, decoder, step, output);
            decoder.input_mut(step + 1).copy_from_slice(output);
        }
    }

    /// Writes the outputs as `[example, output]`.
    pub(super) fn read_outputs(&self, result: &mut [f32]) {
        for (lane, example) in result.chunks_exact_mut(self.sizes.outputs).enumerate() {
            for (value, row) in example.iter_mut().zip(self.outputs.as_chunks::<LANES>().0) {
                *value = row[lane];
            }
        }
    }

    /// Adds these examples' part of the batch's loss and gradient.
    pub(super) fn train(
        &mut self,
        weights: &Weights,
        batch: &Batch,
        examples: Range<usize>,
        criterion: &dyn Criterion,
        gradient: &mut Gradient,
    ) {
        let own = |values: &[f32]| {
            let each = values.len() / batch.len();
            examples.start * each..examples.end * each
        };
        self.forward(
            weights,
            &batch.inputs[own(&batch.inputs)],
            &batch.masks[own(&batch.masks)],
        );
        let share = (batch.len() as f32).recip();

        let mut slopes = vec![0.0; examples.len() * self.sizes.outputs];
        self.read_outputs(&mut slopes);
        for (slopes, example) in slopes
            .chunks_exact_mut(self.sizes.outputs)
            .zip(examples.clone())
        {
            let weight = batch.weights[example];
            gradient.loss += f64::from(criterion.judge(slopes, batch.targets_of(example)) * weight);
            slopes
                .iter_mut()
                .for_each(|slope| *slope = *slope * weight * share);
        }
        gather(&slopes, self.sizes.outputs, 0, &mut self.outputs);
        self.backward(
            weights,
            examples.len().next_multiple_of(VECTOR),
            !batch.masks.is_empty(),
            gradient,
        );
    }

    fn backward(&mut self, weights: &Weights, width: usize, masked: bool, gradient: &mut Gradient) {
        let pass = Pass {
            weights,
            width,
            masks: if masked { &self.masks } else { &[] },
        };
        if let Some(decoder) = &mut self.decoder {
            decoder.clear_slopes();
            for step in (0..self.sizes.outputs).rev() {
                let slope = self
                    .head
                    .backward(&pass, step, &self.outputs[row(step)], gradient);
                decoder.add_output_slope(&pass, slope);
                decoder.backward(&pass, step, step == 0, gradient);
                if step > 0 {
                    add_masked(
                        decoder.input_slope(),
                        None,
                        &mut self.outputs[row(step - 1)],
                    );
                }
            }
            self.encoder.take_slopes(decoder);
        } else {
            self.encoder.clear_slopes();
            let each = self.outputs.len() / self.sizes.head_calls();
            for (call, slopes) in self.outputs.chunks_exact(each).enumerate().rev() {
                let slope = self.head.backward(&pass, call, slopes, gradient);
                self.encoder.add_output_slope(&pass, slope);
            }
        }
        self.encoder.unwind(&pass, self.sizes.steps, gradient);
        if let Some(skip) = &mut self.skip {
            skip.set_deltas(&self.outputs, width);
            skip.accumulate(
                weights.level,
                0,
                skip.matrix.columns(),
                width,
                true,
                gradient,
            );
        }
    }
}

//! Training examples, and the steps that pretraining and fine-tuning both take.

use rand::Rng;
use rand::seq::index::sample;
use rayon::prelude::*;

use super::mixture::{MixtureLoss, TARGETS};
use super::network::{LEADS, sizes};
use super::reading::{Past, Reading};
use crate::nn::{Batch, Engine, FusedAdamW, Network, Schedule};

/// The share of the steps over which the learning rate rises from zero.
const WARM_UP: f64 = 0.03;

const ADAMW: FusedAdamW = FusedAdamW {
    weight_decay: 0.02,
    clip: 1.0,
};

/// One example's place in a batch. If it is left alone, it teaches nothing.
pub(super) struct Slot<'a> {
    inputs: &'a mut [f32],
    targets: &'a mut [f32],
}

impl Slot<'_> {
    /// `future` follows `past`, and is NaN in a gap. Some of its rows are drawn.
    pub(super) fn fill(self, past: Past, future: &[f64], rng: &mut impl Rng) {
        let Some(reading) = Reading::of(past, future.len()) else {
            return;
        };
        let drawn = sample(rng, future.len(), LEADS.min(future.len())).into_vec();
        let leads: Vec<usize> = drawn
            .into_iter()
            .cycle()
            .take(LEADS)
            .map(|row| row + 1)
            .collect();
        let frames = reading.write(&leads, self.inputs);
        let recent = &past.values[past.values.len().saturating_sub(past.cycles.rows_read())..];
        let is_never_negative = recent.iter().all(|&value| value >= 0.0);
        for ((frame, lead), targets) in frames
            .iter()
            .zip(leads)
            .zip(self.targets.chunks_exact_mut(TARGETS))
        {
            frame.write_targets(future[lead - 1], is_never_negative, targets);
        }
    }
}

/// `fill` is given each example's number and place.
pub(super) fn batch(examples: usize, fill: impl Fn(usize, Slot) + Sync) -> Batch {
    let each = sizes().window_len();
    let mut batch = Batch {
        inputs: vec![0.0; examples * each],
        targets: vec![f32::NAN; examples * LEADS * TARGETS],
        weights: vec![1.0; examples],
        masks: Vec::new(),
    };
    let slots = batch
        .inputs
        .par_chunks_mut(each)
        .zip(batch.targets.par_chunks_mut(LEADS * TARGETS));
    slots
        .enumerate()
        .for_each(|(example, (inputs, targets))| fill(example, Slot { inputs, targets }));
    batch
}

/// Takes a step on each step's batch, and tells `on_step` its loss.
pub(super) fn descend(
    start: &Network,
    steps: usize,
    rate: f64,
    batch_at: impl Fn(usize) -> Batch,
    mut on_step: impl FnMut(f32),
) -> Network {
    let mut engine = Engine::fused(start, &MixtureLoss, ADAMW);
    for step in 0..steps {
        let done = (step as f64 + 0.5) / steps as f64;
        let share = Schedule::Cosine.at(done) * (done / WARM_UP).min(1.0);
        on_step(engine.step(&batch_at(step), rate * share));
    }
    engine.network()
}

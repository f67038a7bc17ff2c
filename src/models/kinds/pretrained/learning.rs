//! Training examples, and the steps that pretraining and fine-tuning both take.

use rand::Rng;
use rand::seq::index::sample;

use super::mixture::{MixtureLoss, TARGETS};
use super::network::{LEADS, sizes};
use super::reading::{HISTORY_INPUTS, Past, QUERY_INPUTS, Reading};
use crate::nn::{Batch, Engine, FusedAdamW, Network, Schedule};
use crate::parallel;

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

/// What one origin teaches at every lead, for an origin that is drawn many times.
pub(super) struct Lesson {
    inputs: Vec<f32>,
    targets: Vec<f32>,
}

/// The leads of one example, among `rows` future rows.
pub(super) fn draw_leads(rows: usize, rng: &mut impl Rng) -> Vec<usize> {
    let drawn = sample(rng, rows, LEADS.min(rows)).into_vec();
    drawn
        .into_iter()
        .cycle()
        .take(LEADS)
        .map(|row| row + 1)
        .collect()
}

impl Lesson {
    pub(super) fn floats(rows: usize) -> usize {
        HISTORY_INPUTS + rows * (QUERY_INPUTS + TARGETS)
    }

    pub(super) fn of(past: Past, future: &[f64]) -> Self {
        let mut inputs = vec![0.0; HISTORY_INPUTS + future.len() * QUERY_INPUTS];
        let mut targets = vec![f32::NAN; future.len() * TARGETS];
        let slot = Slot {
            inputs: &mut inputs,
            targets: &mut targets,
        };
        slot.fill(past, future, &Vec::from_iter(1..=future.len()));
        Self { inputs, targets }
    }

    /// As [`Slot::fill`] would.
    pub(super) fn fill(&self, slot: Slot, leads: &[usize]) {
        let (history, queries) = self.inputs.split_at(HISTORY_INPUTS);
        let (slot_history, slot_queries) = slot.inputs.split_at_mut(HISTORY_INPUTS);
        slot_history.copy_from_slice(history);
        pick::<QUERY_INPUTS>(queries, leads, slot_queries);
        pick::<TARGETS>(&self.targets, leads, slot.targets);
    }
}

fn pick<const EACH: usize>(all: &[f32], leads: &[usize], picked: &mut [f32]) {
    let all = all.as_chunks::<EACH>().0;
    for (picked, lead) in picked.as_chunks_mut().0.iter_mut().zip(leads) {
        *picked = all[lead - 1];
    }
}

impl Slot<'_> {
    /// `future` follows `past`, and is NaN in a gap.
    pub(super) fn fill(self, past: Past, future: &[f64], leads: &[usize]) {
        let Some(reading) = Reading::of(past, future.len()) else {
            return;
        };
        let frames = reading.write(leads, self.inputs);
        let recent = &past.values[past.values.len().saturating_sub(past.cycles.rows_read())..];
        let is_never_negative = recent.iter().all(|&value| value >= 0.0);
        for ((frame, lead), targets) in frames
            .iter()
            .zip(leads)
            .zip(self.targets.as_chunks_mut::<TARGETS>().0)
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
        .chunks_mut(each)
        .zip(batch.targets.chunks_mut(LEADS * TARGETS));
    parallel::for_each(slots.enumerate(), |(example, (inputs, targets))| {
        fill(example, Slot { inputs, targets })
    });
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

//! Makes the shipped weights from a seed. No real data goes in, so no user's test rows can have.

mod calendars;
mod dice;
mod drift;
mod made_up;
mod seasons;

use anyhow::Result;
use rand::RngExt;

use self::calendars::Setting;
use self::dice::Dice;
use super::learning::{Slot, batch, descend, draw_leads};
use super::network::sizes;
use super::reading::Past;
use crate::nn::{Network, Tensors, tensors_to_bytes};
use crate::observer::Observer;

const BATCH: usize = 128;
const RATE: f64 = 3e-3;

/// How often the mean loss is said.
const REPORTS: usize = 20;

/// The bytes of a safetensors file.
pub(crate) fn pretrain(steps: usize, seed: u64, observer: &dyn Observer) -> Result<Vec<u8>> {
    let mut start = Network::new(sizes(), &mut Dice::new(seed, u64::MAX).rng);
    start.start_from(None);
    let batch_at = |step: usize| {
        batch(BATCH, |example, slot| {
            draw(&mut Dice::new(seed, (step * BATCH + example) as u64), slot)
        })
    };
    let progress = observer.begin("pretraining", steps);
    let mut losses = Vec::new();
    let network = descend(&start, steps, RATE, batch_at, |loss| {
        progress.advance(1, Some(loss));
        losses.push(f64::from(loss));
        let stretch = steps.div_ceil(REPORTS);
        if losses.len().is_multiple_of(stretch) {
            let mean = crate::statistics::mean(losses[losses.len() - stretch..].iter().copied());
            observer.note(&format!("step {}: loss {mean:.4}", losses.len()));
        }
    });
    let mut tensors = Tensors::new();
    network.export("", &mut tensors);
    tensors_to_bytes(&tensors, None)
}

fn draw(dice: &mut Dice, slot: Slot) {
    let setting = Setting::draw(dice);
    let values = made_up::series(dice, &setting);
    let (past, future) = values.split_at(setting.rows);
    let mut outcomes = past.to_vec();
    if dice.chance(0.05) {
        let rate = dice.log_uniform(0.01, 0.2);
        outcomes
            .iter_mut()
            .filter(|_| dice.chance(rate))
            .for_each(|outcome| *outcome = f64::NAN);
    }
    let past = Past {
        values: past,
        outcomes: &outcomes,
        cycles: setting.cycles,
        position: dice.rng.random_range(0..1 << 20),
    };
    slot.fill(past, future, &draw_leads(future.len(), &mut dice.rng));
}

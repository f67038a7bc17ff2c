//! Fine-tuning on the user's rows, kept only as far as held-out rows support it.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::cycles::Cycles;
use super::learning::{Slot, batch, descend};
use super::mixture::MixtureLoss;
use super::upright::Upright;
use crate::data::Panel;
use crate::forecast::Origin;
use crate::models::contract::Task;
use crate::nn::Network;
use crate::validation::spread_of_latest;

const BATCH: usize = 64;
const RATE: f64 = 1.5e-3;

/// A step for so many origins, within bounds. Fewer steps than the least are not worth taking.
const ORIGINS_A_STEP: usize = 8;
pub(super) const LEAST_STEPS: usize = 25;
const MOST_STEPS: usize = 250;

/// The held-out origins that judge it.
const JUDGED_ORIGINS: usize = 256;

/// The shares of the way from the pretrained weights to the tuned ones that are tried.
const SHARES: [f32; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// The share of the loss that going all the way must save, since the judged rows are few.
const TOLL: f32 = 0.005;

pub(super) struct Tuner<'a> {
    pub rows: &'a Panel,
    pub cycles: Cycles,
    pub task: &'a Task<'a>,
}

pub(super) fn steps_for(origins: usize) -> usize {
    (origins / ORIGINS_A_STEP).min(MOST_STEPS)
}

impl Tuner<'_> {
    pub(super) fn tune(&self, start: &Network, origins: &[Origin], steps: usize) -> Network {
        let progress = self.task.observer.begin(self.task.name, steps);
        let batch_at = |step: usize| {
            batch(BATCH, |example, slot| {
                let mut rng = Xoshiro256PlusPlus::seed_from_u64(
                    self.task.seed.rotate_left(32) ^ (step * BATCH + example) as u64,
                );
                // The later of two draws, since recent rows are most like those to come.
                let drawn = [origins.choose(&mut rng), origins.choose(&mut rng)]
                    .into_iter()
                    .flatten();
                let lateness =
                    |origin: &&Origin| (origin.row << 20) / self.rows.series[origin.series].len();
                if let Some(&origin) = drawn.max_by_key(lateness) {
                    self.fill(origin, slot, &mut rng);
                }
            })
        };
        descend(start, steps, RATE, batch_at, |loss| {
            progress.advance(1, Some(loss))
        })
    }

    /// How far toward `tuned` the loss at `held_out` is least.
    pub(super) fn supported_share(
        &self,
        start: &Network,
        tuned: &Network,
        held_out: &[Origin],
    ) -> f32 {
        let judged = spread_of_latest(held_out, usize::MAX, JUDGED_ORIGINS);
        let judged = batch(judged.len(), |example, slot| {
            self.fill(
                judged[example],
                slot,
                &mut Xoshiro256PlusPlus::seed_from_u64(example as u64),
            )
        });
        let losses = SHARES.map(|share| {
            start.toward(tuned, share).loss(&judged, &MixtureLoss) * (1.0 + TOLL * share)
        });
        let best = (0..SHARES.len())
            .filter(|&at| losses[at].is_finite())
            .min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        best.map_or(0.0, |at| SHARES[at])
    }

    fn fill(&self, origin: Origin, slot: Slot, rng: &mut impl Rng) {
        let upright = Upright::at(self.rows, origin, self.cycles);
        let outcomes = origin.outcomes(self.rows).iter().take(self.task.horizon);
        slot.fill(
            upright.past(),
            &Vec::from_iter(outcomes.map(|outcome| upright.sign * outcome)),
            rng,
        );
    }
}

//! Fine-tuning on the user's rows, kept only as far as held-out rows support it.

use std::sync::OnceLock;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::cycles::Cycles;
use super::learning::{Lesson, batch, descend, draw_leads};
use super::mixture::MixtureLoss;
use super::reading::Past;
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

/// Room for the lessons of the last origins, since reading a series costs more than a step on it.
pub(super) const KEPT_FLOATS: usize = 12 << 20;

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

/// How many origins keep their lessons: none, where most are drawn once at most.
fn kept_origins(origins: usize, steps: usize, horizon: usize) -> usize {
    if steps * BATCH < 2 * origins {
        return 0;
    }
    origins.min(KEPT_FLOATS / Lesson::floats(horizon))
}

impl Tuner<'_> {
    /// There must be some `origins`.
    pub(super) fn tune(&self, start: &Network, origins: &[Origin], steps: usize) -> Network {
        let progress = self.task.observer.begin(self.task.name, steps);
        let kept = kept_origins(origins.len(), steps, self.task.horizon);
        let lessons: Vec<OnceLock<Lesson>> = (0..kept).map(|_| OnceLock::new()).collect();
        let lateness = |&at: &usize| {
            let origin = origins[at];
            (origin.row << 20) / self.rows.series[origin.series].len()
        };
        let batch_at = |step: usize| {
            batch(BATCH, |example, slot| {
                let mut rng = Xoshiro256PlusPlus::seed_from_u64(
                    self.task.seed.rotate_left(32) ^ (step * BATCH + example) as u64,
                );
                // The later of two draws, since recent rows are most like those to come.
                let drawn = [(); 2].map(|()| rng.random_range(0..origins.len()));
                let at = std::cmp::max_by_key(drawn[0], drawn[1], lateness);
                let origin = origins[at];
                let leads = draw_leads(self.rows_ahead(origin), &mut rng);
                match at.checked_sub(origins.len() - kept) {
                    Some(place) => lessons[place]
                        .get_or_init(|| self.read(origin, Lesson::of))
                        .fill(slot, &leads),
                    None => self.read(origin, |past, future| slot.fill(past, future, &leads)),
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
            let origin = judged[example];
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(example as u64);
            let leads = draw_leads(self.rows_ahead(origin), &mut rng);
            self.read(origin, |past, future| slot.fill(past, future, &leads));
        });
        let losses = SHARES.map(|share| {
            start.toward(tuned, share).loss(&judged, &MixtureLoss) * (1.0 + TOLL * share)
        });
        let best = (0..SHARES.len())
            .filter(|&at| losses[at].is_finite())
            .min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        best.map_or(0.0, |at| SHARES[at])
    }

    fn rows_ahead(&self, origin: Origin) -> usize {
        origin.outcomes(self.rows).len().min(self.task.horizon)
    }

    /// Gives `reader` the series up to `origin`, and its outcomes after that.
    fn read<T>(&self, origin: Origin, reader: impl FnOnce(Past, &[f64]) -> T) -> T {
        let upright = Upright::at(self.rows, origin, self.cycles);
        let outcomes = &origin.outcomes(self.rows)[..self.rows_ahead(origin)];
        let future = Vec::from_iter(outcomes.iter().map(|outcome| upright.sign * outcome));
        reader(upright.past(), &future)
    }
}

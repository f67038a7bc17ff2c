//! The intervals of totals, from the errors that the same totals had at earlier origins. Adding the
//! parts' bounds would suppose that they all miss at once.

use std::collections::BTreeMap;

use super::pool::{Guess, Pool, Tail};
use super::prior::walk_size;
use crate::forecast::{Levels, Margins, Sum};

/// A total with more of its outcomes missing than this share teaches nothing.
const MOST_MISSING: f64 = 0.2;

/// Totals that overlap by half still share much, so they count as this share of their overlap.
const SHARED: f64 = 0.67;

/// One series at one origin.
pub(crate) struct Moment {
    /// On the calendar.
    pub position: i64,
    pub volatility: f64,
}

/// An earlier forecast, and how it came out.
pub(crate) struct Replayed {
    pub moment: Moment,
    /// The position of its last outcome.
    pub settled: i64,
    /// Outcome less forecast, by step; NaN in a gap.
    pub errors: Vec<f32>,
}

/// What one series adds to its sums.
#[derive(Default)]
pub(crate) struct Record {
    pub replayed: Vec<Replayed>,
    /// The origins that need bounds.
    pub asked: Vec<Moment>,
    pub is_never_negative: bool,
}

/// The records of a panel's series.
pub(crate) struct Replay {
    pub records: Vec<Record>,
    pub horizon: usize,
    /// Rows between replayed origins.
    pub stride: usize,
    /// How much larger the errors of unseen rows are.
    pub optimism: f64,
}

impl Replay {
    /// Each origin's rest on the errors that were settled by then.
    pub(crate) fn margins(&self, index: usize, sum: &Sum, tails: &Tails) -> Vec<Margins> {
        let records = sum.members.iter().map(|&member| &self.records[member]);
        let mut past = BTreeMap::<i64, Vec<&Replayed>>::new();
        for replayed in records.clone().flat_map(|record| &record.replayed) {
            past.entry(replayed.moment.position)
                .or_default()
                .push(replayed);
        }
        let mut asked = BTreeMap::<i64, Vec<&Moment>>::new();
        for moment in records.clone().flat_map(|record| &record.asked) {
            asked.entry(moment.position).or_default().push(moment);
        }
        let width = if sum.over_horizon { self.horizon } else { 1 };
        let mut pools = vec![Pool::new(&[]); self.horizon / width];
        let mut past = past.into_values().peekable();
        let mut at = |position: i64, moments: Vec<&Moment>| {
            while let Some(parts) =
                past.next_if(|parts| parts.iter().all(|part| part.settled <= position))
            {
                for (step, pool) in pools.iter_mut().enumerate() {
                    if let Some(score) = score(&parts, step * width..(step + 1) * width) {
                        pool.push(score);
                    }
                }
            }
            let members = moments.len();
            let unit = self.optimism * unit(moments.into_iter());
            let scores = pools
                .iter()
                .enumerate()
                .flat_map(|(step, pool)| self.quantiles(pool, step, width, tails));
            Margins {
                sum: index,
                position,
                members,
                is_never_negative: records.clone().all(|record| record.is_never_negative),
                offsets: scores.map(|score| unit * score).collect(),
            }
        };
        asked
            .into_iter()
            .map(|(position, moments)| at(position, moments))
            .collect()
    }

    /// Of the total of `width` steps, from `step` on.
    fn quantiles(&self, pool: &Pool, step: usize, width: usize, tails: &Tails) -> Vec<f64> {
        let overlap = (SHARED * (step + width) as f64 / self.stride as f64).max(1.0);
        let guess = Guess {
            size: (step..step + width).map(walk_size).sum(),
            // It is a random walk's, which is far too wide for most totals, so it soon gives way.
            weight: (1.0 + pool.len() as f64 / overlap).powi(-2),
        };
        let mut quantiles: Vec<f64> = tails
            .0
            .iter()
            .map(|tail| tail.holding_zero(pool.quantile(tail, guess, overlap)))
            .collect();
        quantiles.sort_by(f64::total_cmp);
        quantiles
    }
}

/// The bounds of some levels.
pub(crate) struct Tails(Vec<Tail>);

impl Tails {
    pub(crate) fn of(levels: &Levels) -> Self {
        Self(levels.probabilities().into_iter().map(Tail::new).collect())
    }
}

fn unit<'a>(moments: impl Iterator<Item = &'a Moment>) -> f64 {
    moments
        .map(|moment| moment.volatility.powi(2))
        .sum::<f64>()
        .sqrt()
}

fn score(parts: &[&Replayed], steps: std::ops::Range<usize>) -> Option<f32> {
    let errors = parts
        .iter()
        .flat_map(|part| &part.errors[steps.clone()])
        .filter(|error| !error.is_nan());
    let is_whole =
        errors.clone().count() as f64 >= (1.0 - MOST_MISSING) * (parts.len() * steps.len()) as f64;
    let score = errors.map(|&error| f64::from(error)).sum::<f64>()
        / unit(parts.iter().map(|part| &part.moment));
    Some(score as f32).filter(|score| is_whole && score.is_finite())
}

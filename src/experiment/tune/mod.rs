//! A seeded search over a model's settings, by successive halving on walk-forward folds.

mod best;
mod candidates;
mod search;

pub(crate) use candidates::Candidate;
pub(crate) use search::Tuning;

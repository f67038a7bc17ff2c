//! Pure functions from the forecast table to metrics, tests and verdicts.

mod bootstrap;
mod comparison;
mod diebold_mariano;
mod direction;
mod metrics;
mod residuals;
mod scores;
#[cfg(test)]
mod tests;
mod verdict;

pub(crate) use comparison::{Losses, Outcome, TestLoss, TestOptions};
pub(crate) use diebold_mariano::DieboldMariano;
pub(crate) use metrics::{Metrics, mase_scale};
pub(crate) use scores::{ModelScores, Pair, Scores};
pub(crate) use verdict::p_text;

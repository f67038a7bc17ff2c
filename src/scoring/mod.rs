//! Pure functions from the forecast table to metrics, tests and verdicts.

mod bootstrap;
mod comparison;
mod diebold_mariano;
mod direction;
mod gap_test;
mod judgement;
mod losses;
mod metrics;
mod notes;
mod residuals;
mod scores;
#[cfg(test)]
mod simulations;
#[cfg(test)]
mod tests;
mod totals;
mod verdict;

pub(crate) use comparison::{Outcome, TestOptions};
pub(crate) use diebold_mariano::DieboldMariano;
pub(crate) use judgement::find_baseline;
pub(crate) use losses::{Losses, TestLoss};
pub(crate) use metrics::{Metrics, mase_scale};
pub(crate) use scores::{ModelScores, Pair, Scores};
pub(crate) use totals::TotalScores;
pub(crate) use verdict::p_text;

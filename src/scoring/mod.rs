//! Pure functions from the forecast table to metrics, tests and verdicts.

mod bootstrap;
mod comparison;
mod diebold_mariano;
mod direction;
mod falling_off;
mod gap_test;
mod judgement;
mod losses;
mod metrics;
mod notes;
mod residuals;
mod scores;
#[cfg(test)]
mod simulations;
mod tails;
#[cfg(test)]
mod tests;
mod totals;
mod trading;
mod verdict;

pub(crate) use comparison::{Outcome, TestOptions};
pub(crate) use diebold_mariano::DieboldMariano;
pub(crate) use falling_off::AgainstTest;
pub(crate) use judgement::find_baseline;
pub(crate) use losses::{Losses, TestLoss};
pub(crate) use metrics::{Metrics, mase_scale};
pub(crate) use scores::{ModelScores, Pair, Scores};
pub(crate) use tails::TailTest;
pub(crate) use totals::TotalScores;
pub(crate) use trading::{Market, Performance, Trade, Trading};
pub(crate) use verdict::p_text;

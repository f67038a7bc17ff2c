//! What the classical kinds share. Each has a few parameters a series, and makes each forecast
//! afresh from the latest rows, so it needs no stored state and no fixed first row.

mod decomposition;
mod least_squares;
mod method;

pub(super) use decomposition::{Decomposition, Effect};
pub(super) use least_squares::{between, least_squares};
pub(super) use method::{Method, Sample, kind};

//! Global Fréchet regression and its model average (Kurisu and Otsu, 2025).

mod average;
mod regression;
mod simplex;
mod simulation;
mod space;

pub(crate) use average::{Average, Sample, WEIGHTINGS};
pub(crate) use regression::Divisor;
pub(crate) use simplex::simplex_weights;
pub(crate) use simulation::{Simulation, simulate};
pub(crate) use space::{Cholesky, Euclidean, FLOOR_SHARE, Space, Wasserstein, to_correlation};

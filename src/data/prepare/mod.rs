//! From a file's rows to those that models see: a row a period, with gaps filled and spikes tamed
//! from the past alone.

mod fill;
mod periods;
mod policy;
mod rows;
mod spikes;

pub(crate) use policy::Missing;
pub(super) use policy::{Layout, Situation};
pub(super) use rows::{Cleaning, Rows};

//! A series' character, judged from the rows given: whether it repeats, and whether it wanders.

mod correlation;
mod find;
mod phases;
#[cfg(test)]
mod tests;

pub(crate) use correlation::{SERIES_EXAMINED, wanders};
pub(crate) use find::{Seasons, USUAL_SEASONS};

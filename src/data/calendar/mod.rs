//! The periods that a panel's rows fall on.

mod infer;
mod opening;
mod pattern;
mod spacing;
#[cfg(test)]
mod tests;

pub(super) use pattern::MonthDay;
pub(crate) use pattern::{Calendar, Cycle};
pub(crate) use spacing::Spacing;

//! What known inputs and holidays do to the target. A regression finds their effects; a model then
//! sees the history without them, and its forecasts get those of the days to come.

mod evidence;
mod filter;
mod fitted;
mod guess;
mod inputs;
mod regression;
mod terms;
mod wrapper;

pub(super) use wrapper::{NAME, WithEffects, load};

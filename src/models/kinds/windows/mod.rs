//! Scaled windows of recent rows, which `linear` and `lstm` take as their inputs.

mod cutter;
mod inputs;
mod layout;
mod predict;
mod ridge;
mod scaling;
mod stored;

pub(super) use cutter::Cutter;
pub(super) use inputs::InputSpec;
pub(super) use layout::Windows;
pub(crate) use layout::default_window;
pub(super) use predict::forecast_with;
pub(super) use ridge::Ridge;
pub(super) use scaling::Scaling;
pub(super) use stored::StoredWindows;

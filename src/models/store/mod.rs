//! A model as one safetensors file. `docs/models.md` describes the format.

mod calibration;
mod file;
mod format;
mod migration;

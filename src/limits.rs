//! Input past these limits is refused at once. `docs/config.md` lists them for users.

use anyhow::{Result, ensure};

pub(crate) const FILE_BYTES: u64 = 1 << 30;
pub(crate) const CONFIG_BYTES: u64 = 1 << 20;
pub(crate) const COLUMNS: usize = 10_000;
pub(crate) const WINDOW: usize = 10_000;
pub(crate) const HORIZON: usize = 2_000;
pub(crate) const LEVELS: usize = 99;
pub(crate) const HIDDEN: usize = 4_096;
pub(crate) const LAYERS: usize = 16;
pub(crate) const ENSEMBLE: usize = 100;
pub(crate) const EPOCHS: usize = 10_000_000;
pub(crate) const PARAMETERS: usize = 100_000_000;
/// Window × inputs of a ridge regression, whose cost grows with the cube of it.
pub(crate) const LINEAR_INPUTS: usize = 2_048;
pub(crate) const MODELS: usize = 200;
pub(crate) const FOLDS: usize = 10_000;
pub(crate) const TRIALS: usize = 10_000;
pub(crate) const THREADS: usize = 1_024;
pub(crate) const FORECAST_ROWS: usize = 50_000_000;
pub(crate) const REPLICATIONS: usize = 1_000_000;
pub(crate) const CANDIDATES: usize = 500;

/// Asks the allocator for `floats` up front, so that a job too large for the machine, or for a
/// memory cap, is refused with a reason instead of being killed halfway.
pub(crate) fn ensure_memory(floats: usize, remedy: &str) -> Result<()> {
    let mut probe = Vec::<f32>::new();
    let fits = probe.try_reserve_exact(floats).is_ok();
    std::hint::black_box(&probe);
    let gigabytes = floats as f64 * 4e-9;
    ensure!(
        fits,
        "this needs about {gigabytes:.1} GB of memory, more than is available\nhelp: {remedy}"
    );
    Ok(())
}

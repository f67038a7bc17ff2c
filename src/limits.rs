//! Input past these limits is refused at once. `docs/config.md` lists them for users.

use std::io::Read;

use anyhow::{Result, ensure};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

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
/// safetensors refuses a longer header.
pub(crate) const METADATA_BYTES: usize = 100_000_000;
/// Window × inputs of a ridge regression, whose cost grows with the cube of it.
pub(crate) const LINEAR_INPUTS: usize = 2_048;
pub(crate) const MODELS: usize = 200;
pub(crate) const FOLDS: usize = 10_000;
pub(crate) const TRIALS: usize = 10_000;
pub(crate) const THREADS: usize = 1_024;
pub(crate) const FORECAST_ROWS: usize = 50_000_000;
const PERIODS: usize = 100_000_000;
pub(crate) const REPLICATIONS: usize = 1_000_000;
pub(crate) const CANDIDATES: usize = 500;

/// Refuses to make more periods, with the absent ones, than a file could hold.
pub(crate) fn ensure_periods(periods: usize, columns: usize, remedy: &str) -> Result<()> {
    ensure!(
        periods <= PERIODS,
        "there would be {periods} periods, past the limit of {PERIODS}\nhelp: {remedy}"
    );
    // A period's time, and its values as they were read, as they are filled, and while they are copied.
    ensure_memory(periods * (16 + 6 * columns), remedy)
}

/// Columns of the regression on known inputs, whose cost grows with the square of it.
const EFFECTS: usize = 2_000;

pub(crate) fn ensure_effects(columns: usize) -> Result<()> {
    ensure!(
        columns <= EFFECTS,
        "its known inputs have {columns} possible effects, past the limit of {EFFECTS}\n\
         help: name fewer columns in `data.known`"
    );
    Ok(())
}

/// Less than this is not worth the look at the machine.
const TRIFLING_BYTES: usize = 32 << 20;

/// Refuses a job that is too large for the machine, or for a cap on memory, with a reason, so that
/// it is not killed halfway.
pub(crate) fn ensure_memory(floats: usize, remedy: &str) -> Result<()> {
    let bytes = floats.saturating_mul(size_of::<f32>());
    // An allocator promises memory that is not there, but it does know of a cap on address space.
    let can_reserve = || {
        std::hint::black_box(&mut Vec::<u8>::new())
            .try_reserve_exact(bytes)
            .is_ok()
    };
    ensure!(
        bytes < TRIFLING_BYTES || (bytes as u64 <= available_bytes() && can_reserve()),
        "this needs about {:.1} GB of memory, more than is available\nhelp: {remedy}",
        bytes as f64 / 1e9
    );
    Ok(())
}

/// What the machine has free, and the control group has left; unlimited where that is unknown.
fn available_bytes() -> u64 {
    let Ok(mut system) = System::new() else {
        return u64::MAX;
    };
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok();
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(own.as_slice()),
        false,
        ProcessRefreshKind::nothing(),
    );
    let group = own
        .and_then(|own| system.process(own)?.cgroup_limits())
        .or_else(|| system.cgroup_limits());
    // A group's "free" memory leaves out its file cache, which would be given up.
    let in_group = group.map_or(u64::MAX, |group| {
        group.total_memory.saturating_sub(group.rss)
    });
    match system.available_memory() {
        0 => in_group,
        free => free.min(in_group),
    }
}

pub(crate) fn too_large(most_bytes: u64) -> String {
    format!("it is larger than the limit of {} MiB", most_bytes >> 20)
}

/// `None` if it has more than `most` bytes. `expected` is its length, or 0 if only reading shows that.
pub(crate) fn read_at_most(reader: impl Read, expected: u64, most: u64) -> Result<Option<Vec<u8>>> {
    if expected > most {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    bytes.try_reserve(expected as usize)?;
    reader.take(most + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= most).then_some(bytes))
}

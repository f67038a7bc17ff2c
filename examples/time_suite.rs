//! Prints the seconds that a config's models take to be fitted and scored, once its data is loaded.
//! `benches/chronos_2.py` runs it.

use std::time::Instant;

use anyhow::Context;
use lstm_forecast::Experiment;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    let experiment = Experiment::from_file(std::env::args().nth(1).context("name a config")?)?;
    let started = Instant::now();
    experiment.train()?.evaluate()?;
    println!("{}", started.elapsed().as_secs_f64());
    Ok(())
}

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::console::Console;
use crate::models::pretrain;

/// Make the weights of the pretrained network from made-up series
#[derive(Args)]
pub(super) struct Pretrain {
    /// The safetensors file to write
    file: PathBuf,
    #[arg(long, value_name = "N", default_value_t = 60_000, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Pretrain {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let bytes = pretrain(self.steps as usize, self.seed, console)?;
        std::fs::write(&self.file, bytes)
            .with_context(|| format!("cannot write {}", self.file.display()))
    }
}

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::console::Console;
use super::options::ReadArgs;
use crate::experiment::init::config_for;

/// Print a commented, ready-to-run config for a data file
#[derive(Args)]
#[command(after_help = "Example:\n  lstm-forecast init prices.csv --target close > my.toml")]
pub(super) struct Init {
    /// A CSV, Parquet or xlsx file
    file: PathBuf,
    /// The column to forecast [default: the close, or else the last column]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    #[command(flatten)]
    read: ReadArgs,
}

impl Init {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let text = config_for(
            &self.file,
            self.target.as_deref(),
            &self.read.options(),
            console,
        )?;
        console.result(
            &json!({ "config": text.parse::<toml::Table>()?, "toml": text }),
            || text.clone(),
        )
    }
}

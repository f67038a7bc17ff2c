use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::console::Console;
use super::options::{AheadArgs, FileArgs};
use crate::experiment::init::config_for;

/// Print a commented, ready-to-run config for a data file
#[derive(Args)]
#[command(after_help = "Example:\n  lstm-forecast init prices.csv --target close > my.toml")]
pub(super) struct Init {
    #[command(flatten)]
    ahead: AheadArgs,
    #[command(flatten)]
    file: FileArgs,
}

impl Init {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let horizon = self.ahead.horizon.map_or(1, usize::from);
        let text = config_for(
            &self.file.spec(),
            horizon,
            &self.ahead.levels,
            &self.ahead.totals,
            console,
        )?;
        console.result(
            &json!({ "config": text.parse::<toml::Table>()?, "toml": text }),
            || text.clone(),
        )
    }
}

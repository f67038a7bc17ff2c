use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::console::Console;
use super::experiment::{ExperimentArgs, Opened, Purpose};
use super::options::DataArgs;
use super::outlook::{self, Printed};
use super::whole_job;
use crate::observer::Observer;

const EXAMPLES: &str = "\
Examples:
  lstm-forecast forecast sales.csv --horizon 12
  lstm-forecast forecast orders.csv --every 1w --aggregate sum
  lstm-forecast train --final --config my.toml && lstm-forecast forecast --config my.toml";

/// Forecast past the end of the data, with intervals: from a file alone, or from saved models
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Forecast {
    /// A data file to judge the best model on, fit and forecast, with no config
    #[arg(conflicts_with_all = ["config", "data"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten, next_help_heading = "For a data file")]
    reading: DataArgs,
}

impl Forecast {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        if let Some(file) = &self.file {
            return whole_job::run(
                self.experiment.open_file(file, self.reading, console)?,
                console,
            );
        }
        ensure!(
            self.reading == DataArgs::default(),
            "options on reading a file need that file\nhelp: name it, as in `forecast sales.csv`, or set the config's `data` keys"
        );
        let Opened {
            experiment,
            out,
            plain_out,
        } = self.experiment.open(Purpose::UseModels, console)?;
        // A file of recent rows has no models of its own, and takes those of the config's file.
        let borrowed =
            plain_out.filter(|plain| !experiment.has_models(&out) && experiment.has_models(plain));
        if let Some(plain) = &borrowed {
            console.note(&format!("Using the models in {}", plain.path().display()));
        }
        let mut models = experiment.latest_models(borrowed.as_ref().unwrap_or(&out))?;
        out.prepare(outlook::FILE_NAMES)?;
        let outlook = experiment.forecast(&mut models);
        console.fail_all(&models.failures);
        let outlook = &outlook?;
        let printed = Printed {
            outlook,
            forecasts: &outlook.table,
            test: None,
        };
        console.result(&printed, || outlook::text(outlook))?;
        console.save(&out, &outlook::files(outlook)?, &outlook::FILE_NAMES)
    }
}

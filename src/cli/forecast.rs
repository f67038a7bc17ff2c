use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::console::Console;
use super::experiment::{ExperimentArgs, Opened, Purpose};
use super::options::DataArgs;
use super::whole_job;
use crate::observer::Observer;
use crate::report::{Outlook, outlook_text};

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
        self.reading.ensure_none()?;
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
        let saved = borrowed.as_ref().unwrap_or(&out);
        let mut models = experiment.latest_models(saved)?;
        out.prepare(Outlook::FILES)?;
        let outlook = experiment.forecast(&mut models, experiment.test_of_saved(saved));
        console.fail_all(&models.failures);
        let outlook = outlook?;
        experiment.log(&outlook, &out)?;
        console.result(&outlook, || outlook_text(&outlook))?;
        console.save(&out, &outlook.files(false, out.path())?, &Outlook::FILES)
    }
}

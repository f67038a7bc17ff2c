use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::console::Console;
use super::experiment::{ExperimentArgs, Opened, Purpose};
use super::options::{DataArgs, TestArgs};
use crate::experiment::Tracked;
use crate::report::{Evaluation, tracking_text, wrap};

/// Score the forecasts that were issued against the rows that have arrived since
#[derive(Args)]
#[command(
    after_help = "Examples:\n  lstm-forecast track sales.csv\n  lstm-forecast track --config \
                  my.toml"
)]
pub(super) struct Track {
    /// The data file that `forecast` was given, with its newer rows
    #[arg(conflicts_with_all = ["config", "data"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    test: TestArgs,
    #[command(flatten, next_help_heading = "For a data file")]
    reading: DataArgs,
}

impl Track {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let Opened {
            experiment, out, ..
        } = match &self.file {
            Some(file) => self.experiment.reopen_file(file, self.reading, console)?,
            None => {
                self.reading.ensure_none()?;
                self.experiment.open(Purpose::UseModels, console)?
            }
        };
        match experiment.track(&out, &self.test.options())? {
            Tracked::Waiting(why) => {
                console.result(&json!({ "models": {}, "notes": [&why] }), || wrap(&why))
            }
            Tracked::Scored(evaluation) => {
                console.result(&evaluation, || tracking_text(&evaluation.scores))?;
                console.save(
                    &out.join("track"),
                    &evaluation.files()?,
                    &Evaluation::OPTIONAL_FILES,
                )
            }
        }
    }
}

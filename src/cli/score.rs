use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::console::Console;
use super::evaluate::publish;
use super::folders::{out_folder, stem};
use super::options::{PeriodArgs, ReadArgs, TestArgs, named};
use crate::data::{DataSpec, Mark, ReadOptions, Source};
use crate::experiment::score::score;

/// Score forecasts that any tool made
#[derive(Args)]
#[command(
    after_help = "Example:\n  lstm-forecast score cross_validation.csv --history sales.csv \
                  --baseline AutoETS"
)]
pub(super) struct Score {
    /// A table with a date, the actuals (`actual` or `y`) and a column a model
    file: PathBuf,
    /// The data that the forecasts were made from, for earlier actuals and the MASE scale
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The history's column that was forecast
    #[arg(long, value_name = "COLUMN", requires = "history")]
    target: Option<String>,
    /// The season of the MASE scale, in rows [default: that of a seasonal-naive column, or else 1]
    #[arg(long, value_name = "ROWS", requires = "history")]
    season: Option<std::num::NonZeroUsize>,
    /// How the history's dates are written, if that is ambiguous
    #[arg(long, value_name = "FORMAT", requires = "history")]
    history_date_format: Option<String>,
    /// The history's decimal mark, if that is ambiguous
    #[arg(long, value_name = "MARK", requires = "history", value_parser = named(&Mark::NAMED))]
    history_decimal: Option<Mark>,
    /// Where results go [default: outputs/score-<the file's name>]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    test: TestArgs,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    periods: PeriodArgs,
}

impl Score {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let files: Vec<PathBuf> = self.history.iter().chain([&self.file]).cloned().collect();
        let out = out_folder(
            self.out.as_ref(),
            &format!("score-{}", stem(&self.file)),
            &files,
        )?;
        let read = self.read.options();
        let history = self.history.map(|path| {
            let own = ReadOptions {
                date_format: self.history_date_format,
                decimal: self.history_decimal,
                timezone: read.timezone,
                ..ReadOptions::default()
            };
            DataSpec {
                targets: Vec::from_iter(self.target),
                seasons: Vec::from_iter(self.season.map(usize::from)),
                ..self.periods.apply(DataSpec::new(Source::File(path), own))
            }
        });
        let evaluation = score(
            &Source::File(self.file),
            &read,
            history.as_ref(),
            &self.test.options(),
            console,
        )?;
        publish(&evaluation, Vec::new(), &out, console)
    }
}

//! The options of the verdict, and of reading a file.

use clap::{Args, ValueEnum};

use crate::config::parse_mark;
use crate::data::{Mark, ReadOptions};
use crate::scoring::{TestLoss, TestOptions};

#[derive(Args)]
#[command(next_help_heading = "Verdict")]
pub(super) struct TestArgs {
    /// The loss that the verdict's test compares
    #[arg(long, value_enum, default_value = "squared")]
    loss: LossArg,
    /// Tests only whether a model is better, not whether it differs
    #[arg(long)]
    one_sided: bool,
    /// Also judges the models against this one (repeatable)
    #[arg(long, value_name = "MODEL")]
    baseline: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LossArg {
    Squared,
    Absolute,
    /// Of the point and the bounds
    Pinball,
}

impl TestArgs {
    pub(super) fn options(&self) -> TestOptions {
        let loss = match self.loss {
            LossArg::Squared => TestLoss::Squared,
            LossArg::Absolute => TestLoss::Absolute,
            LossArg::Pinball => TestLoss::Pinball,
        };
        TestOptions {
            loss,
            one_sided: self.one_sided,
            baselines: self.baseline.clone(),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "For a file that is ambiguous")]
pub(super) struct ReadArgs {
    /// The date column
    #[arg(long, value_name = "COLUMN")]
    date: Option<String>,
    /// The column that tells several series apart
    #[arg(long, value_name = "COLUMN")]
    series: Option<String>,
    /// How the dates are written, as in %d/%m/%Y
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
    /// The decimal mark: . or ,
    #[arg(long, value_name = "MARK", value_parser = parse_mark)]
    decimal: Option<Mark>,
    /// Lines to skip above the header
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_rows: usize,
}

impl ReadArgs {
    pub(super) fn options(self) -> ReadOptions {
        let Self {
            date,
            series,
            date_format,
            decimal,
            skip_rows,
        } = self;
        ReadOptions {
            date,
            series,
            date_format,
            decimal,
            skip_rows,
        }
    }
}

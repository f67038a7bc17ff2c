//! The options of the verdict, and of reading a file.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use chrono_tz::Tz;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::config::parse_zone;
use crate::data::{
    Aggregate, DataSpec, Gathering, HolidaySource, Mark, Missing, ReadOptions, Source, Spacing,
};
use crate::limits;
use crate::scoring::{TestLoss, TestOptions};

#[derive(Args)]
#[command(next_help_heading = "Verdict")]
pub(super) struct TestArgs {
    /// The loss that the verdict's test compares; pinball is that of the point and the bounds
    #[arg(long, value_parser = named(&TestLoss::NAMED), default_value = "squared")]
    loss: TestLoss,
    /// Tests only whether a model is better, not whether it differs
    #[arg(long)]
    one_sided: bool,
    /// Also judges the models against this one (repeatable)
    #[arg(long, value_name = "MODEL")]
    baseline: Vec<String>,
}

impl TestArgs {
    pub(super) fn options(&self) -> TestOptions {
        TestOptions {
            loss: self.loss,
            one_sided: self.one_sided,
            baselines: self.baseline.clone(),
        }
    }
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "For a file that is ambiguous")]
pub(super) struct ReadArgs {
    /// The date column
    #[arg(long, value_name = "COLUMN")]
    date: Option<String>,
    /// The columns that tell several series apart; "" for none
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    series: Option<Vec<String>>,
    /// A workbook's sheet [default: the visible one with the most rows]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The clock that seasons and output use, as in Asia/Tokyo
    #[arg(long, value_name = "NAME", value_parser = parse_zone)]
    timezone: Option<Tz>,
    /// How the dates are written, as in %d/%m/%Y
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
    /// The decimal mark: . or ,
    #[arg(long, value_name = "MARK", value_parser = named(&Mark::NAMED))]
    decimal: Option<Mark>,
    /// Lines to skip above the header
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_rows: usize,
}

impl ReadArgs {
    pub(super) fn options(self) -> ReadOptions {
        ReadOptions {
            series: self
                .series
                .map(|names| names.into_iter().filter(|name| !name.is_empty()).collect()),
            sheet: self.sheet,
            date: self.date,
            date_format: self.date_format,
            decimal: self.decimal,
            skip_rows: self.skip_rows,
            timezone: self.timezone,
            ..ReadOptions::default()
        }
    }
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "For rows that are not one a period")]
pub(super) struct PeriodArgs {
    /// Gathers rows into periods: 15m, 1h, 1d, 1w, 1mo, 1q or 1y
    #[arg(long, value_name = "PERIOD")]
    every: Option<Spacing>,
    /// How a period's rows are gathered; under sum and count an empty period is 0
    #[arg(long, value_name = "HOW", value_parser = named(&Aggregate::NAMED))]
    aggregate: Option<Aggregate>,
    /// What an absent period is: unknown, zero, or no step at all
    #[arg(long, value_name = "WHAT", value_parser = named(&Missing::NAMED))]
    missing: Option<Missing>,
}

pub(super) fn named<T: Copy + Send + Sync>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(choices.iter().map(|(name, _)| *name));
    names.try_map(|given| {
        choices
            .iter()
            .find(|(name, _)| *name == given)
            .map(|(_, value)| *value)
            .ok_or("no such choice")
    })
}

impl PeriodArgs {
    pub(super) fn apply(&self, spec: DataSpec) -> DataSpec {
        DataSpec {
            gathering: Gathering::new(
                self.every,
                self.aggregate,
                self.missing == Some(Missing::Zero),
            ),
            missing: self.missing,
            ..spec
        }
    }
}

/// A file, and all that may be said about reading it.
#[derive(Args)]
pub(super) struct FileArgs {
    /// A CSV, Parquet or xlsx file, perhaps zipped; a folder of Parquet parts; or a glob
    file: PathBuf,
    #[command(flatten)]
    data: DataArgs,
}

#[derive(Args, Clone, Default, PartialEq)]
pub(super) struct DataArgs {
    /// The column to forecast; several make a panel [default: found by name, or else the first measure]
    #[arg(long, value_name = "COLUMNS")]
    target: Option<String>,
    /// Columns whose future is known, such as planned prices: the last rows have them, and no target
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    known: Vec<String>,
    /// A country's public holidays, as in US or JP; a file of dates and names; or both
    #[arg(long, value_name = "CODE,FILE", value_delimiter = ',')]
    holidays: Vec<String>,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    periods: PeriodArgs,
}

impl FileArgs {
    pub(super) fn spec(self) -> DataSpec {
        self.data.spec(self.file)
    }
}

impl DataArgs {
    /// For a command that was given no file.
    pub(super) fn ensure_none(&self) -> Result<()> {
        ensure!(
            *self == Self::default(),
            "options on reading a file need that file\n\
             help: name it, as in `forecast sales.csv`, or set the config's `data` keys"
        );
        Ok(())
    }

    pub(super) fn spec(self, file: PathBuf) -> DataSpec {
        let read = ReadOptions {
            known: self.known,
            ..self.read.options()
        };
        let spec = DataSpec::new(Source::File(file), read);
        DataSpec {
            holidays: self
                .holidays
                .iter()
                .map(|text| HolidaySource::new(text, text.into()))
                .collect(),
            targets: Vec::from_iter(self.target),
            ..self.periods.apply(spec)
        }
    }
}

/// What is forecast.
#[derive(Args)]
pub(super) struct AheadArgs {
    /// Steps ahead; for a config, in place of `split.horizon`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=limits::HORIZON as i64))]
    pub horizon: Option<u16>,
    /// The intervals to give, in percent [default: 80,95]
    #[arg(long, value_name = "L1,L2,...", value_delimiter = ',')]
    pub levels: Vec<f64>,
    /// Sums to give, with intervals of their own: over the `horizon`, over `all` series, or by a column
    #[arg(long, value_name = "BY,...", value_delimiter = ',')]
    pub totals: Vec<String>,
}

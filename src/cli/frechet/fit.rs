use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::wording::RIVALS_NOTE;
use crate::cli::console::Console;
use crate::cli::folders::{out_folder, stem};
use crate::cli::options::ReadArgs;
use crate::data::Source;
use crate::experiment::frechet::fit::{Fitted, Request, SpaceKind, fit};
use crate::frechet::Divisor;
use crate::observer::Observer;
use crate::report::{self, File, TextTable, decimals_for, fixed, plain_csv};
use crate::words::list;

/// Fit a model average to a table, and predict at another
#[derive(Args)]
#[command(
    after_help = "Example:\n  lstm-forecast frechet fit train.csv --predictors x1,x2,x3 \
                  --response y_ --space cholesky --predict test.csv"
)]
pub(in crate::cli) struct Fit {
    /// A table with a row an observation
    train: PathBuf,
    /// The predictors' columns; model m takes the first m
    #[arg(long, value_name = "X1,X2,...", value_delimiter = ',', required = true)]
    predictors: Vec<String>,
    /// A candidate's predictors, in place of the nested models (repeatable, or separated by ;)
    #[arg(
        long,
        alias = "candidates",
        value_name = "X1,X3",
        value_delimiter = ';'
    )]
    candidate: Vec<String>,
    /// What the response's columns start with: y_i_j for matrices, or quantiles in order
    #[arg(long, value_name = "PREFIX")]
    response: String,
    /// The metric space of the response
    #[arg(long, value_enum, default_value = "euclidean")]
    space: SpaceArg,
    /// Rescales the predicted matrices to correlations
    #[arg(long)]
    correlation: bool,
    /// The divisor of the predictors' covariance; n-1 matches R's frechet package
    #[arg(long, value_parser = ["n", "n-1"], default_value = "n")]
    divisor: String,
    /// A table to predict at [default: the training rows]
    #[arg(long, value_name = "TEST")]
    predict: Option<PathBuf>,
    /// Where results go [default: outputs/frechet-<the file's name>]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum SpaceArg {
    Euclidean,
    Cholesky,
    #[value(alias = "log_cholesky")]
    LogCholesky,
    Wasserstein,
}

impl Fit {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let inputs: Vec<PathBuf> = self.predict.iter().chain([&self.train]).cloned().collect();
        let out = out_folder(
            self.out.as_ref(),
            &format!("frechet-{}", stem(&self.train)),
            &inputs,
        )?;
        let fitted = fit(&Request {
            training: Source::File(self.train),
            test: self.predict.map(Source::File),
            read: self.read.options(),
            predictors: self.predictors,
            candidates: self
                .candidate
                .iter()
                .map(|names| names.split(',').map(str::to_owned).collect())
                .collect(),
            response: self.response,
            space: match self.space {
                SpaceArg::Euclidean => SpaceKind::Euclidean,
                SpaceArg::Cholesky => SpaceKind::Cholesky,
                SpaceArg::LogCholesky => SpaceKind::LogCholesky,
                SpaceArg::Wasserstein => SpaceKind::Wasserstein,
            },
            divisor: if self.divisor == "n" {
                Divisor::N
            } else {
                Divisor::NMinusOne
            },
            correlation: self.correlation,
        })?;
        fitted
            .warnings
            .iter()
            .for_each(|warning| console.warn(warning));
        console.result(&fitted, || text(&fitted))?;

        let cells = |numbers: &[usize], values: &[f64]| {
            numbers
                .iter()
                .map(usize::to_string)
                .chain(values.iter().map(f64::to_string))
                .collect()
        };
        let header = |first: &[&str]| {
            first
                .iter()
                .map(|&name| name.to_owned())
                .chain(fitted.labels.clone())
                .collect::<Vec<_>>()
        };
        let average = (1..)
            .zip(&fitted.predictions)
            .map(|(row, values)| cells(&[row], values));
        let each = (1..).zip(&fitted.by_candidate).flat_map(|(model, rows)| {
            (1..)
                .zip(rows)
                .map(move |(row, values)| cells(&[model, row], values))
        });
        let files = [
            File::new("predictions.csv", plain_csv(&header(&["row"]), average)?),
            File::new(
                "candidates.csv",
                plain_csv(&header(&["model", "row"]), each)?,
            ),
            File::new("fit.json", report::json(&fitted)?.into_bytes()),
        ];
        console.save(&out, &files, &[])
    }
}

fn text(fitted: &Fitted) -> String {
    let decimals = decimals_for(fitted.chosen.cv, 5);
    let candidates =
        fitted
            .candidates
            .iter()
            .zip(&fitted.chosen.weights)
            .map(|(candidate, &weight)| {
                vec![
                    list(&candidate.predictors, 8),
                    fixed(weight, 4),
                    fixed(candidate.cv, decimals),
                    fixed(candidate.fpe, decimals),
                ]
            });
    let weightings = [(&"cv", &fitted.chosen)].into_iter().chain(&fitted.rivals);
    let weightings = weightings.map(|(name, own)| {
        vec![
            (*name).to_owned(),
            fixed(own.cv, decimals),
            fixed(own.fpe, decimals),
        ]
    });
    format!(
        "{}: {} rows\n\n{}\n{}CV is the mean squared leave-one-out distance, and FPE that on the \
         --predict rows.\n{RIVALS_NOTE}",
        fitted.data,
        fitted.rows,
        TextTable::new(["candidate", "weight", "CV", "FPE"], candidates),
        TextTable::new(["weighting", "CV", "FPE"], weightings)
    )
}

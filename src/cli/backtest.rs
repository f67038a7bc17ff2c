use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::console::Console;
use super::evaluate::publish;
use super::experiment::{ExperimentArgs, Opened, Purpose};
use super::options::TestArgs;
use crate::experiment::{Backtested, Jobs, Shard};
use crate::report::Evaluation;

/// Refit and score the models on several test periods in turn
#[derive(Args)]
#[command(
    after_help = "Example:\n  lstm-forecast backtest --config my.toml --set backtest.folds=10"
)]
pub(super) struct Backtest {
    /// Does only share K of N of the jobs; the same command without it gathers them
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    test: TestArgs,
}

impl Backtest {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let Opened {
            experiment, out, ..
        } = self.experiment.open(Purpose::Fit, console)?;
        let out = out.join("backtest");
        out.prepare(Evaluation::file_names())?;
        let Backtested {
            evaluation,
            failures,
        } = experiment.backtest(
            &Jobs {
                store: Some(out.join("jobs")),
                shard: self.shard,
            },
            &self.test.options(),
        )?;
        console.fail_all(&failures);
        evaluation.map_or_else(
            || shard_done(self.shard, console),
            |evaluation| publish(&evaluation, Vec::new(), &out, console),
        )
    }
}

pub(super) fn shard_done(shard: Option<Shard>, console: &Console) -> Result<()> {
    let Some(Shard { number, count }) = shard else {
        return Ok(());
    };
    console.result(&json!({ "shard": number, "shards": count }), || {
        format!(
            "Shard {number} of {count} is done. Run the same command without --shard to gather \
             the results.\n"
        )
    })
}

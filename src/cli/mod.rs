//! The command line: one small file a command.

mod backtest;
mod console;
mod evaluate;
mod experiment;
mod folders;
mod forecast;
mod frechet;
mod init;
mod inspect;
mod options;

mod pretrain;
mod score;
mod track;
mod train;
mod tune;
mod whole_job;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::console::Console;
use crate::limits;

const EXAMPLES: &str = "\
Examples:
  lstm-forecast forecast sales.csv --horizon 12     the whole job, with no config
  lstm-forecast track sales.csv                     later: how did those forecasts do?
  lstm-forecast train --evaluate                    the Nikkei 225 experiment, or a bundled sample
  lstm-forecast init prices.csv > my.toml           a config for your own file
  lstm-forecast train --evaluate --config my.toml   does a model beat the obvious forecast?
  lstm-forecast backtest --config my.toml           the same over several test periods
  lstm-forecast train --final --config my.toml      fit on every row, and then
  lstm-forecast forecast --config my.toml           say what comes next
  lstm-forecast score forecasts.csv                 score another tool's forecasts";

/// Does your model really beat the obvious forecast, and what does it say about tomorrow?
#[derive(Parser)]
#[command(name = "lstm-forecast", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one a core]
    #[arg(long, global = true, value_name = "N", display_order = 100, value_parser = clap::value_parser!(u16).range(1..=limits::THREADS as i64))]
    threads: Option<u16>,
    /// Show no progress or notes; results, warnings and errors remain
    #[arg(long, short, global = true, display_order = 100)]
    quiet: bool,
    /// Print the result as one JSON document
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Train(train::Train),
    Evaluate(evaluate::Evaluate),
    Forecast(forecast::Forecast),
    Track(track::Track),
    Backtest(backtest::Backtest),
    Tune(tune::Tune),
    Inspect(inspect::Inspect),
    Init(init::Init),
    Score(score::Score),
    /// Model averaging for global Fréchet regression
    #[command(subcommand)]
    Frechet(frechet::Frechet),
    #[command(hide = true)]
    Pretrain(pretrain::Pretrain),
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs the program on the process's arguments. The status is 0 when done, 1 on failure, and 2 on
/// wrong usage.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.quiet, cli.json);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(0, usize::from))
        .build();
    if let Err(error) = pool
        .map_err(Into::into)
        .and_then(|pool| pool.install(|| cli.command.run(&console)))
    {
        console.fail(&error);
    }
    console.status()
}

impl Command {
    fn run(self, console: &Console) -> Result<()> {
        match self {
            Self::Train(command) => command.run(console),
            Self::Evaluate(command) => command.run(console),
            Self::Forecast(command) => command.run(console),
            Self::Track(command) => command.run(console),
            Self::Backtest(command) => command.run(console),
            Self::Tune(command) => command.run(console),
            Self::Inspect(command) => command.run(console),
            Self::Init(command) => command.run(console),
            Self::Score(command) => command.run(console),
            Self::Pretrain(command) => command.run(console),
            Self::Frechet(command) => command.run(console),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "lstm-forecast", &mut script);
                // clap_complete spells a hyphenated name in two ways for bash, which then completes no option.
                console.print(
                    &String::from_utf8(script)?.replace("lstm__subcmd__forecast", "lstm__forecast"),
                )
            }
        }
    }
}

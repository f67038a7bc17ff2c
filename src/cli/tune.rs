use anyhow::Result;
use clap::Args;

use super::backtest::shard_done;
use super::console::Console;
use super::experiment::{ExperimentArgs, Opened, Purpose};
use super::options::named;
use crate::config::TuneLoss;
use crate::experiment::{Candidate, Jobs, Shard, Tuning};
use crate::report::{
    self, Chart, File, Line, Point, Style, TextTable, chart_png, fixed, plain_csv, wrap,
};

const FILES: [&str; 4] = ["best.toml", "trials.csv", "trials.json", "trials.png"];

const ROWS_SHOWN: usize = 10;

/// Search a model's settings without touching the test rows
#[derive(Args)]
#[command(
    after_help = "Example:\n  lstm-forecast tune --config my.toml --set 'tune.hidden=[16, 32, 64]'"
)]
pub(super) struct Tune {
    /// Does only share K of N of the trials; the same command without it gathers them
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// What the trials are ranked by [default: `tune.measure`, or else mase]
    #[arg(long, value_parser = named(&TuneLoss::NAMED))]
    loss: Option<TuneLoss>,
    #[command(flatten)]
    experiment: ExperimentArgs,
}

impl Tune {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let Opened {
            experiment, out, ..
        } = self.experiment.open(Purpose::Fit, console)?;
        let out = out.join("tune");
        out.prepare(FILES)?;
        let jobs = Jobs {
            store: Some(out.join("jobs")),
            shard: self.shard,
        };
        let Some(tuning) = experiment.tune(&jobs, self.loss)? else {
            return shard_done(self.shard, console);
        };
        let ranking = ranking(&tuning);
        console.result(&tuning, || {
            let heading = format!(
                "{}: {} trials of `{}` on rows up to {}",
                tuning.data,
                tuning.trials.len(),
                tuning.model,
                tuning.tuned_until
            );
            let best = TextTable::new(
                &ranking.header,
                ranking.rows.iter().take(ROWS_SHOWN).cloned(),
            );
            let next = format!(
                "Next: lstm-forecast train --evaluate --config {}",
                out.path().join("best.toml").display()
            );
            format!(
                "{}\n{best}Only the better half of each round goes on to more folds.\n\n{next}\n",
                wrap(&heading)
            )
        })?;
        let [best, csv, json, png] = FILES;
        let files = [
            File::new(best, tuning.best.clone().into_bytes()),
            File::new(csv, plain_csv(&ranking.header, ranking.rows)?),
            File::new(json, report::json(&tuning)?.into_bytes()),
            File::new(png, chart_png(&chart(&tuning))?),
        ];
        console.save(&out, &files, &[])
    }
}

fn ranking(tuning: &Tuning) -> TextTable {
    let header = ["rank", "trial", loss_name(tuning), "folds"]
        .into_iter()
        .chain(tuning.trials[0].settings.keys().map(String::as_str));
    let row = |(index, trial): (usize, &Candidate)| {
        let score = if trial.failure.is_some() {
            "failed".to_owned()
        } else {
            fixed(trial.loss(tuning.loss, trial.folds()), 4)
        };
        let figures = [
            (index + 1).to_string(),
            trial.trial.to_string(),
            score,
            trial.folds().to_string(),
        ];
        figures
            .into_iter()
            .chain(trial.settings.values().map(|value| {
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned)
            }))
            .collect()
    };
    TextTable::new(header, tuning.trials.iter().enumerate().map(row))
}

fn chart(tuning: &Tuning) -> Chart {
    let mut rounds: Vec<usize> = tuning
        .trials
        .iter()
        .filter(|trial| trial.failure.is_none())
        .map(|trial| trial.folds())
        .collect();
    rounds.dedup();
    let line = |(index, &folds): (usize, &usize)| {
        let reached = tuning.trials.iter().filter(|trial| trial.folds() >= folds);
        let points =
            reached.map(|trial| Point::new(trial.trial as f64, trial.loss(tuning.loss, folds)));
        Line::new(
            &format!("over {}", crate::words::count(folds, "fold")),
            index,
            Style::Dots,
            points,
        )
    };
    Chart {
        title: format!("{} of each trial of {}", loss_name(tuning), tuning.model),
        subtitle: format!(
            "{}, rows up to {}. The best is trial {}.",
            tuning.data, tuning.tuned_until, tuning.trials[0].trial
        ),
        x_label: "trial".into(),
        lines: rounds.iter().rev().enumerate().map(line).collect(),
        ..Chart::default()
    }
}

fn loss_name(tuning: &Tuning) -> &'static str {
    match tuning.loss {
        TuneLoss::Mase => "MASE",
        TuneLoss::Pinball => "scaled pinball loss",
    }
}

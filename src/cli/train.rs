use std::time::Instant;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::console::Console;
use super::evaluate::evaluate;
use super::options::{ExperimentArgs, TestArgs};
use crate::experiment::Experiment;
use crate::observer::Observer;
use crate::report::wrap;
use crate::words::count;

/// Fit and save every model of an experiment
#[derive(Args)]
#[command(
    after_help = "Example:\n  lstm-forecast train --evaluate --config my.toml --set split.horizon=5"
)]
pub(super) struct Train {
    /// Goes on to score the models
    #[arg(long)]
    evaluate: bool,
    /// Fits on all rows, the test rows too, for `forecast`
    #[arg(long = "final", conflicts_with = "evaluate")]
    on_all_rows: bool,
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    test: TestArgs,
}

impl Train {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let (config, out) = self.experiment.resolve(console)?;
        let experiment = Experiment::load(config, self.experiment.device, console)?;
        let out = if self.on_all_rows {
            out.join("final")
        } else {
            out
        };
        out.ensure_writable()?;
        console.note(&format!(
            "Training {} on {}",
            count(experiment.config.models.len(), "model"),
            experiment.data.name
        ));
        let started = Instant::now();
        let mut models = if self.on_all_rows {
            experiment.train_final()?
        } else {
            experiment.train()?
        };
        let seconds = started.elapsed().as_secs_f64();
        models
            .failures
            .drain(..)
            .for_each(|failure| console.fail(&failure));
        if models.fitted.is_empty() {
            return Ok(());
        }
        models.save(&out)?;
        let folder = out.join("models").0.display().to_string();
        console.note(&format!(
            "Trained in {seconds:.1} s; the models are in {folder}"
        ));
        let summary: String = models
            .fitted
            .iter()
            .map(|(name, model)| wrap(&format!("{name}: {}.", model.summary().description)))
            .collect();
        if self.evaluate {
            console.note(&summary);
            return evaluate(&experiment, models, &self.test.options(), &out, console);
        }
        let each = models.fitted.iter().map(|(name, model)| {
            (name.clone(), json!({ "trained_until": model.last_training_date(), "description": model.summary().description }))
        });
        let result = json!({ "data": experiment.data.name, "folder": folder, "seconds": seconds, "models": each.collect::<serde_json::Map<_, _>>() });
        console.result(&result, || summary)
    }
}

use std::time::Instant;

use anyhow::Result;
use clap::Args;
use serde_json::{Map, Value, json};

use super::console::Console;
use super::evaluate::publish;
use super::experiment::{ExperimentArgs, Opened, Purpose};
use super::options::TestArgs;
use crate::experiment::{Experiment, FINAL_FOLDER, Folder, Models};
use crate::models::Model;
use crate::observer::Observer;
use crate::report::{Evaluation, wrap};
use crate::words::count;

/// Fit and save every model of an experiment
#[derive(Args)]
#[command(
    after_help = "Example:\n  lstm-forecast train --evaluate --config my.toml --set \
                  split.horizon=5"
)]
pub(super) struct Train {
    /// Goes on to score the models
    #[arg(long)]
    evaluate: bool,
    /// Fits on all rows, the test rows too, for `forecast`
    #[arg(long = "final", conflicts_with = "evaluate")]
    on_all_rows: bool,
    /// Trains even a saved model that is still current
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    test: TestArgs,
}

impl Train {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let Opened {
            experiment, out, ..
        } = self.experiment.open(Purpose::Fit, console)?;
        let options = self.test.options();
        let folder = if self.on_all_rows {
            out.join(FINAL_FOLDER)
        } else {
            out.clone()
        };
        if self.evaluate {
            experiment.ensure_evaluable(&options)?;
        }
        folder.prepare(Evaluation::file_names().filter(|_| self.evaluate))?;

        let started = Instant::now();
        let saved = (!self.fresh).then_some(&out);
        let mut models = if self.on_all_rows {
            experiment.train_final(saved)?
        } else {
            experiment.train(saved)?
        };

        if models.fitted.is_empty() {
            console.fail_all(&models.failures);
            return Ok(());
        }

        let number = count(models.fitted.len(), "model");
        let seconds = started.elapsed().as_secs_f64();
        console.note(&format!(
            "{number} of {} ready in {seconds:.1} s",
            experiment.data.name
        ));
        let files = models.files()?;
        let describe = |(name, model): (&String, &Model)| {
            wrap(&format!("{name}: {}.", model.summary().description))
        };
        let summary: String = models.fitted.iter().map(describe).collect();
        if !self.evaluate {
            console.fail_all(&models.failures);
            console.save(&folder, &files, &[])?;
            return console.result(&record(&experiment, &models, &folder, seconds), || summary);
        }
        console.note(&summary);
        let evaluation = experiment.evaluate(&mut models, &options);
        console.fail_all(&models.failures);
        match evaluation {
            Ok(evaluation) => publish(&evaluation, files, &folder, console),
            // The training is not lost with the scoring.
            Err(error) => console.save(&folder, &files, &[]).and(Err(error)),
        }
    }
}

fn record(experiment: &Experiment, models: &Models, folder: &Folder, seconds: f64) -> Value {
    let each = models.fitted.iter().map(|(name, model)| {
        let record = json!({
            "trained_until": model.last_training_date(),
            "description": model.summary().description,
        });
        (name.clone(), record)
    });
    json!({
        "data": experiment.data.name,
        "folder": folder.path().join("models").display().to_string(),
        "seconds": seconds,
        "models": each.collect::<Map<_, _>>(),
    })
}

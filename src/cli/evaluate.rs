use anyhow::Result;
use clap::Args;

use super::console::Console;
use super::options::{ExperimentArgs, TestArgs};
use crate::experiment::{Experiment, Folder, Models};
use crate::report::{Evaluation, evaluation_text};
use crate::scoring::TestOptions;

/// Score the saved models and the baselines on the test rows
#[derive(Args)]
#[command(after_help = "Example:\n  lstm-forecast evaluate --config my.toml --loss absolute")]
pub(super) struct Evaluate {
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    test: TestArgs,
}

impl Evaluate {
    pub(super) fn run(self, console: &Console) -> Result<()> {
        let (config, out) = self.experiment.resolve(console)?;
        let experiment = Experiment::load(config, self.experiment.device, console)?;
        evaluate(
            &experiment,
            experiment.fresh_models(&out)?,
            &self.test.options(),
            &out,
            console,
        )
    }
}

pub(super) fn evaluate(
    experiment: &Experiment,
    mut models: Models,
    options: &TestOptions,
    out: &Folder,
    console: &Console,
) -> Result<()> {
    let evaluation = (!models.fitted.is_empty()).then(|| experiment.evaluate(&mut models, options));
    models
        .failures
        .iter()
        .for_each(|failure| console.fail(failure));
    evaluation.map_or(Ok(()), |evaluation| publish(&evaluation?, out, console))
}

/// Prints an evaluation and writes its files.
pub(super) fn publish(evaluation: &Evaluation, out: &Folder, console: &Console) -> Result<()> {
    console.result(evaluation, || evaluation_text(&evaluation.scores) + "\n")?;
    console.save(out, &evaluation.files()?, &Evaluation::OPTIONAL_FILES)
}

use anyhow::Result;
use clap::Args;

use super::console::Console;
use super::experiment::{ExperimentArgs, Opened, Purpose};
use super::options::TestArgs;
use crate::experiment::Folder;
use crate::report::{Evaluation, File, evaluation_text};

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
        let Opened {
            experiment, out, ..
        } = self.experiment.open(Purpose::UseModels, console)?;
        let mut models = experiment.fresh_models(&out)?;
        let evaluation = experiment.evaluate(&mut models, &self.test.options());
        console.fail_all(&models.failures);
        publish(&evaluation?, Vec::new(), &out, console)
    }
}

/// Prints an evaluation, and writes its files as one set with `files`.
pub(super) fn publish(
    evaluation: &Evaluation,
    mut files: Vec<File>,
    out: &Folder,
    console: &Console,
) -> Result<()> {
    console.result(evaluation, || evaluation_text(&evaluation.scores) + "\n")?;
    files.extend(evaluation.files()?);
    console.save(out, &files, &Evaluation::OPTIONAL_FILES)
}

//! `forecast FILE`: judges a model on recent rows, fits it on all rows, and forecasts.

use anyhow::{Result, ensure};

use super::console::Console;
use super::experiment::{Opened, SAVED_CONFIG};
use crate::experiment::plan::HEADING;
use crate::experiment::{Experiment, FINAL_FOLDER, Failure, Folder, Models};
use crate::observer::Observer;
use crate::report::{Evaluation, File, Outlook, outlook_text};
use crate::words::first_line;

pub(super) fn run(
    Opened {
        experiment, out, ..
    }: Opened,
    console: &Console,
) -> Result<()> {
    ensure_config_is_ours(&out)?;
    out.prepare(
        Evaluation::file_names()
            .chain(Outlook::FILES)
            .chain([SAVED_CONFIG]),
    )?;
    experiment.ensure_forecastable(experiment.config.split.horizon)?;
    let mut judged = Models::default();
    let mut test = None;
    if experiment.can_judge() {
        judged = experiment.train(Some(&out))?;
        Failure::ensure_none(&judged.failures)?;
        // The test rows may all lie in a gap.
        match experiment.judge(&mut judged) {
            Ok(evaluation) => test = Some(evaluation),
            Err(error) => console.warn(&first_line(&error)),
        }
    }
    let mut files = judged.files()?;
    let mut models = experiment.train_final_after(judged, Some(&out))?;
    Failure::ensure_none(&models.failures)?;
    let mut outlook = experiment.forecast(&mut models, test)?;
    // A test has just been tried.
    outlook.is_testable = outlook.test.is_some();
    experiment.log(&outlook, &out)?;
    console.result(&outlook, || outlook_text(&outlook))?;
    files.splice(0..0, outlook.files(true, out.path())?);
    files.extend(
        models
            .files()?
            .into_iter()
            .map(|file| file.within(FINAL_FOLDER)),
    );
    files.push(File::new(SAVED_CONFIG, config_text(&experiment)));
    console.save(
        &out,
        &files,
        &Vec::from_iter(Evaluation::file_names().chain(Outlook::FILES)),
    )
}

fn ensure_config_is_ours(out: &Folder) -> Result<()> {
    let path = out.path().join(SAVED_CONFIG);
    let is_ours = std::fs::read(&path).map_or(true, |text| text.starts_with(HEADING.as_bytes()));
    ensure!(
        is_ours,
        "the results would replace {}, which this command did not write\n\
         help: choose another folder with --out",
        path.display()
    );
    Ok(())
}

/// With whatever the command line set.
fn config_text(experiment: &Experiment) -> String {
    let document = &experiment.config.document;
    match document.text.parse::<toml::Table>() {
        Ok(written) if written == document.table => document.text.clone(),
        _ => format!("{HEADING}\n\n{}", document.table),
    }
}

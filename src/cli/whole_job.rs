//! `forecast FILE`: judges a model on recent rows, fits it on all rows, and forecasts.

use anyhow::{Result, ensure};

use super::console::Console;
use super::experiment::{Opened, SAVED_CONFIG};
use super::outlook::{self, Printed};
use crate::experiment::plan::{HEADING, MODEL};
use crate::experiment::{Experiment, FINAL_FOLDER, Failure, Folder, Models};
use crate::observer::Observer;
use crate::report::{Evaluation, File, record_text, wrap};

use crate::words::{count, first_line};

pub(super) fn run(
    Opened {
        experiment, out, ..
    }: Opened,
    console: &Console,
) -> Result<()> {
    ensure_config_is_ours(&out)?;
    out.prepare(
        Evaluation::file_names()
            .chain(outlook::FILE_NAMES)
            .chain([SAVED_CONFIG]),
    )?;
    experiment.ensure_future_is_known(experiment.config.split.horizon)?;
    let mut judged = Models::default();
    let mut test = None;
    if experiment.can_judge() {
        judged = experiment.train()?;
        Failure::ensure_none(&judged.failures)?;
        // The test rows may all lie in a gap.
        match experiment.judge(&mut judged) {
            Ok(evaluation) => test = Some(evaluation),
            Err(error) => console.warn(&first_line(&error)),
        }
    }
    let mut files = judged.files()?;
    let mut models = experiment.train_final_after(judged)?;
    Failure::ensure_none(&models.failures)?;
    let outlook = &experiment.forecast(&mut models)?;

    let text = || {
        let record = test.as_ref().map_or_else(
            || unjudged_text(&experiment),
            |test| record_text(&test.scores, MODEL),
        );
        let described = models
            .fitted
            .iter()
            .map(|(name, model)| wrap(&format!("{name} is {}.", model.summary().description)));
        format!(
            "{}\n{record}\n{}{}",
            outlook::text(outlook),
            assumptions(&experiment),
            described.collect::<String>()
        )
    };
    console.result(
        &Printed {
            outlook,
            forecasts: &outlook.table,
            test: test.as_ref(),
        },
        text,
    )?;

    files.extend(
        models
            .files()?
            .into_iter()
            .map(|file| file.within(FINAL_FOLDER)),
    );
    files.extend(outlook::files(outlook)?);
    files.extend(
        test.iter()
            .map(Evaluation::files)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten(),
    );
    files.push(File::new(SAVED_CONFIG, config_text(&experiment)));
    console.save(
        &out,
        &files,
        &Vec::from_iter(Evaluation::file_names().chain(outlook::FILE_NAMES)),
    )
}

fn ensure_config_is_ours(out: &Folder) -> Result<()> {
    let path = out.path().join(SAVED_CONFIG);
    let is_ours = std::fs::read(&path).map_or(true, |text| text.starts_with(HEADING.as_bytes()));
    ensure!(
        is_ours,
        "the results would replace {}, which this command did not write\nhelp: choose another folder with --out",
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

fn unjudged_text(experiment: &Experiment) -> String {
    wrap(&format!(
        "There is too little history to test a forecast of {}, so take it and its intervals as a guess.",
        count(experiment.config.split.horizon, "step")
    ))
}

/// What was cleaned or guessed has been said as the file was read.
fn assumptions(experiment: &Experiment) -> String {
    let panel = &experiment.data.panel;
    let series = if panel.series.len() > 1 {
        format!("{} of about ", count(panel.series.len(), "series"))
    } else {
        String::new()
    };
    wrap(&format!(
        "The data spans {series}{}, {}.",
        count(panel.median_len(), "period"),
        panel.calendar.describe()
    ))
}

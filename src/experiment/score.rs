//! Scoring forecasts that any tool made.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::history::History;
use super::setup::MOST_NAMED;
use crate::data::{DataSpec, ReadOptions, Source};
use crate::digest::Digest;
use crate::forecast::{ForecastFile, ForecastTable, Levels, ModelColumn};
use crate::observer::Observer;
use crate::report::{Evaluation, Provenance};
use crate::scoring::{Scores, TestLoss, TestOptions};
use crate::statistics::retain;
use crate::words::{count, list, plain};

/// Our baselines' names and statsforecast's, without case or punctuation.
const BASELINES: [&str; 8] = [
    "naive",
    "smoothedmean",
    "lastclose",
    "seasonalnaive",
    "drift",
    "rwd",
    "randomwalkwithdrift",
    "historicaverage",
];

/// A history's mean is refitted now and then, but changes on far fewer rows than one in this many.
const ROWS_A_REFIT: usize = 5;

/// `history` is the data that the forecasts were made from.
pub(crate) fn score(
    source: &Source,
    read: &ReadOptions,
    history: Option<&DataSpec>,
    options: &TestOptions,
    observer: &dyn Observer,
) -> Result<Evaluation> {
    let mut file = ForecastFile::read(source, read)?;
    let mut data_notes = Vec::new();
    if let Some(spec) = history {
        let history = History::read(spec, &file.table)
            .context("the history (whose options start with --history-)")?;
        history.complete(&mut file)?;
        data_notes = history.said;
        data_notes.iter().for_each(|note| observer.note(note));
    }
    if !file.bare_bounds.is_empty() {
        let note = format!(
            "left out {}, as bounds of no stated level; names such as NAME-lo-80 and NAME-hi-80 \
             get them scored",
            list(
                file.bare_bounds.iter().map(|label| format!("`{label}`")),
                MOST_NAMED
            )
        );
        observer.warn(&note);
        data_notes.push(note);
    }
    let mut table = file.table;
    for model in 0..table.models.len() {
        table.models[model].is_baseline = is_baseline(&table, &table.models[model]);
    }
    take_last_values_from_actuals(&mut table);
    add_naive(&mut table, options, observer);

    let all = table.rows.len();
    let left_out = keep_common_rows(&mut table);
    ensure!(
        left_out < all,
        "{} has no row with an actual and every model's forecast",
        table.data
    );
    let mut scores = Scores::of(&table, options)?;
    if left_out > 0 {
        scores.notes.push(format!(
            "{} of {all} left out: each lacks its actual, a forecast, or the earlier actual that \
             naive needs.",
            count(left_out, "row")
        ));
    }
    Ok(Evaluation {
        scores,
        totals: None,
        provenance: provenance(&table),
        data_notes,
        table: table.into(),
        curves: Default::default(),
    })
}

/// Many tools call their point forecast `mean`. The baseline of that name hardly moves.
fn is_baseline(table: &ForecastTable, model: &ModelColumn) -> bool {
    let name = plain(&model.name);
    let moves = |&row: &usize| {
        table.rows[row].series == table.rows[row - 1].series
            && model.values[row] != model.values[row - 1]
    };
    let is_flat = || {
        ROWS_A_REFIT * (1..table.rows.len()).filter(moves).count()
            < table.rows.len() / table.horizon()
    };
    BASELINES.contains(&name.as_str()) || (name == "mean" && is_flat())
}

fn take_last_values_from_actuals(table: &mut ForecastTable) {
    let known = table.rows.iter().filter(|row| row.actual.is_finite());
    let actuals: HashMap<(usize, i64), f64> = known
        .map(|row| ((row.series, row.date.ticks()), row.actual))
        .collect();
    for row in &mut table.rows {
        row.last = actuals
            .get(&(row.series, row.origin.ticks()))
            .copied()
            .unwrap_or(row.last);
    }
}

/// The file's naive forecasts stand in for unknown last values; or the last values for naive.
fn add_naive(table: &mut ForecastTable, options: &TestOptions, observer: &dyn Observer) {
    match table.naive() {
        Some(naive) => {
            for (row, &value) in table.rows.iter_mut().zip(&table.models[naive].values) {
                row.last = if row.last.is_nan() { value } else { row.last };
            }
        }
        // A bare point has no quantiles, and would be a straw man.
        None if options.loss == TestLoss::Pinball => observer.warn(
            "the file has no intervals of naive, so there is none to compare with under --loss \
             pinball",
        ),
        None if table.rows.iter().any(|row| row.last.is_finite()) => {
            table.models.push(ModelColumn {
                values: table.rows.iter().map(|row| row.last).collect(),
                ..ModelColumn::new("naive", true, &Levels::NONE)
            })
        }
        None => observer.warn(
            "the actual at no origin is known, so there is no naive forecast to compare with; \
             give --history",
        ),
    }
}

fn provenance(table: &ForecastTable) -> Provenance {
    let mut digest = Digest::default();
    let forecasts = table
        .models
        .iter()
        .flat_map(|model| model.values.iter().copied());
    for value in table.rows.iter().map(|row| row.actual).chain(forecasts) {
        digest.add(&value.to_le_bytes());
    }
    Provenance {
        version: env!("CARGO_PKG_VERSION"),
        data_digest: digest.finish(),
        config: String::new(),
        overrides: Vec::new(),
    }
}

/// Returns how many rows went.
fn keep_common_rows(table: &mut ForecastTable) -> usize {
    let keep: Vec<bool> = (0..table.rows.len())
        .map(|row| (0..table.models.len()).all(|model| table.error(model, row).is_finite()))
        .collect();
    retain(&mut table.rows, &keep);
    for model in &mut table.models {
        retain(&mut model.values, &keep);
        model
            .intervals
            .iter_mut()
            .for_each(|interval| retain(&mut interval.bounds, &keep));
    }
    keep.len() - table.rows.len()
}

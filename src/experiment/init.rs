//! A commented config suited to one file.

use std::path::Path;

use anyhow::{Result, ensure};
use toml::Value;

use super::data_keys::data_keys;
use crate::config::Config;
use crate::data::{DataSpec, Numbers, Panel, Seasons, Table};
use crate::keys::Document;
use crate::models::{default_window, registry};
use crate::observer::Observer;
use crate::words::list;

/// The test rows are at most one part in this many.
const TEST_PARTS: usize = 6;

// They are a year of market days, or so many seasons if that is more.
const LONGEST_TEST: usize = 250;
const TEST_SEASONS: usize = 60;

const LEAST_ROWS: usize = 2 * TEST_PARTS;

/// A price that is missing more often than one row in this many would be mostly a stale copy.
const ROWS_A_GAP: usize = 10;

pub(crate) fn config_for(
    spec: &DataSpec,
    horizon: usize,
    levels: &[f64],
    totals: &[String],
    observer: &dyn Observer,
) -> Result<String> {
    let files = spec.read_files()?;
    let table = &files[0].table;
    let data = spec.assemble(&files, &[])?;
    data.notes.iter().for_each(|note| observer.note(note));
    data.warnings
        .iter()
        .for_each(|warning| observer.warn(warning));
    let panel = &data.panel;
    let rows = panel.median_len();
    ensure!(
        rows >= LEAST_ROWS,
        "{} has {rows} rows, but training and testing need at least {LEAST_ROWS}",
        data.name
    );

    // No choice may rest on the test rows.
    let training =
        panel.slice(|series| 0..panel.series[series].len() * (TEST_PARTS - 1) / TEST_PARTS);
    let mut seasons = Seasons::of(&training, &[]);
    seasons.declared = seasons.main;
    let unit = seasons
        .main
        .filter(|season| TEST_PARTS * season <= rows)
        .unwrap_or(1);
    let test = (rows / TEST_PARTS).min(LONGEST_TEST.max(TEST_SEASONS * unit)) / unit * unit;
    let test = test.max(horizon);
    ensure!(
        test < rows,
        "{} has {rows} rows, too few to test a horizon of {horizon}",
        data.name
    );
    let baselines = registry::baselines(&training, seasons)?
        .into_iter()
        .map(|baseline| baseline.name);
    let members: Vec<String> = ["lstm", "linear"]
        .map(String::from)
        .into_iter()
        .chain(baselines)
        .collect();

    let Features { used, others } = Features::of(table, panel);
    let config = format!(
        include_str!("init.toml.in"),
        data = data_keys(spec, table, seasons)?,
        horizon = horizon,
        levels = forecast_table(levels, totals),
        features = Value::from(used),
        others = if others.is_empty() {
            others
        } else {
            format!("# Also available as features: {others}.\n")
        },
        members = Value::from(members),
        window = default_window(rows - test, seasons, horizon),
        test = test,
    );
    Config::new(Document::parse(
        "the new config",
        config.clone(),
        Path::new(""),
    )?)?;
    Ok(config)
}

struct Features {
    used: Vec<String>,
    /// In a sentence.
    others: String,
}

impl Features {
    fn of(table: &Table, panel: &Panel) -> Self {
        let is_sound = |numbers: &&Numbers| {
            let gaps = table
                .known_values(numbers)
                .iter()
                .filter(|value| value.is_nan())
                .count();
            numbers.stray.is_none()
                && !numbers.is_index
                && ROWS_A_GAP * gaps <= numbers.values.len()
        };
        let sound: Vec<&str> = table
            .columns
            .iter()
            .filter(is_sound)
            .map(|numbers| numbers.column.name())
            .collect();
        let defaults = panel
            .default_features
            .iter()
            .map(|&column| (column, panel.columns[column].name()));
        let used: Vec<String> = defaults
            .filter(|(column, name)| *column == 0 || sound.contains(name))
            .map(|(_, name)| name.to_owned())
            .collect();
        let calendar = ["weekday", "hour", "month"]
            .into_iter()
            .filter(|_| !panel.series[0].times()[0].is_step());
        let others = sound
            .into_iter()
            .filter(|name| used.iter().all(|own| own != name))
            .chain(calendar);
        Self {
            others: list(
                others.map(|name| Value::from(name.replace(char::is_control, " "))),
                12,
            ),
            used,
        }
    }
}

fn forecast_table(levels: &[f64], totals: &[String]) -> String {
    let mut keys = String::new();
    if !levels.is_empty() {
        keys += &format!(
            "levels = {}  # central intervals, in percent\n",
            Value::from(levels.to_vec())
        );
    }
    if !totals.is_empty() {
        keys += &format!(
            "totals = {}  # sums, with intervals of their own\n",
            Value::from(totals.to_vec())
        );
    }
    if keys.is_empty() {
        keys
    } else {
        format!("[forecast]\n{keys}\n")
    }
}

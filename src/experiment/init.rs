//! A commented config suited to one file.

use std::path::Path;

use anyhow::{Result, ensure};
use toml::Value;

use crate::data::{DataSpec, Mark, ReadOptions, Seasons, Source, Table};
use crate::models::{default_window, registry};
use crate::observer::Observer;
use crate::words::list;

/// A year of market days, unless the season calls for more.
const LONGEST_TEST: usize = 250;
const LEAST_ROWS: usize = 12;

pub(crate) fn config_for(
    path: &Path,
    target: Option<&str>,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<String> {
    let source = Source::File(std::path::absolute(path)?);
    let table = Table::read(&source.first_file()?, options, true)?;
    let target = table.target(target)?.column.clone();
    let read = ReadOptions {
        series: table.series_column.clone(),
        ..options.clone()
    };
    let spec = DataSpec {
        source,
        target: Some(target.label.clone()),
        season: None,
        read: read.clone(),
        covariates: Vec::new(),
    };
    let data = spec.load(&[])?;
    data.warnings
        .iter()
        .for_each(|warning| observer.warn(warning));
    let panel = &data.panel;
    let rows = data.panel.median_len();
    ensure!(
        rows >= LEAST_ROWS,
        "{} has {rows} rows, but training and testing need at least {LEAST_ROWS}",
        data.name
    );

    // No choice may rest on the test rows, which are at most the last sixth.
    let season = Seasons::of(
        &panel.slice(|series| 0..panel.series[series].len() * 5 / 6),
        None,
    )
    .found;
    let unit = season.filter(|season| 6 * season <= rows).unwrap_or(1);
    let test = (rows / 6).min(LONGEST_TEST.max(60 * unit)) / unit * unit;
    let window = default_window(rows - test, season, 1);
    // A price that is often missing would be mostly a stale copy.
    let is_sound = |values: &[f64]| {
        10 * values.iter().filter(|value| value.abs() > 0.0).count() >= 9 * values.len()
    };
    let sound = table
        .columns
        .iter()
        .filter(|numbers| numbers.stray.is_none() && is_sound(&numbers.values));
    let sound: Vec<&str> = sound.map(|numbers| numbers.column.name()).collect();
    let features = panel.columns.iter().map(|column| column.name());
    let features: Vec<&str> = features
        .filter(|name| *name == target.name() || sound.contains(name))
        .collect();
    let others = sound
        .iter()
        .copied()
        .filter(|name| !features.contains(name));
    let calendar = ["weekday", "hour", "month"]
        .into_iter()
        .filter(|_| !panel.series[0].times()[0].is_step());
    let others = list(
        others
            .chain(calendar)
            .map(|name| Value::from(name.replace(char::is_control, " "))),
        12,
    );
    let members: Vec<String> = ["lstm".to_owned(), "linear".to_owned()]
        .into_iter()
        .chain(
            registry::baselines(
                panel,
                Seasons {
                    declared: season,
                    found: season,
                },
            )?
            .into_iter()
            .map(|baseline| baseline.name),
        )
        .collect();

    let setting = |key: &str, value: Option<Value>, comment: &str| {
        value.map(|value| format!("{key} = {value}  # {comment}\n"))
    };
    let reading = [
        setting(
            "series",
            read.series.map(Value::from),
            "the column that tells the series apart",
        ),
        setting("date", read.date.map(Value::from), "the date column"),
        setting(
            "date_format",
            read.date_format.map(Value::from),
            "how its dates are written",
        ),
        setting(
            "decimal",
            read.decimal
                .map(|mark| Value::from(if mark == Mark::Point { "." } else { "," })),
            "the decimal mark",
        ),
        setting(
            "skip_rows",
            (read.skip_rows > 0).then(|| Value::from(read.skip_rows as i64)),
            "lines above the header",
        ),
        setting(
            "season",
            season.map(|rows| Value::from(rows as i64)),
            "rows in one cycle; adds the seasonal-naive baseline",
        ),
    ];
    Ok(format!(
        include_str!("init.toml.in"),
        path = Value::from(std::path::absolute(path)?.to_string_lossy().into_owned()),
        target = Value::from(target.name()),
        reading = reading.into_iter().flatten().collect::<String>(),
        features = Value::from(features),
        others = if others.is_empty() {
            String::new()
        } else {
            format!("# Also available as features: {others}.\n")
        },
        members = Value::from(members),
        test = test,
        window = window,
    ))
}

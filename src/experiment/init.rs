//! A commented config suited to one file.

use anyhow::{Result, bail, ensure};
use toml::Value;

use crate::data::{Aggregate, DataSpec, Mark, Missing, Numbers, Panel, Seasons, Source, Table};
use crate::models::{default_window, registry};
use crate::observer::Observer;
use crate::words::{list, name_of};

/// The test rows are at most one part in this many.
const TEST_PARTS: usize = 6;

// They are a year of market days, or so many seasons if that is more.
const LONGEST_TEST: usize = 250;
const TEST_SEASONS: usize = 60;

const LEAST_ROWS: usize = 2 * TEST_PARTS;

/// A price that is missing more often than one row in this many would be mostly a stale copy.
const ROWS_A_GAP: usize = 10;

pub(crate) fn config_for(spec: &DataSpec, observer: &dyn Observer) -> Result<String> {
    let Source::File(path) = &spec.source else {
        bail!("a config must name a data file")
    };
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
    let baselines = registry::baselines(&training, seasons)?
        .into_iter()
        .map(|baseline| baseline.name);
    let members: Vec<String> = ["lstm", "linear"]
        .map(String::from)
        .into_iter()
        .chain(baselines)
        .collect();
    let targets = spec.targets_in(table, &mut Vec::new())?;
    let Features { used, others } = Features::of(table, panel);
    Ok(format!(
        include_str!("init.toml.in"),
        path = Value::from(std::path::absolute(path)?.to_string_lossy().into_owned()),
        target =
            one_or_list(targets.iter().map(|target| target.column.name())).unwrap_or("".into()),
        reading = reading_keys(spec, table, seasons),
        features = Value::from(used),
        others = if others.is_empty() {
            others
        } else {
            format!("# Also available as features: {others}.\n")
        },
        members = Value::from(members),
        window = default_window(rows - test, seasons, 1),
        test = test,
    ))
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

fn one_or_list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Option<Value> {
    let mut items: Vec<Value> = items.into_iter().map(Into::into).collect();
    if items.len() > 1 {
        Some(items.into())
    } else {
        items.pop()
    }
}

/// The lines of `[data]` that say how the file was read.
fn reading_keys(spec: &DataSpec, table: &Table, seasons: Seasons) -> String {
    let read = spec.read.clone();
    let mut text = String::new();
    let mut add = |key: &str, value: Option<Value>, comment: &str| {
        text.extend(value.map(|value| format!("{key} = {value}  # {comment}\n")));
    };
    let no_ids = read.series.map(|_| Value::Array(Vec::new()));
    add(
        "sheet",
        table.worksheet.clone().map(Value::from),
        "the workbook's sheet",
    );
    add(
        "series",
        one_or_list(table.id_columns()).or(no_ids),
        "what tells the series apart",
    );
    add("date", read.date.map(Value::from), "the date column");
    add(
        "date_format",
        read.date_format.map(Value::from),
        "how its dates are written",
    );
    add(
        "timezone",
        read.timezone.map(|zone| zone.name().into()),
        "the clock of seasons and output",
    );
    add(
        "decimal",
        read.decimal.map(|mark| name_of(&Mark::NAMED, mark).into()),
        "the decimal mark",
    );
    add(
        "skip_rows",
        (read.skip_rows > 0).then(|| (read.skip_rows as i64).into()),
        "lines above the header",
    );
    if let Some(gathering) = spec.gathering {
        add(
            "every",
            gathering.every.map(|every| every.abbreviated().into()),
            "the period that rows are gathered into",
        );
        add(
            "aggregate",
            gathering
                .aggregate
                .map(|how| name_of(&Aggregate::NAMED, how).into()),
            "how they are gathered",
        );
    }
    add(
        "missing",
        spec.missing
            .map(|what| name_of(&Missing::NAMED, what).into()),
        "what an absent period is",
    );
    let seasons = seasons.all().filter(|&rows| rows <= crate::limits::WINDOW);
    add(
        "season",
        one_or_list(seasons.map(|rows| rows as i64)),
        "rows in one cycle",
    );
    text
}

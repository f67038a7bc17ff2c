//! The `[data]` table of a config that reads a file as it was just read.

use std::path::Path;

use anyhow::{Result, bail};
use toml::Value;

use crate::data::{Aggregate, DataSpec, HolidaySource, Mark, Missing, Seasons, Source, Table};
use crate::words::name_of;

/// Its lines, with comments.
pub(super) fn data_keys(spec: &DataSpec, table: &Table, seasons: Seasons) -> Result<String> {
    let Source::File(path) = &spec.source else {
        bail!("a config must name a data file")
    };
    let targets = spec.targets_in(table, &mut Vec::new())?;
    let read = spec.read.clone();
    let mut text = String::new();
    let mut add = |key: &str, value: Option<Value>, comment: &str| {
        text.extend(value.map(|value| format!("{key} = {value}  # {comment}\n")));
    };
    add("path", Some(absolute(path)?), "the data file");
    add(
        "target",
        one_or_list(targets.iter().map(|target| target.column.name())),
        "the column to forecast",
    );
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
    add(
        "known",
        (!read.known.is_empty()).then(|| read.known.into()),
        "columns whose future is known",
    );
    add(
        "holidays",
        one_or_list(holiday_values(spec)?),
        "a country, or a file of events",
    );
    let seasons = seasons.all().filter(|&rows| rows <= crate::limits::WINDOW);
    add(
        "season",
        one_or_list(seasons.map(|rows| rows as i64)),
        "rows in one cycle",
    );
    Ok(text)
}

/// As a config that lies anywhere names them.
pub(super) fn holiday_values(spec: &DataSpec) -> Result<Vec<Value>> {
    let value = |source: &HolidaySource| match source {
        HolidaySource::Country(code) => Ok(code.as_str().into()),
        HolidaySource::File(path) => absolute(path),
    };
    spec.holidays.iter().map(value).collect()
}

pub(super) fn absolute(path: &Path) -> Result<Value> {
    Ok((*std::path::absolute(path)?.to_string_lossy()).into())
}

fn one_or_list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Option<Value> {
    let mut items: Vec<Value> = items.into_iter().map(Into::into).collect();
    if items.len() > 1 {
        Some(items.into())
    } else {
        items.pop()
    }
}

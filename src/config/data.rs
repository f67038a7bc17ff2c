//! The `[data]` and `[covariates.NAME]` tables.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono_tz::Tz;

use crate::data::{
    Aggregate, Covariate, DataSpec, Gathering, HolidaySource, Mark, Missing, ReadOptions, Source,
};
use crate::keys::{Section, items, whole};
use crate::limits;
use crate::words::plain;

/// A day, a week and a year.
const MOST_SEASONS: usize = 3;

const MOST_SKIPPED_ROWS: usize = 1_000_000;

pub(crate) fn parse_zone(name: &str) -> Result<Tz, &'static str> {
    let found = chrono_tz::TZ_VARIANTS
        .into_iter()
        .find(|zone| zone.name().eq_ignore_ascii_case(name.trim()));
    found.ok_or("a time zone is named as in Asia/Tokyo, America/New_York or UTC")
}

/// `source` stands in for `data.path`, for rows that are in no file.
pub(super) fn read(
    data: &Section,
    covariates: &Section,
    source: Option<Source>,
) -> Result<DataSpec> {
    let path = data.path("path")?;
    let targets = data.names("target")?;
    let seasons = seasons(data)?;

    let known = data.list("known")?;
    let read = ReadOptions {
        known: known.unwrap_or_default(),
        ..read_options(data)?
    };
    let holidays = data.list("holidays")?.unwrap_or_default();
    let holidays = holidays
        .iter()
        .map(|text| HolidaySource::new(text, data.resolve("holidays", text)))
        .collect();
    let every = data.get(
        "every",
        "a period such as \"15m\", \"1h\", \"1d\", \"1w\", \"1mo\", \"1q\" or \"1y\"",
        |value| value.as_str()?.parse().ok(),
    )?;
    let aggregate = data.choice("aggregate", &Aggregate::NAMED)?;
    let missing = data.choice("missing", &Missing::NAMED)?;
    data.finish()?;
    let names = covariates.keys().into_iter();
    Ok(DataSpec {
        source: data.required("path", source.or(path.map(Source::File)))?,
        targets: data.required("target", targets)?,
        gathering: Gathering::new(every, aggregate, missing == Some(Missing::Zero)),
        missing,
        seasons,
        covariates: names
            .map(|name| covariate(name, &covariates.child(name)?, &read.known))
            .collect::<Result<_>>()?,
        read,
        holidays,
    })
}

/// Shortest first.
fn seasons(data: &Section) -> Result<Vec<usize>> {
    let expected = format!(
        "a whole number from 1 to the limit of {}, or a list of up to {MOST_SEASONS}",
        limits::WINDOW
    );
    let seasons = data.get("season", &expected, |value| {
        let season = |value| whole(value).filter(|rows| (1..=limits::WINDOW).contains(rows));
        let seasons: Option<BTreeSet<usize>> = items(value).iter().map(season).collect();
        seasons.filter(|seasons| seasons.len() <= MOST_SEASONS)
    })?;
    Ok(seasons.into_iter().flatten().collect())
}

fn covariate(name: &str, table: &Section, known: &[String]) -> Result<Covariate> {
    let path = table.path("path")?;
    let column = table.text("column")?;
    let delay = table.duration("delay")?.unwrap_or(0);
    let max_age = table.duration("max_age")?;
    let read = read_options(table)?;
    table.finish()?;
    Ok(Covariate {
        name: name.to_owned(),
        path: table.required("path", path)?,
        column,
        read,
        delay,
        max_age,
        is_known: known.iter().any(|known| plain(known) == plain(name)),
    })
}

fn read_options(table: &Section) -> Result<ReadOptions> {
    Ok(ReadOptions {
        sheet: table.text("sheet")?,
        timezone: table.get("timezone", "a time zone such as \"Asia/Tokyo\"", |value| {
            parse_zone(value.as_str()?).ok()
        })?,
        date: table.text("date")?,
        date_format: table.text("date_format")?,
        decimal: table.choice("decimal", &Mark::NAMED)?,
        skip_rows: table
            .count("skip_rows", 0..=MOST_SKIPPED_ROWS)?
            .unwrap_or(0),
        series: table.list("series")?,
        ..ReadOptions::default()
    })
}

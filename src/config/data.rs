//! The `[data]` and `[covariates.NAME]` tables.

use anyhow::Result;

use crate::data::{Covariate, DataSpec, Mark, ReadOptions, Source};
use crate::keys::Section;
use crate::limits;

const MOST_SKIPPED_ROWS: usize = 1_000_000;

/// A decimal mark as a user gives it.
pub(crate) fn parse_mark(text: &str) -> Result<Mark, &'static str> {
    match text {
        "." => Ok(Mark::Point),
        "," => Ok(Mark::Comma),
        _ => Err("the decimal mark is \".\" or \",\""),
    }
}

/// `source` stands in for `data.path`, for rows that are in no file.
pub(super) fn read(
    data: &Section,
    covariates: &Section,
    source: Option<Source>,
) -> Result<DataSpec> {
    let path = data.path("path")?;
    let target = data.text("target")?;
    let season = data.count("season", 1..=limits::WINDOW)?;
    let read = ReadOptions {
        series: data.text("series")?,
        ..read_options(data)?
    };
    data.finish()?;
    let names = covariates.keys().into_iter();
    Ok(DataSpec {
        source: data.required("path", source.or(path.map(Source::File)))?,
        target: Some(data.required("target", target)?),
        season,
        read,
        covariates: names
            .map(|name| covariate(name, &covariates.child(name)?))
            .collect::<Result<_>>()?,
    })
}

fn covariate(name: &str, table: &Section) -> Result<Covariate> {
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
    })
}

fn read_options(table: &Section) -> Result<ReadOptions> {
    Ok(ReadOptions {
        date: table.text("date")?,
        date_format: table.text("date_format")?,
        decimal: table.get("decimal", "\".\" or \",\"", |value| {
            parse_mark(value.as_str()?).ok()
        })?,
        skip_rows: table
            .count("skip_rows", 0..=MOST_SKIPPED_ROWS)?
            .unwrap_or(0),
        ..ReadOptions::default()
    })
}

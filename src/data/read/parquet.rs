//! Parquet files, through polars.

use std::io::Cursor;

use anyhow::Result;
use polars::polars_utils::pl_str::PlSmallStr;
use polars::prelude::*;

use super::grid::{Block, Grid};
use crate::data::Time;

/// One column's cells, in order.
type Cells = Box<dyn FnMut(&mut Block)>;

pub(super) fn read(bytes: Vec<u8>) -> Result<Grid> {
    let frame = ParquetReader::new(Cursor::new(bytes)).finish()?;
    let mut block = Block::default();
    frame.get_column_names().into_iter().map(PlSmallStr::as_str).for_each(|name| block.push(name));
    block.end_row(1)?;
    let mut columns = frame.columns().iter().map(cells).collect::<Result<Vec<_>>>()?;
    for row in 0..frame.height() {
        columns.iter_mut().for_each(|next_cell| next_cell(&mut block));
        block.end_row(row + 2)?;
    }
    Ok(Grid::new(vec![block], None))
}

fn cells(column: &Column) -> Result<Cells> {
    let series = column.as_materialized_series();
    let integers = || anyhow::Ok(series.to_physical_repr().cast(&DataType::Int64)?.i64()?.to_vec());
    Ok(match series.dtype() {
        DataType::Float32 | DataType::Float64 => writer(series.cast(&DataType::Float64)?.f64()?.to_vec()),
        DataType::Date => writer(times(integers()?, (crate::data::DAY, 1), None)),
        DataType::Datetime(unit, zone) => {
            let scale = match unit {
                TimeUnit::Milliseconds => (1_000, 1),
                TimeUnit::Microseconds => (1, 1),
                TimeUnit::Nanoseconds => (1, 1_000),
            };
            writer(times(integers()?, scale, zone.as_ref().map(|zone| zone.as_str())))
        }
        kind if kind.is_integer() || kind.is_bool() => writer(integers()?),
        _ => match series.cast(&DataType::String) {
            Ok(text) => writer(text.str()?.iter().map(|cell| cell.map(str::to_owned)).collect()),
            Err(_) => writer(Vec::<Option<i64>>::new()),
        },
    })
}

/// `scale` is the fraction that turns the stored unit into microseconds.
fn times(stored: Vec<Option<i64>>, scale: (i64, i64), zone: Option<&str>) -> Vec<Option<Time>> {
    let zone = zone.and_then(|name| name.parse::<chrono_tz::Tz>().ok());
    let time = |stored: i64| {
        let utc = chrono::DateTime::from_timestamp_micros(stored.checked_mul(scale.0)? / scale.1)?;
        let local = zone.map_or(utc.naive_utc(), |zone| utc.with_timezone(&zone).naive_local());
        Some(Time::clock(local, zone.map(|_| (local - utc.naive_utc()).num_seconds() as i32)))
    };
    stored.into_iter().map(|stored| time(stored?)).collect()
}

fn writer<T: std::fmt::Display + 'static>(values: Vec<Option<T>>) -> Cells {
    let mut values = values.into_iter();
    Box::new(move |block| match values.next().flatten() {
        Some(value) => block.push(value),
        None => block.push(""),
    })
}

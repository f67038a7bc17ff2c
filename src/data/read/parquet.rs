//! Parquet files, through polars.

use std::io::Cursor;

use anyhow::Result;
use polars::prelude::*;
use rayon::prelude::*;

use super::grid::{Block, Grid};
use crate::data::Time;

/// Rows that one thread writes out at a time.
const BLOCK_ROWS: usize = 1 << 16;

/// Writes one column's cell of a row.
type Cells = Box<dyn Fn(usize, &mut Block) + Send + Sync>;

pub(super) fn read(bytes: Vec<u8>) -> Result<Grid> {
    grid(&ParquetReader::new(Cursor::new(bytes)).finish()?)
}

pub(super) fn grid(frame: &DataFrame) -> Result<Grid> {
    let mut header = Block::default();
    frame
        .columns()
        .iter()
        .for_each(|column| header.push(column.name()));
    header.end_row(1)?;
    let columns = frame
        .columns()
        .par_iter()
        .map(cells)
        .collect::<Result<Vec<_>>>()?;
    let block = |first: usize| {
        let mut block = Block::default();
        for row in first..frame.height().min(first + BLOCK_ROWS) {
            columns
                .iter()
                .for_each(|write_cell| write_cell(row, &mut block));
            block.end_row(row + 2)?;
        }
        Ok(block)
    };
    let body = (0..frame.height())
        .into_par_iter()
        .step_by(BLOCK_ROWS)
        .map(block)
        .collect::<Result<Vec<_>>>()?;
    Ok(Grid::new([header].into_iter().chain(body).collect(), None))
}

fn cells(column: &Column) -> Result<Cells> {
    let series = column.as_materialized_series();
    let integers = || {
        anyhow::Ok(
            series
                .to_physical_repr()
                .cast(&DataType::Int64)?
                .i64()?
                .to_vec(),
        )
    };
    Ok(match series.dtype() {
        DataType::Float32 | DataType::Float64 => {
            let values = series.cast(&DataType::Float64)?.f64()?.to_vec();
            Box::new(move |row, block| {
                block.push(zmij::Buffer::new().format(values[row].unwrap_or(f64::NAN)))
            })
        }
        DataType::Date => writer(times(integers()?, (crate::data::DAY, 1), None)),
        DataType::Datetime(unit, zone) => {
            let scale = match unit {
                TimeUnit::Milliseconds => (1_000, 1),
                TimeUnit::Microseconds => (1, 1),
                TimeUnit::Nanoseconds => (1, 1_000),
            };
            writer(times(
                integers()?,
                scale,
                zone.as_ref().map(|zone| zone.as_str()),
            ))
        }
        kind if kind.is_integer() || kind.is_bool() => writer(integers()?),
        _ => match series.cast(&DataType::String) {
            Ok(text) => writer(
                text.str()?
                    .iter()
                    .map(|cell| cell.map(str::to_owned))
                    .collect(),
            ),
            Err(_) => writer(Vec::<Option<i64>>::new()),
        },
    })
}

/// `scale` is the fraction that turns the stored unit into microseconds.
fn times(stored: Vec<Option<i64>>, scale: (i64, i64), zone: Option<&str>) -> Vec<Option<Time>> {
    let zone = zone.and_then(|name| name.parse::<chrono_tz::Tz>().ok());
    let time = |stored: i64| {
        let utc = chrono::DateTime::from_timestamp_micros(stored.checked_mul(scale.0)? / scale.1)?;
        let local = zone.map_or(utc.naive_utc(), |zone| {
            utc.with_timezone(&zone).naive_local()
        });
        Some(Time::clock(
            local,
            zone.map(|_| (local - utc.naive_utc()).num_seconds() as i32),
        ))
    };
    stored.into_iter().map(|stored| time(stored?)).collect()
}

fn writer<T: std::fmt::Display + Send + Sync + 'static>(values: Vec<Option<T>>) -> Cells {
    Box::new(move |row, block| match values.get(row) {
        Some(Some(value)) => block.push(value),
        _ => block.push(""),
    })
}

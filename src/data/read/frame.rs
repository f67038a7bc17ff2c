//! Parquet files and data frames, whose columns are taken as they are typed.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, FixedOffset, NaiveTime, Offset, TimeZone as _};
use polars::prelude::*;

use super::cells::{Typed, TypedTable};
use super::numbers::LARGEST;
use crate::data::{DAY, Time};
use crate::statistics::any;
use crate::{limits, parallel};

/// A value as polars reads it, as we keep it, and as the table sorts it.
const FLOATS_A_CELL: usize = 8;

/// Whole numbers from here on lose digits as reals.
const EXACT_WHOLES: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The columns that can hold dates, numbers or names. The others are not decoded.
pub(super) fn read_parquet(bytes: Vec<u8>) -> Result<DataFrame> {
    let mut reader = ParquetReader::new(Cursor::new(bytes));
    let schema = reader.schema()?;
    let fields = schema.iter_values().enumerate();
    let readable: Vec<usize> = fields
        .filter(|(_, field)| is_readable(field.dtype()))
        .map(|(at, _)| at)
        .collect();
    ensure!(
        !readable.is_empty(),
        "it has no column of dates, numbers or text"
    );
    let cells = reader.num_rows()?.saturating_mul(readable.len());
    limits::ensure_memory(cells.saturating_mul(FLOATS_A_CELL), "use a smaller file")?;
    Ok(reader.with_projection(Some(readable)).finish()?)
}

fn is_readable(kind: &ArrowDataType) -> bool {
    use ArrowDataType::*;
    match kind {
        Dictionary(_, values, _) => is_readable(values),
        Boolean | Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => true,
        Float32 | Float64 | Decimal(..) | Utf8 | LargeUtf8 | Utf8View => true,
        Timestamp(..) | Date32 | Date64 | Time32(_) | Time64(_) => true,
        _ => false,
    }
}

/// Each column is let go as soon as it is converted.
pub(super) fn table(frame: DataFrame) -> Result<TypedTable> {
    ensure!(
        frame.width() <= limits::COLUMNS,
        "it has {} columns, past the limit of {}",
        frame.width(),
        limits::COLUMNS
    );
    let typed = |column: Column| {
        let name = column.name().clone();
        typed(column.take_materialized_series()).with_context(|| format!("column `{name}`"))
    };
    Ok(TypedTable {
        labels: labels(
            &frame
                .columns()
                .iter()
                .map(|column| column.name().as_str())
                .collect::<Vec<_>>(),
        ),
        rows: frame.height(),
        zone: frame
            .columns()
            .iter()
            .find_map(|column| match column.dtype() {
                DataType::Datetime(_, zone) => zone.as_ref()?.parse().ok(),
                _ => None,
            }),
        columns: parallel::try_map(frame.into_columns(), typed)?,
        lines: None,
    })
}

/// pandas writes a name of several levels as `('Close', 'AAPL')`. The first is enough if it is unique.
fn labels(names: &[&str]) -> Vec<String> {
    let levels = |name: &&str| -> Vec<String> {
        match name.strip_circumfix("('", "')") {
            Some(inner) => inner.split("', '").map(str::to_owned).collect(),
            None => vec![(*name).to_owned()],
        }
    };
    let levels: Vec<Vec<String>> = names.iter().map(levels).collect();
    let label = |own: &Vec<String>| match levels
        .iter()
        .filter(|other| own.len() > 1 && other[0] == own[0])
        .count()
    {
        0 | 1 => own[0].clone(),
        _ => own.join(" "),
    };
    levels.iter().map(label).collect()
}

fn typed(series: Series) -> Result<Typed> {
    let wholes = || {
        anyhow::Ok(
            series
                .to_physical_repr()
                .cast(&DataType::Int64)?
                .i64()?
                .clone(),
        )
    };
    Ok(match series.dtype() {
        DataType::Float32 | DataType::Float64 | DataType::Decimal(..) => {
            Typed::Reals(reals(series)?.into())
        }
        DataType::Date => times(&wholes()?, |days| days.checked_mul(DAY), None)?,
        DataType::Datetime(unit, zone) => {
            let unit = *unit;
            let micros = move |stored: i64| match unit {
                TimeUnit::Milliseconds => stored.checked_mul(1_000),
                TimeUnit::Microseconds => Some(stored),
                TimeUnit::Nanoseconds => Some(stored.div_euclid(1_000)),
            };
            times(&wholes()?, micros, zone.as_ref().map(|zone| zone.as_str()))?
        }
        DataType::Time => {
            let clock = |nanos: i64| NaiveTime::MIN + chrono::TimeDelta::nanoseconds(nanos);
            Typed::words(
                converted(&wholes()?, Cow::from(""), |nanos| {
                    clock(nanos).to_string().into()
                })
                .into_iter(),
            )
        }
        kind if kind.is_integer() || kind.is_bool() => {
            let wholes = wholes()?;
            let reals = converted(&wholes, f64::NAN, |value| value as f64);
            // Long ids and epochs need every digit.
            if any(&reals, |value| value.abs() >= EXACT_WHOLES) {
                Typed::Wholes(converted(&wholes, None, Some))
            } else {
                Typed::Reals(reals.into())
            }
        }
        DataType::String | DataType::Categorical(..) | DataType::Enum(..) => Typed::words(
            series
                .cast(&DataType::String)?
                .str()?
                .iter()
                .map(|cell| Cow::from(cell.unwrap_or(""))),
        ),
        _ => Typed::Unread,
    })
}

/// In the memory that the column has, unless a caller's frame shares it.
fn reals(series: Series) -> Result<Vec<f64>> {
    let floats = series.cast(&DataType::Float64)?;
    let array = floats.f64()?.rechunk().downcast_as_array().clone();
    drop(floats);
    drop(series);
    let (_, values, validity) = array.into_inner();
    let mut values = values.to_vec();
    for value in &mut values {
        *value = if value.abs() < LARGEST {
            *value
        } else {
            f64::NAN
        };
    }
    mark_nulls(&mut values, validity.iter().flatten(), &f64::NAN);
    Ok(values)
}

fn mark_nulls<T: Clone>(values: &mut [T], are_there: impl Iterator<Item = bool>, missing: &T) {
    for (value, is_there) in values.iter_mut().zip(are_there) {
        if !is_there {
            value.clone_from(missing);
        }
    }
}

/// Each of `values` through `convert`, or `missing`.
fn converted<T: PolarsNumericType, U: Clone>(
    values: &ChunkedArray<T>,
    missing: U,
    convert: impl Fn(T::Native) -> U,
) -> Vec<U> {
    let mut all = Vec::with_capacity(values.len());
    for chunk in values.downcast_iter() {
        let start = all.len();
        all.extend(
            chunk
                .values()
                .as_slice()
                .iter()
                .map(|&value| convert(value)),
        );
        mark_nulls(
            &mut all[start..],
            chunk.validity().into_iter().flatten(),
            &missing,
        );
    }
    all
}

enum Zone {
    Named(chrono_tz::Tz),
    Fixed(FixedOffset),
}

/// `micros` turns a stored number into microseconds since 1970, in UTC if there is a `zone`.
fn times(
    stored: &Int64Chunked,
    micros: impl Fn(i64) -> Option<i64> + Send + Sync + 'static,
    zone: Option<&str>,
) -> Result<Typed> {
    let parse = |name: &str| {
        let zone = name
            .parse()
            .map(Zone::Named)
            .ok()
            .or_else(|| name.parse().map(Zone::Fixed).ok());
        zone.with_context(|| format!("its time zone `{name}` is unknown"))
    };
    let zone = zone.map(parse).transpose()?;
    let stored = stored.rechunk().downcast_as_array().clone();
    let time = move |row: usize| {
        let micros = micros(stored.get(row)?)?;
        let Some(zone) = &zone else {
            return Time::of_micros(micros);
        };
        let utc = DateTime::from_timestamp_micros(micros)?.naive_utc();
        let offset = match zone {
            Zone::Named(zone) => zone.offset_from_utc_datetime(&utc).fix(),
            Zone::Fixed(offset) => *offset,
        };
        Some(Time::clock(
            utc.checked_add_offset(offset)?,
            Some(offset.local_minus_utc()),
        ))
    };
    Ok(Typed::Times(Box::new(time)))
}

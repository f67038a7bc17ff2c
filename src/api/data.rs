//! The rows that a program hands over.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use polars::prelude::{Column, DataFrame};

use crate::data::Source;

/// The target's name where only values are given.
const VALUES: &str = "y";

/// One or more series, and the column to forecast. They are read as the program reads a file.
#[derive(Clone, Debug)]
pub struct Data {
    pub(super) source: Source,
    pub(super) target: String,
}

impl Data {
    /// One series without dates, oldest first. NaN is a missing value.
    pub fn from_values(values: &[f64]) -> Result<Self> {
        let steps: Vec<i64> = (1..=values.len() as i64).collect();
        Self::beside(Column::new("step".into(), steps), values)
    }

    /// One series, with a date such as `2025-01-23` or `2025-01-23T09:00:00` for each value.
    pub fn from_dated(dates: &[impl ToString], values: &[f64]) -> Result<Self> {
        let dates: Vec<String> = dates.iter().map(ToString::to_string).collect();
        Self::beside(Column::new("date".into(), dates), values)
    }

    fn beside(times: Column, values: &[f64]) -> Result<Self> {
        let columns = vec![times, Column::new(VALUES.into(), values)];
        Ok(Self::from_frame(
            DataFrame::new(values.len(), columns)?,
            VALUES,
        ))
    }

    /// A table. Its dates and any id column are found as in a file, or named in the [`Builder`](crate::Builder).
    pub fn from_frame(frame: DataFrame, target: &str) -> Self {
        Self {
            source: Source::Frame(Arc::new(frame)),
            target: target.to_owned(),
        }
    }

    /// A file of any form that the program reads.
    pub fn from_file(path: impl Into<PathBuf>, target: &str) -> Self {
        Self {
            source: Source::File(path.into()),
            target: target.to_owned(),
        }
    }
}

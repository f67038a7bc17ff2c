//! From a file as it was saved to a sheet of named columns of numbers, dates and text.

mod dates;
mod delimited;
mod grid;
mod layout;
mod numbers;
mod numeric_dates;
mod parquet;
mod sheet;
mod source;
mod timeline;
mod workbook;
mod written_dates;

pub(crate) use layout::Kind;
pub(crate) use numbers::Mark;
pub(crate) use sheet::{ReadOptions, Sheet, Stray};
pub(crate) use source::{Source, read_text};

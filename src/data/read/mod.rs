//! From a file as it was saved to a sheet of named columns of numbers, dates and text.

mod archive;
mod cells;
mod date_column;
mod date_parts;
mod dates;
mod delimited;
mod fiscal;
mod frame;
mod grid;
mod layout;
mod numbers;
mod numeric_dates;
mod options;
mod parsed;
mod sheet;
mod source;
mod stacked;
mod timeline;
mod values;
mod weeks;
mod wide;
mod workbook;
mod written_dates;
mod years;

pub(crate) use layout::Kind;
pub(crate) use numbers::Mark;
pub(crate) use options::ReadOptions;
pub(crate) use parsed::{Stray, Values};
pub(crate) use sheet::{Groups, Sheet};
pub(crate) use source::{Part, Source, read_text};
pub(crate) use timeline::Timeline;
pub(crate) use wide::VALUE;

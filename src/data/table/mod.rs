//! A file as dated, sorted series, with every value as the file has it.

mod bars;
mod build;
mod codes;
mod columns;
mod gather;
mod ids;
mod order;
mod planned;
mod quality;
mod repeats;
mod target;
mod uses;

pub(crate) use columns::{Numbers, Stretch, Table, Usage};
pub(crate) use gather::{Aggregate, GATHER_HELP, Gathering};
pub(crate) use quality::copied_opens;

//! What people and programs read: terminal tables, CSV, JSON, plots and HTML.

mod axis;
mod chart;
mod charts;
mod csv;
mod evaluation;
mod figures;
mod files;
mod html;
mod png;
mod svg;
mod tables;
mod terminal;

pub(crate) use self::chart::{Chart, Line, Point, Style, numbered};
pub(crate) use self::csv::{plain_csv, totals_csv};
pub(crate) use self::png::{chart_png, matrix_png};
pub(crate) use charts::fan_chart;
pub(crate) use figures::{decimals_for, fixed};
pub(crate) use tables::TextTable;
pub(crate) use terminal::{evaluation_text, record_text, wrap};

pub(crate) use evaluation::{Evaluation, Provenance};
pub(crate) use files::{File, json};

//! What people and programs read: terminal tables, CSV, JSON, plots, HTML and workbooks.

mod axis;
mod chart;
mod charts;
mod csv;
mod evaluation;
mod figures;
mod files;
mod fonts;
mod glossary;
mod html;
mod outlook;
mod outlook_tables;
mod paths;
mod png;
mod roster;
mod svg;
mod tables;
mod terminal;
mod workbook;

pub(crate) use evaluation::{Evaluation, Provenance};
pub(crate) use figures::{decimals_for, fixed};
pub(crate) use files::{File, json};
pub(crate) use outlook::Outlook;
pub(crate) use tables::TextTable;
pub(crate) use terminal::{evaluation_text, outlook_text, tracking_text, wrap};

pub(crate) use self::chart::{Chart, Line, Point, Style, numbered};
pub(crate) use self::csv::plain_csv;
pub(crate) use self::png::{chart_png, matrix_png};

//! Text for a terminal of 100 columns.

use std::fmt;

use comfy_table::{CellAlignment, ColumnConstraint, LineStyle, Table, TableStyle, Width};

use super::outlook::Outlook;
use super::outlook_tables;
use super::tables::{self, TextTable};
use crate::scoring::Scores;

const COLUMNS: usize = 100;

/// Whoever asks for a level above this one has its tails in mind.
const VALUE_AT_RISK: f64 = 95.0;

// Longer tables by step or fold are left to the report.
const STEPS_SHOWN: usize = 6;
const MOST_FOLDS: usize = 24;

// More forecasts, or series, than these are left to the files.
const ROWS_SHOWN: usize = 60;
const SERIES_SHOWN: usize = 10;

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printable = |cells: &Vec<String>| {
            cells
                .iter()
                .map(|cell| cell.replace(char::is_control, " "))
                .collect::<Vec<_>>()
        };
        let mut table = Table::new();
        table.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
        table
            .set_header(printable(&self.header))
            .add_rows(self.rows.iter().map(printable));
        let widths = table.column_max_content_widths();
        let figures: u16 = widths
            .iter()
            .skip(1)
            .map(|width| width.saturating_add(2))
            .fold(0, u16::saturating_add);
        for (index, column) in table.column_iter_mut().enumerate() {
            if index == 0 {
                // Long names wrap, so that the figures still fit.
                let room = (COLUMNS as u16).saturating_sub(figures).max(14);
                column
                    .set_padding((0, 0))
                    .set_constraint(ColumnConstraint::UpperBoundary(Width::Fixed(room)));
            } else {
                column
                    .set_padding((2, 0))
                    .set_cell_alignment(CellAlignment::Right);
            }
        }
        writeln!(f, "{}", table.trim_fmt())
    }
}

/// Breaks a paragraph at spaces, and indents its later lines.
pub(crate) fn wrap(paragraph: &str) -> String {
    let mut text = String::new();
    let mut width = 0;
    for word in paragraph.split(' ') {
        let length = word.chars().count();
        if width > 0 {
            let gap = if width + 1 + length > COLUMNS {
                "\n  "
            } else {
                " "
            };
            width = if gap == " " { width + 1 } else { 2 };
            text.push_str(gap);
        }
        text.extend(word.chars().filter(|c| !c.is_control()));
        width += length;
    }
    text + "\n"
}

pub(crate) fn evaluation_text(scores: &Scores) -> String {
    let mut text = format!(
        "{}\n{}",
        wrap(&tables::scope(scores)),
        tables::accuracy(scores)
    );
    text += &wrap(tables::TEST_NOTE);
    if scores.series > 1 {
        text += &wrap(tables::PANEL_NOTE);
    }
    text.extend(scores.notes.iter().map(|note| wrap(note)));
    if let Some(mut table) = tables::breakdown(scores, "step", |model| &model.by_step) {
        if table.rows.len() > STEPS_SHOWN {
            let last = table.rows.len() - 1;
            table.rows = (0..STEPS_SHOWN)
                .map(|index| table.rows[index * last / (STEPS_SHOWN - 1)].clone())
                .collect();
        }
        text += &format!("\n{table}");
    }
    let folds = tables::breakdown(scores, "fold", |model| &model.by_fold);
    text.extend(
        folds
            .filter(|table| table.rows.len() <= MOST_FOLDS)
            .map(|table| format!("\n{table}")),
    );
    text += &trading_text(scores);
    text.extend(tables::tails(scores, VALUE_AT_RISK).map(|table| format!("\n{table}")));
    text.extend(tables::totals(scores).map(|table| format!("\n{table}")));
    for (name, model) in scores
        .models
        .iter()
        .filter(|(_, model)| !model.verdict.is_empty())
    {
        text += "\n";
        text.extend(model.verdict.iter().map(|sentence| wrap(sentence)));
        if let (false, Some(description)) = (model.weights.is_empty(), &model.description) {
            text += &wrap(&format!(
                "{name} = {description}{}.",
                if scores.folds.is_empty() {
                    ""
                } else {
                    " in the last fold"
                }
            ));
        }
    }
    text.extend(
        scores
            .ranking
            .iter()
            .map(|sentence| format!("\n{}", wrap(sentence))),
    );
    text
}

fn trading_text(scores: &Scores) -> String {
    scores
        .trading
        .iter()
        .map(|trading| {
            format!(
                "\n{}{}",
                tables::trading(trading),
                wrap(&tables::trading_note(trading))
            )
        })
        .collect()
}

/// An evaluation, with how its intervals held.
pub(crate) fn tracking_text(scores: &Scores) -> String {
    evaluation_text(scores)
        + &tables::intervals(scores)
            .map(|table| format!("\n{table}"))
            .unwrap_or_default()
}

pub(crate) fn outlook_text(outlook: &Outlook) -> String {
    let covariates: String = outlook
        .covariates
        .iter()
        .map(|(name, end)| format!(", with {name} as of {end}"))
        .collect();
    let mut text = wrap(&format!(
        "{}: {} as of {}{covariates}",
        outlook.data, outlook.target, outlook.origin
    ));
    for (name, until) in &outlook.trained_until {
        text.extend(
            until
                .filter(|&until| until < outlook.origin)
                .map(|until| wrap(&format!("{name} was trained on rows up to {until}."))),
        );
    }
    let has_choice = outlook.trained_until.len() > 1;
    text += &match &outlook.roster()[..] {
        [only] if has_choice => {
            shortened(outlook_tables::by_model(only), ROWS_SHOWN, "forecast.csv")
        }
        [only] => shortened(outlook_tables::path(only), ROWS_SHOWN, "forecast.csv"),
        roster => shortened(
            outlook_tables::summary(outlook, roster),
            SERIES_SHOWN,
            "report.html",
        ),
    };
    text.extend(
        outlook_tables::totals(outlook).map(|table| shortened(table, SERIES_SHOWN, "totals.csv")),
    );
    text.extend(outlook.test.iter().map(|test| trading_text(&test.scores)));
    text += "\n";
    if has_choice {
        text += &wrap(&format!(
            "The plot, the report and the workbook go by {}.",
            outlook.recommended
        ));
    }
    let mut sentences = outlook_tables::trust(outlook);
    if sentences.is_empty() {
        sentences.push(outlook_tables::untested(outlook));
    }
    text.extend(
        sentences
            .iter()
            .chain(&outlook.notes)
            .map(|sentence| wrap(sentence)),
    );
    // What was cleaned or guessed has been said as the file was read.
    text += &format!("\n{}", wrap(&outlook.extent));
    text.extend(outlook.describe(&outlook.recommended).as_deref().map(wrap));
    text
}

/// Its first `most` rows, and which `file` has the others.
fn shortened(mut table: TextTable, most: usize, file: &str) -> String {
    let rest = table.rows.split_off(most.min(table.rows.len())).len();
    format!("\n{table}")
        + &if rest > 0 {
            format!("{rest} more are in {file}.\n")
        } else {
            String::new()
        }
}

//! Text for a terminal of 100 columns.

use std::fmt;

use comfy_table::{CellAlignment, ColumnConstraint, LineStyle, Table, TableStyle, Width};

use super::figures::{decimals_for, fixed};
use super::tables::{self, TextTable};
use crate::scoring::Scores;
use crate::words::list;

const COLUMNS: usize = 100;

// Longer tables by step or fold are left to the report.
const STEPS_SHOWN: usize = 6;
const MOST_FOLDS: usize = 24;

const MOST_LEVELS: usize = 3;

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

/// How one model did against the strongest baseline, and whether its intervals held.
pub(crate) fn record_text(scores: &Scores, name: &str) -> String {
    let model = &scores.models[name];
    let mae = model.metrics.mae;
    let miss = match model.metrics.mape {
        Some(mape) => format!("{} ({mape:.1}%)", fixed(mae, decimals_for(mae, 3))),
        None => fixed(mae, decimals_for(mae, 3)),
    };
    let held = model.intervals.iter().filter_map(|(level, own)| {
        Some(format!(
            "its {level}% interval held {:.0}%",
            100.0 * own.coverage?
        ))
    });
    let record = format!(
        "Tested on {} to {}, which it had not seen, it missed by {miss} on average; {} of the outcomes.",
        scores.first_date,
        scores.last_date,
        list(held, MOST_LEVELS)
    );
    wrap(&record)
        + &model
            .verdict
            .first()
            .map(|sentence| wrap(sentence))
            .unwrap_or_default()
}

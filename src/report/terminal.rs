//! Text for a terminal of 100 columns.

use std::fmt;

use comfy_table::{CellAlignment, ColumnConstraint, LineStyle, Table, TableStyle, Width};

use super::tables::{self, TextTable};
use crate::scoring::Scores;

const COLUMNS: usize = 100;

/// Longer tables by step or fold are left to the report.
const MOST_ROWS: usize = 24;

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
    text += "DM is the Diebold-Mariano test against naive (negative is better), and p its two-sided p-value.\n";
    if scores.series > 1 {
        text += "MAE, RMSE and MSE pool series of different sizes; MASE and the verdicts are free of scale.\n";
    }
    text.extend(scores.notes.iter().map(|note| wrap(note)));
    let breakdowns = [
        tables::breakdown(scores, "step", |model| &model.by_step),
        tables::breakdown(scores, "fold", |model| &model.by_fold),
    ];
    for (mut table, by_step) in breakdowns
        .into_iter()
        .zip([true, false])
        .filter_map(|(table, by_step)| Some((table?, by_step)))
    {
        if by_step && table.rows.len() > 6 {
            let last = table.rows.len() - 1;
            table.rows = (0..6)
                .map(|index| table.rows[index * last / 5].clone())
                .collect();
        }
        if table.rows.len() <= MOST_ROWS {
            text += &format!("\n{table}");
        }
    }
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
    text
}

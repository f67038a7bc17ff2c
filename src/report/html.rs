//! `report.html`: one file that makes no outside request and runs no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::Chart;
use super::svg::figure;
use super::tables::{self, TextTable};
use super::{Evaluation, charts};
use crate::scoring::Outcome;

/// Longer tables are cut; `metrics.json` has every row.
const MOST_ROWS: usize = 200;

/// The charts that are files of their own too.
pub(super) struct Plots {
    pub predictions: Chart,
    pub changes: Chart,
    pub loss: Option<Chart>,
    pub cumulative_loss: Option<Chart>,
}

pub(super) fn page(evaluation: &Evaluation, plots: &Plots) -> String {
    let Evaluation {
        scores,
        table: forecasts,
        provenance,
        ..
    } = evaluation;
    let drawn = |chart: Option<&Chart>| html! { @if let Some(chart) = chart { (figure(chart)) } };
    let folded = |summary: &str, rows: Option<TextTable>| html! { @if let Some(rows) = rows { details { summary { (summary) } (table(&rows)) } } };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Forecasts of " (scores.target) " in " (scores.data) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "Forecasts of " (scores.target) }
                p.muted { (tables::scope(scores)) }
                h2 { "Verdict" }
                @for (name, cause) in &scores.left_out { p.verdict { (name) " is left out: " (cause) "." } }
                @if let Some(ranking) = &scores.ranking { p { b { (ranking) } } }
                @for model in scores.models.values().filter(|model| !model.verdict.is_empty()) {
                    p.verdict.wins[model.against.values().all(|result| result.outcome == Outcome::Beats)] { (model.verdict.join(" ")) }
                }
                p.muted {
                    "The p-values are " (if scores.test.one_sided { "one" } else { "two" }) "-sided Diebold-Mariano tests that allow for errors "
                    "that persist, with Holm's correction over the models that are not baselines. An interval holds the gains that its test does not reject."
                }
                h2 { "Accuracy" }
                (table(&tables::accuracy(scores)))
                p.muted { (tables::TEST_NOTE) " " @if scores.series > 1 { (tables::PANEL_NOTE) " " } (scores.notes.join(" ")) }
                h2 { "Forecasts" }
                (figure(&plots.predictions))
                @if let Some(intervals) = tables::intervals(scores) { (table(&intervals)) }
                @if let Some(totals) = tables::totals(scores) { (table(&totals)) }
                (figure(&plots.changes))
                h2 { "When and where each model won" }
                (drawn(plots.cumulative_loss.as_ref()))
                (drawn(charts::breakdown(forecasts, scores, "fold", |model| &model.by_fold).as_ref()))
                (folded("Table by fold", tables::breakdown(scores, "fold", |model| &model.by_fold)))
                (drawn(charts::breakdown(forecasts, scores, "step", |model| &model.by_step).as_ref()))
                (folded("Table by step", tables::breakdown(scores, "step", |model| &model.by_step)))
                (folded("Table by series", tables::breakdown(scores, "series", |model| &model.by_series)))
                (table(&tables::tests(scores)))
                p.muted {
                    "The 90% Model Confidence Set holds the models whose p is at least 0.1. "
                    "Direction p is the Pesaran-Timmermann test of one-step calls."
                }
                (folded("Every pair of models", Some(tables::pairs(scores))))
                h2 { "Residual checks" }
                (table(&tables::residuals(scores)))
                (drawn(charts::autocorrelation(forecasts, scores).as_ref()))
                @if let Some(importance) = tables::importance(scores) {
                    h2 { "Which input mattered" }
                    p.muted { "The change in MAE when one feature's window is taken from another recent origin." }
                    (table(&importance))
                }
                @if scores.models.values().any(|model| model.description.is_some()) {
                    h2 { "Models" }
                    ul { @for (name, model) in &scores.models { @if let Some(text) = &model.description { li { b { (name) } ": " (text) } } } }
                    (drawn(plots.loss.as_ref()))
                }
                @if !evaluation.data_notes.is_empty() {
                    h2 { "What was assumed or cleaned" }
                    ul { @for note in &evaluation.data_notes { li { (note) } } }
                }
                h2 { "To repeat this run" }
                p { "lstm-forecast " (provenance.version) " on " (scores.data) ", whose rows have the digest " code { (provenance.data_digest) } "." }
                @for text in [&provenance.config, &provenance.overrides.join("\n")] { @if !text.is_empty() { pre { (text) } } }
            }
        }
    };
    page.into_string()
}

fn table(table: &TextTable) -> Markup {
    html! {
        div.scroll {
            table {
                thead { tr { @for name in &table.header { th { (name) } } } }
                tbody { @for row in table.rows.iter().take(MOST_ROWS) { tr { th { (row[0]) } @for cell in &row[1..] { td { (cell) } } } } }
            }
        }
        @if table.rows.len() > MOST_ROWS { p.muted { "The first " (MOST_ROWS) " of " (table.rows.len()) " rows; metrics.json has them all." } }
    }
}

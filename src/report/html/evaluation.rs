//! The page of a test.

use anyhow::Result;
use maud::{Html, html};

use super::browser::browser;
use super::frame::{bare_table, notes, page, provenance, table};
use crate::report::chart::Chart;
use crate::report::charts::{self, MOST_POINTS};
use crate::report::evaluation::Evaluation;
use crate::report::roster::Listed;
use crate::report::svg::{figure, light_figure};
use crate::report::tables::{self, TextTable};
use crate::scoring::Scores;
use crate::words::left_out;

/// The dates of each series of a panel that are drawn.
const PANEL_POINTS: usize = 80;

pub(crate) fn evaluation_page(evaluation: &Evaluation, roster: &[Listed]) -> Result<String> {
    let scores = &evaluation.scores;
    let view = |listed: &Listed| match roster.len() {
        1 => figure(&listed.view.predictions(MOST_POINTS)),
        _ => light_figure(&listed.view.predictions(PANEL_POINTS)),
    };
    let body = html! {
        h2 { "Verdict" }
        (verdicts(scores))
        h2 { "Accuracy" }
        (accuracy(scores))
        h2 { "Forecasts" }
        (browser(roster, view)?)
        (intervals(scores))
        @if let [only] = roster { (figure(&only.view.changes())) }
        (trading(evaluation))
        (checks(evaluation))
        (notes(&evaluation.data_notes))
        (provenance(&evaluation.provenance, &scores.data))
    };
    Ok(page(
        &format!("Forecasts of {}", scores.target),
        &tables::scope(scores),
        body,
    ))
}

fn drawn(chart: Option<Chart>) -> Html {
    chart.as_ref().map_or_default(figure)
}

fn shown(rows: Option<TextTable>) -> Html {
    rows.as_ref().map_or_default(table)
}

fn folded(summary: &str, rows: Option<TextTable>) -> Html {
    html! { @if rows.is_some() { details { summary { (summary) } (shown(rows)) } } }
}

pub(super) fn verdicts(scores: &Scores) -> Html {
    html! {
        @for (name, cause) in &scores.left_out { p.verdict { (left_out(name, cause)) } }
        @if let Some(ranking) = &scores.ranking { p { b { (ranking) } } }
        @for model in scores.models.values().filter(|model| !model.verdict.is_empty()) {
            p.verdict.wins[model.beats_baselines()] { (model.verdict.join(" ")) }
        }
        p.muted {
            "The baselines are the obvious forecasts: naive repeats the last value, seasonal-naive the last season, and "
            "smoothed-mean a running average. p is the chance of so large a difference between two that are equally good, from a "
            (if scores.test.one_sided { "one" } else { "two" })
            "-sided Diebold-Mariano test that allows for errors that persist and for the number of models."
        }
    }
}

pub(super) fn accuracy(scores: &Scores) -> Html {
    html! {
        (table(&tables::accuracy(scores)))
        p.muted {
            @if scores.series > 1 { (tables::PANEL_NOTE) " " }
            (scores.notes.join(" "))
        }
    }
}

pub(super) fn intervals(scores: &Scores) -> Html {
    html! {
        (shown(tables::intervals(scores)))
        (shown(tables::totals(scores)))
        (folded("Tests of each tail, as of a value at risk", tables::tails(scores, 0.0)))
    }
}

pub(super) fn trading(evaluation: &Evaluation) -> Html {
    html! {
        @if let Some(trading) = &evaluation.scores.trading {
            h2 { "Trading" }
            p { (tables::trading_note(trading)) }
            (table(&tables::trading(trading)))
            (drawn(charts::equity(evaluation)))
        }
    }
}

/// What a specialist would go on to ask.
pub(super) fn checks(evaluation: &Evaluation) -> Html {
    let Evaluation {
        scores,
        table: forecasts,
        ..
    } = evaluation;
    html! {
        h2 { "When and where each model won" }
        (drawn(charts::cumulative_loss(evaluation)))
        (drawn(charts::breakdown(forecasts, scores, "fold", |model| &model.by_fold)))
        (folded("Table by fold", tables::breakdown(scores, "fold", |model| &model.by_fold)))
        (drawn(charts::breakdown(forecasts, scores, "step", |model| &model.by_step)))
        (folded("Table by step", tables::breakdown(scores, "step", |model| &model.by_step)))
        (folded("Table by series", tables::breakdown(scores, "series", |model| &model.by_series)))
        (table(&tables::tests(scores)))
        (folded("Every pair of models", Some(tables::pairs(scores))))
        h2 { "Residual checks" }
        (table(&tables::residuals(scores)))
        (drawn(charts::autocorrelation(forecasts, scores)))
        @if let Some(importance) = tables::importance(scores) {
            h2 { "Which input mattered" }
            p.muted { "The change in MAE when a feature's window is taken from another recent origin, or a known input's effect is left out." }
            (bare_table(&importance))
        }
        @if scores.models.values().any(|model| model.description.is_some()) {
            h2 { "The models that were tested" }
            ul {
                @for (name, model) in &scores.models {
                    @if let Some(text) = &model.description { li { b { (name) } ": " (text) } }
                }
            }
            (drawn(charts::loss_curves(evaluation)))
        }
    }
}

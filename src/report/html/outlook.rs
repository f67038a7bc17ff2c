//! The page of a forecast: the forecast, how far to trust it, and what was assumed.

use anyhow::Result;
use maud::{Html, html};

use super::browser::browser;
use super::evaluation::{accuracy, checks, intervals, trading, verdicts};
use super::frame::{bare_table, notes, page, provenance};
use crate::report::charts::MOST_POINTS;
use crate::report::evaluation::Evaluation;
use crate::report::figures::grouped;
use crate::report::outlook::Outlook;
use crate::report::outlook_tables::{path, totals, trust, untested};
use crate::report::roster::Listed;
use crate::report::svg::{figure, light_figure};
use crate::words::{count, left_out};

/// A longer table starts folded.
const OPEN_ROWS: usize = 14;

pub(crate) fn outlook_page(outlook: &Outlook, roster: &[Listed]) -> Result<String> {
    let is_panel = roster.len() > 1;
    let view = |listed: &Listed| {
        let fan = listed.view.fan(outlook.history(listed));
        html! {
            (if is_panel { light_figure(&fan) } else { figure(&fan) })
            @if let Some(test) = listed.test.filter(|_| is_panel) {
                p.muted { "In the test, its forecasts missed by " (grouped(test.mae, listed.decimals)) " on average." }
            }
            details open[!is_panel && listed.view.rows.len() <= OPEN_ROWS] {
                summary { "The figures, date by date" }
                (bare_table(&path(listed)))
            }
        }
    };
    let body = html! {
        (browser(roster, view)?)
        @if let Some(note) = outlook.stand_ins(roster) { p { (note) } }
        p.muted { "An 80% interval should hold the outcome four times in five. The bands show the intervals." }
        @if let Some(totals) = totals(outlook) {
            h2 { "Totals" }
            p.muted { "Each has an interval from its own past errors. Adding the bounds of its parts would make it far too wide." }
            div.tall { (bare_table(&totals)) }
        }
        h2 { "How far to trust it" }
        @match &outlook.test {
            Some(test) => (tested(outlook, test)),
            None => p.verdict { (untested(outlook)) },
        }
        (notes(&assumptions(outlook)))
        @if let Some(test) = &outlook.test {
            details.part { summary { "More on the test" } (intervals(&test.scores)) (checks(test)) }
        }
        (provenance(&outlook.provenance, &outlook.data))
    };
    let series = if is_panel {
        format!("{}, ", count(roster.len(), "series"))
    } else {
        String::new()
    };
    let scope = format!(
        "{}: {series}{} ahead of {}, by the model “{}”",
        outlook.data,
        count(outlook.table.horizon(), "step"),
        outlook.origin,
        outlook.recommended
    );
    Ok(page(
        &format!("Forecast of {}", outlook.target),
        &scope,
        body,
    ))
}

/// Without the failed models that the verdicts have named.
fn assumptions(outlook: &Outlook) -> Vec<String> {
    let mut assumptions = outlook.assumptions();
    for (model, cause) in outlook.test.iter().flat_map(|test| &test.scores.left_out) {
        assumptions.retain(|sentence| *sentence != left_out(model, cause));
    }
    assumptions
}

fn tested(outlook: &Outlook, test: &Evaluation) -> Html {
    html! {
        @if let Some(record) = trust(outlook).first() { p { (record) } }
        (verdicts(&test.scores))
        @if let Some(biggest) = test.roster().first() { (figure(&biggest.view.predictions(MOST_POINTS))) }
        (accuracy(&test.scores))
        (trading(test))
    }
}

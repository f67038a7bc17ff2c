//! Lets a reader find any series of a panel. Each is drawn here, and packed until it is asked for.

use std::io::Write;

use anyhow::Result;
use base64::prelude::*;
use flate2::Compression;
use flate2::write::GzEncoder;
use maud::json::Json;
use maud::{Html, html};
use serde::Serialize;

use super::frame::SCRIPT;
use crate::report::figures::{fixed, grouped};
use crate::report::roster::Listed;
use crate::{parallel, sorting};

/// More would make a file too large to send. Half are then the biggest, and half the worst.
const MOST_SERIES: usize = 10_000;

/// The series that are unpacked together.
const BLOCK: usize = 50;

#[derive(Serialize)]
struct Packed<'a> {
    /// The biggest first.
    series: Vec<Line<'a>>,
    block: usize,
    /// Each a JSON list of markup, in gzip and base64.
    blocks: Vec<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    name: &'a str,
    size: String,
    error: Option<f64>,
    mase: String,
}

fn error(listed: &Listed) -> Option<f64> {
    listed.test?.mase
}

/// A lone series is simply shown. Without scripts, so is a panel's biggest.
pub(super) fn browser(roster: &[Listed], view: impl Fn(&Listed) -> Html + Sync) -> Result<Html> {
    let [first, _, ..] = roster else {
        return Ok(roster.first().map_or_default(view));
    };
    let mut kept: Vec<&Listed> = roster.iter().collect();
    if kept.len() > MOST_SERIES {
        sorting::by(&mut kept[MOST_SERIES / 2..], |a, b| {
            error(b).unwrap_or(0.0).total_cmp(&error(a).unwrap_or(0.0))
        });
        kept.truncate(MOST_SERIES);
        sorting::by(&mut kept, |a, b| b.level.abs().total_cmp(&a.level.abs()));
    }
    let pack = |block: &[&Listed]| {
        let views = Vec::from_iter(block.iter().map(|listed| view(listed).into_string()));
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all(&serde_json::to_vec(&views)?)?;
        anyhow::Ok(BASE64_STANDARD.encode(encoder.finish()?))
    };
    let lines = kept.iter().map(|listed| Line {
        name: listed.view.name(),
        size: grouped(listed.level, listed.decimals),
        error: error(listed),
        mase: fixed(error(listed), 2),
    });
    let packed = Packed {
        series: lines.collect(),
        block: BLOCK,
        blocks: parallel::try_map(kept.chunks(BLOCK), pack)?,
    };
    Ok(html! {
        div #browser {
            div #view aria-live="polite" { (view(first)) }
            div #picker hidden {
                div.controls {
                    input #find type="search" aria-label="Find a series" placeholder={ "Find among " (kept.len()) " series" };
                    select #order aria-label="Order" {
                        option value="size" { "Biggest first" }
                        option value="error" { "Worst first" }
                        option value="name" { "By name" }
                    }
                }
                div.line.muted { span { "series" } span { "mean" } span { "MASE" } }
                div #list {}
                p.muted {
                    "“Mean” is that of the forecasts. MASE is the test's average miss over that of repeating the last value, or season; lower is better."
                    @if kept.len() < roster.len() { " These are the biggest and the worst of " (roster.len()) " series; the CSV files have all." }
                }
            }
        }
        script #packed type="application/json" { (Json(&packed)) }
        script { (Html::from_already_escaped_const(SCRIPT)) }
    })
}

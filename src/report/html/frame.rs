//! What every page is made of.

use base64::prelude::*;
use maud::{DOCTYPE, Html, html};
use sha2::{Digest, Sha256};

use crate::report::evaluation::Provenance;
use crate::report::glossary::explain;
use crate::report::tables::TextTable;

/// Longer tables are cut.
const MOST_ROWS: usize = 400;

pub(super) const SCRIPT: &str = include_str!("browser.js");

/// The policy lets no script run but our own.
pub(super) fn page(title: &str, scope: &str, body: Html) -> String {
    let policy = format!(
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{}'",
        BASE64_STANDARD.encode(Sha256::digest(SCRIPT))
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { (title) }
                style { (Html::from_already_escaped_const(include_str!("report.css"))) }
            }
            body {
                h1 { (title) }
                p.muted { (scope) }
                (body)
            }
        }
    };
    page.into_string()
}

pub(super) fn bare_table(table: &TextTable) -> Html {
    html! {
        div.scroll {
            table {
                thead { tr { @for name in &table.header { th { (name) } } } }
                tbody {
                    @for row in table.rows.iter().take(MOST_ROWS) {
                        tr { th { (row[0]) } @for cell in &row[1..] { td { (cell) } } }
                    }
                }
            }
        }
        @if table.rows.len() > MOST_ROWS {
            p.muted { "The first " (MOST_ROWS) " of " (table.rows.len()) " rows; the CSV and JSON files have them all." }
        }
    }
}

/// With what its measures mean.
pub(super) fn table(table: &TextTable) -> Html {
    html! {
        (bare_table(table))
        ul.terms {
            @for entry in explain(&table.header) { li { b { (entry.term) } ": " (entry.meaning) } }
        }
    }
}

pub(super) fn notes(notes: &[String]) -> Html {
    html! {
        @if !notes.is_empty() {
            h2 { "What was assumed, cleaned or left out" }
            ul { @for note in notes { li { (note) } } }
        }
    }
}

pub(super) fn provenance(provenance: &Provenance, data: &str) -> Html {
    html! {
        details.part {
            summary { "To repeat this run" }
            p {
                "lstm-forecast " (provenance.version) " on " (data) ", whose rows have the digest "
                code { (provenance.data_digest) } "."
            }
            @for text in [&provenance.config, &provenance.overrides.join("\n")] {
                @if !text.is_empty() { pre { (text) } }
            }
        }
    }
}

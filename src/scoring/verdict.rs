//! The comparisons in plain sentences.

use indexmap::IndexMap;

use super::comparison::{Comparison, Outcome};
use crate::forecast::ForecastTable;
use crate::statistics::mean;

/// Forecasts that stay this close to the last value, relative to the actual moves, only copy it.
const COPYING: f64 = 0.25;

/// A test whose interval still holds a gain this large was too short to rule one out.
const WORTHWHILE: f64 = 0.02;

pub(super) struct Wording<'a> {
    /// "RMSE", or whatever the test's loss amounts to.
    pub measure: &'a str,
    /// "100 days"
    pub evidence: &'a str,
}

pub(crate) fn p_text(p: f64) -> String {
    match p {
        ..0.001 => "p < 0.001".to_owned(),
        ..0.1 => format!("p = {p:.3}"),
        _ => format!("p = {p:.2}"),
    }
}

fn percent(share: f64) -> String {
    // Adding zero turns a negative zero into a plain one.
    let decimals = usize::from(share.abs() < 0.0995);
    format!("{:.decimals$}%", (1_000.0 * share).round() / 10.0 + 0.0)
}

pub(super) fn copies_last_value(table: &ForecastTable, model: usize) -> bool {
    let rows = table
        .rows
        .iter()
        .zip(&table.models[model].values)
        .filter(|(row, _)| row.last.is_finite());
    mean(
        rows.clone()
            .map(|(row, forecast)| (forecast - row.last).abs()),
    ) < COPYING * mean(rows.map(|(row, _)| (row.actual - row.last).abs()))
}

pub(super) fn sentences(
    name: &str,
    against: &IndexMap<String, Comparison>,
    copies: bool,
    wording: &Wording,
) -> Vec<String> {
    let subjects = std::iter::once(name).chain(std::iter::repeat("It"));
    let mut sentences: Vec<String> = subjects
        .zip(against)
        .map(|(subject, (baseline, result))| sentence(subject, baseline, result, wording))
        .collect();
    if copies
        && against
            .values()
            .next()
            .is_some_and(|result| result.outcome != Outcome::Beats)
    {
        sentences.push("It does little more than copy the last value.".to_owned());
    }
    sentences
}

fn sentence(subject: &str, baseline: &str, result: &Comparison, wording: &Wording) -> String {
    let Wording { measure, evidence } = wording;
    let gain = match result.improvement {
        Some(0.0) => {
            return format!("{subject} does not beat {baseline}: their errors are the same.");
        }
        Some(gain) => gain,
        None => return format!("{subject} does not beat {baseline}, which makes no error at all."),
    };
    let effect = format!(
        "{measure} {} {}",
        percent(gain.abs()),
        if gain > 0.0 { "lower" } else { "higher" }
    );
    let bounds = result.interval.map(|[low, high]| {
        if gain > 0.0 {
            [low, high]
        } else {
            [-high, -low]
        }
    });
    let bounds =
        bounds.map(|[low, high]| format!("95% interval {} to {}", percent(low), percent(high)));
    let corrected = if result.p_holm == result.p_value {
        ""
    } else {
        "corrected "
    };
    let support: Vec<String> = bounds
        .into_iter()
        .chain(result.p_holm.map(|p| format!("{corrected}{}", p_text(p))))
        .collect();
    let effect = if support.is_empty() {
        effect
    } else {
        format!("{effect} ({})", support.join("; "))
    };
    let may_gain = result.interval.is_none_or(|[_, high]| high >= WORTHWHILE);
    match result.outcome {
        Outcome::Beats => format!("{subject} beats {baseline}: {effect}."),
        Outcome::Worse => format!("{subject} is worse than {baseline}: {effect}."),
        Outcome::TooShort => {
            format!(
                "{subject} has {effect} than {baseline}, but a test of {evidence} is too short to tell."
            )
        }
        Outcome::Unclear if gain < 0.0 => format!("{subject} does not beat {baseline}: {effect}."),
        Outcome::Unclear if may_gain => {
            format!(
                "{subject} does not clearly beat {baseline}: {effect}; {evidence} are too few to tell."
            )
        }
        Outcome::Unclear => format!("{subject} does not clearly beat {baseline}: {effect}."),
    }
}

//! The comparisons in plain sentences.

use super::TestOptions;
use super::comparison::{Comparison, Outcome};
use super::falling_off::AgainstTest;
use super::judgement::Judgement;
use super::trading::{Performance, Trading};
use crate::data::{DAY, Spacing};
use crate::forecast::ForecastTable;
use crate::statistics::mean;
use crate::words::{count, list};

/// Forecasts that stay this close to the last value, relative to the actual moves, only copy it.
const COPYING: f64 = 0.25;

/// A test whose interval still holds a gain this large was too short to rule one out.
const WORTHWHILE: f64 = 0.02;

/// The models that the sentence on the best one names.
const MOST_CONTENDERS: usize = 4;

pub(super) struct Wording<'a> {
    table: &'a ForecastTable,
    judgement: &'a Judgement,
    /// "RMSE", or whatever the test's loss amounts to.
    pub measure: String,
    /// "100 days"
    evidence: String,
    /// Of the intervals, in percent.
    confidence: usize,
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

impl<'a> Wording<'a> {
    pub(super) fn new(
        table: &'a ForecastTable,
        judgement: &'a Judgement,
        options: &TestOptions,
    ) -> Self {
        let origins = &judgement.losses.origins;
        let is_daily = judgement.losses.overlap == 1
            && origins.len() > 1
            && Spacing::of([&origins[..]]) == Spacing::Microseconds(DAY);
        let scaled = if table.series.len() > 1 {
            "scaled "
        } else {
            ""
        };
        Self {
            table,
            judgement,
            measure: format!("{scaled}{}", options.loss.measure_name()),
            evidence: count(origins.len(), if is_daily { "day" } else { "origin" }),
            confidence: if options.one_sided { 90 } else { 95 },
        }
    }

    fn name(&self, model: usize) -> &str {
        &self.table.models[model].name
    }

    /// Which model is best, or that several cannot be told apart.
    pub(super) fn ranking(&self) -> Option<String> {
        let Judgement {
            best,
            contenders,
            losses,
            ..
        } = self.judgement;
        let best = self.name(*best);
        let measure = &self.measure;
        let others = list(
            contenders.iter().map(|&model| self.name(model)),
            MOST_CONTENDERS,
        );
        (self.table.models.len() > 1).then(|| match contenders.is_empty() {
            _ if !losses.suffice() => format!(
                "{best} has the lowest {measure}, but the test is too short to tell the models \
                 apart."
            ),
            true => format!(
                "{best} is best: its {measure} is clearly lower than that of each of the others."
            ),
            false => {
                format!("{best} has the lowest {measure}, but cannot be told apart from {others}.")
            }
        })
    }

    /// A model's verdict, starting with the strongest baseline.
    pub(super) fn sentences(&self, model: usize, copies: bool) -> Vec<String> {
        let against = &self.judgement.against[model];
        let subjects = std::iter::once(self.name(model)).chain(std::iter::repeat("It"));
        let mut sentences: Vec<String> = subjects
            .zip(against)
            .map(|(subject, (&baseline, result))| {
                self.sentence(subject, self.name(baseline), result)
            })
            .collect();
        let against_naive = self.table.naive().and_then(|naive| against.get(&naive));
        if copies && against_naive.is_some_and(|result| result.outcome != Outcome::Beats) {
            sentences.push("It does little more than copy the last value.".to_owned());
        }
        sentences
    }

    fn sentence(&self, subject: &str, baseline: &str, result: &Comparison) -> String {
        let gain = match result.improvement {
            Some(0.0) => {
                return format!("{subject} does not beat {baseline}: their errors are the same.");
            }
            Some(gain) => gain,
            None => {
                return format!("{subject} does not beat {baseline}, which makes no error at all.");
            }
        };
        let effect = self.effect(gain, result);
        let evidence = &self.evidence;
        let may_gain = result.interval.is_none_or(|[_, high]| high >= WORTHWHILE);
        match result.outcome {
            Outcome::Beats => format!("{subject} beats {baseline}: {effect}."),
            Outcome::Worse => format!("{subject} is worse than {baseline}: {effect}."),
            Outcome::TooShort => {
                let all = self.table.series.len();
                let won = result
                    .series_won
                    .map_or_default(|won| format!(" and is better on {won} of {all} series"));
                format!(
                    "{subject} has {effect} than {baseline}{won}, but a test of {evidence} is too \
                     short to tell."
                )
            }
            Outcome::Unclear if gain < 0.0 => {
                format!("{subject} does not beat {baseline}: {effect}.")
            }
            Outcome::Unclear if may_gain => format!(
                "{subject} does not clearly beat {baseline}: {effect}; {evidence} are too few to \
                 tell."
            ),
            Outcome::Unclear => format!("{subject} does not clearly beat {baseline}: {effect}."),
        }
    }

    /// "RMSE 33% lower (95% interval 14% to 44%; p = 0.016)"
    fn effect(&self, gain: f64, result: &Comparison) -> String {
        let direction = if gain > 0.0 { "lower" } else { "higher" };
        let effect = format!("{} {} {direction}", self.measure, percent(gain.abs()));
        let (Some([low, high]), Some(p)) = (result.interval, result.p_holm) else {
            return effect;
        };
        let [low, high] = if gain > 0.0 {
            [low, high]
        } else {
            [-high, -low]
        }
        .map(percent);
        let corrected = if result.p_holm == result.p_value {
            ""
        } else {
            "corrected "
        };
        format!(
            "{effect} ({}% interval {low} to {high}; {corrected}{})",
            self.confidence,
            p_text(p)
        )
    }
}

/// Whether a win is still there for someone who can only trade after the origin.
pub(super) fn after_entry(trading: &Trading, own: &Performance) -> String {
    let entry = trading.entry;
    if own.turnover == 0.0 {
        return format!(
            "That edge does not survive entering at {entry}: it only repeats the latest price, so \
             there is nothing to trade."
        );
    }
    let Some((sharpe, [low, high])) = own.sharpe.zip(own.sharpe_interval) else {
        return format!(
            "There are too few trades to tell whether that survives entering at {entry}."
        );
    };
    let costs = if trading.cost_bp > 0.0 {
        format!("after {} bp a round trip", trading.cost_bp)
    } else {
        "before costs".to_owned()
    };
    let claim = match sharpe > 0.0 {
        true if own.is_profitable() => "survives",
        true => "does not clearly survive",
        false => "does not survive",
    };
    let limit = own
        .break_even_bp
        .map(|cost| format!(", and a cost of {cost:.1} bp a round trip takes all of the profit"));
    format!(
        "That edge {claim} entering at {entry}: the Sharpe ratio is {sharpe:.1} {costs} (95% \
         interval {low:.1} to {high:.1}){}.",
        limit.unwrap_or_default()
    )
}

pub(super) fn against_test(result: &AgainstTest) -> String {
    let size = format!("its errors are {:.2} times the test's", result.ratio);
    match result.has_fallen_off {
        true => format!(
            "Its accuracy has fallen off: {size} ({}). Look for a change in the data, and train \
             it again.",
            p_text(result.p_value)
        ),
        false => format!("Its accuracy has not clearly fallen off: {size}."),
    }
}

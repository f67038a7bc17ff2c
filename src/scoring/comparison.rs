//! What the losses say of each model against a baseline.

use serde::Serialize;

use super::gap_test::GapTest;
use super::metrics::defined;
use super::{Losses, TestLoss};
use crate::sorting;

/// A corrected p-value below this is significant.
pub(super) const ALPHA: f64 = 0.05;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct TestOptions {
    pub loss: TestLoss,
    pub one_sided: bool,
    /// Models to judge the others against, besides naive and the strongest baseline.
    pub baselines: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Beats,
    Unclear,
    Worse,
    TooShort,
}

/// One model against one baseline, in the verdict's loss.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Comparison {
    pub outcome: Outcome,
    /// The share by which the verdict's measure is lower than the baseline's.
    pub improvement: Option<f64>,
    /// The improvements that the corrected test does not reject.
    pub interval: Option<[f64; 2]>,
    pub p_value: Option<f64>,
    /// After Holm's correction over the user's own models.
    pub p_holm: Option<f64>,
    /// In a panel, the number of series on which it has the lower loss.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series_won: Option<usize>,
}

/// Compares each of `models` with `baseline`.
pub(super) fn compare(
    losses: &Losses,
    models: &[usize],
    baseline: usize,
    options: &TestOptions,
) -> Vec<Comparison> {
    let test = |&model: &usize| {
        let test = || {
            GapTest::new(
                &losses.by_model[model],
                &losses.by_model[baseline],
                losses.overlap,
            )
        };
        losses.suffice().then(test).flatten()
    };
    let tests: Vec<Option<GapTest>> = models.iter().map(test).collect();
    let p_value = |test: &Option<GapTest>| {
        test.as_ref()
            .map_or(1.0, |test| test.p_value(options.one_sided))
    };
    let p_values: Vec<f64> = tests.iter().map(p_value).collect();
    let corrected = holm(&p_values);
    let gain = |ratio: f64| defined(1.0 - options.loss.measure(ratio));

    let comparison = |(index, &model): (usize, &usize)| {
        let own = losses.mean(model);
        let theirs = losses.mean(baseline);
        let test = tests[index].as_ref();
        let outcome = match corrected[index] < ALPHA {
            _ if !losses.suffice() => Outcome::TooShort,
            true if own < theirs => Outcome::Beats,
            true => Outcome::Worse,
            false => Outcome::Unclear,
        };
        // The interval is widened by the same factor as the p-value is raised, so that they agree.
        let correction = (corrected[index] / p_values[index])
            .max(1.0)
            .min(models.len() as f64);
        let tail = ALPHA / correction / if options.one_sided { 1.0 } else { 2.0 };
        let interval = test.and_then(|test| {
            let [low, high] = test.ratio_interval(tail);
            Some([gain(high)?, gain(low)?])
        });
        let by_series = losses.by_series[model]
            .iter()
            .zip(&losses.by_series[baseline]);
        Comparison {
            outcome,
            improvement: gain(if own == theirs { 1.0 } else { own / theirs }),
            interval,
            p_value: test.map(|_| p_values[index]),
            p_holm: test.map(|_| corrected[index]),
            series_won: (by_series.len() > 1)
                .then(|| by_series.filter(|(own, theirs)| own < theirs).count()),
        }
    };
    models.iter().enumerate().map(comparison).collect()
}

/// Holm's step-down correction.
pub(super) fn holm(p_values: &[f64]) -> Vec<f64> {
    let order = sorting::order(p_values.len(), &|a, b| p_values[a].total_cmp(&p_values[b]));
    let mut corrected = vec![0.0; p_values.len()];
    let mut highest = 0.0f64;
    for (rank, index) in order.into_iter().enumerate() {
        highest = highest.max((p_values.len() - rank) as f64 * p_values[index]);
        corrected[index] = highest.min(1.0);
    }
    corrected
}

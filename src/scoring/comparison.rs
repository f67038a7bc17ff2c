//! Losses by origin, and what they say of each model against a baseline.

use serde::Serialize;

use super::DieboldMariano;
use super::bootstrap::Bootstrap;
use super::metrics::defined;
use crate::data::Time;
use crate::forecast::ForecastTable;
use crate::statistics::{mean, quantile};

/// A corrected p-value below this is significant.
const ALPHA: f64 = 0.05;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TestLoss {
    #[default]
    Squared,
    Absolute,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct TestOptions {
    pub loss: TestLoss,
    pub one_sided: bool,
    /// Models to judge the others against, besides naive and the strongest baseline.
    pub baselines: Vec<String>,
}

/// Each model's mean loss at each origin. Series that share an origin count as one observation.
pub(crate) struct Losses {
    pub origins: Vec<Time>,
    /// `[model][origin]`
    pub by_model: Vec<Vec<f64>>,
    /// How many origins' forecasts overlap: the horizon, or less where origins are spaced out.
    pub overlap: usize,
}

impl Losses {
    /// With `scaled`, each series' errors are first divided by its MASE scale, so that no series
    /// decides by its size alone.
    pub(crate) fn of(table: &ForecastTable, loss: TestLoss, scaled: bool) -> Self {
        let rows = &table.rows;
        let mut units = vec![1.0; rows.len()];
        if scaled {
            for (_, own) in table.group_by(|row| row.series) {
                // Without a history, the models' mean error stands in for the scale.
                let errors = own.iter().flat_map(|&row| {
                    (0..table.models.len()).map(move |model| table.error(model, row).abs())
                });
                let fallback = mean(errors).max(f64::MIN_POSITIVE);
                own.iter().for_each(|&row| {
                    units[row] = if rows[row].scale > 0.0 {
                        rows[row].scale
                    } else {
                        fallback
                    }
                });
            }
        }
        let mut order = Vec::from_iter(0..rows.len());
        order.sort_by_key(|&row| rows[row].origin);
        let groups: Vec<&[usize]> = order
            .chunk_by(|&a, &b| rows[a].origin == rows[b].origin)
            .collect();
        let size = |error: f64| {
            if loss == TestLoss::Squared {
                error * error
            } else {
                error.abs()
            }
        };
        let by_origin = |model| {
            groups
                .iter()
                .map(|own| {
                    mean(
                        own.iter()
                            .map(|&row| size(table.error(model, row) / units[row])),
                    )
                })
                .collect()
        };
        let origins: Vec<Time> = groups.iter().map(|own| rows[own[0]].origin).collect();
        let horizon = table.horizon();
        let overlap = groups.iter().enumerate().map(|(at, own)| {
            let end = own.iter().map(|&row| rows[row].date).max();
            origins[at..origins.len().min(at + horizon)]
                .partition_point(|&origin| Some(origin) < end)
        });
        Self {
            by_model: (0..table.models.len()).map(by_origin).collect(),
            overlap: overlap.max().unwrap_or(1).max(1),
            origins,
        }
    }

    pub(crate) fn test(&self, model: usize, other: usize) -> DieboldMariano {
        DieboldMariano::test(&self.by_model[model], &self.by_model[other], self.overlap)
    }

    /// Below this the tests reject too often to be believed.
    pub(super) fn suffice(&self) -> bool {
        self.origins.len() >= (3 * self.overlap).max(10)
    }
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
    /// The share by which RMSE (or MAE, under absolute loss) is lower than the baseline's.
    pub improvement: Option<f64>,
    /// Its 95% block-bootstrap interval.
    pub interval: Option<[f64; 2]>,
    pub p_value: Option<f64>,
    /// After Holm's correction over the user's own models.
    pub p_holm: Option<f64>,
}

/// Compares each of `models` with `baseline`.
pub(super) fn compare(
    losses: &Losses,
    bootstrap: &Bootstrap,
    models: &[usize],
    baseline: usize,
    options: &TestOptions,
) -> Vec<Comparison> {
    let p_value = |&model: &usize| {
        let test = DieboldMariano::cautious(
            &losses.by_model[model],
            &losses.by_model[baseline],
            losses.overlap,
        );
        if options.one_sided {
            test.p_one_sided
        } else {
            test.p_value
        }
        .filter(|_| losses.suffice())
    };
    let p_values: Vec<Option<f64>> = models.iter().map(p_value).collect();
    let corrected = holm(
        &p_values
            .iter()
            .map(|p| p.unwrap_or(1.0))
            .collect::<Vec<_>>(),
    );
    let comparison = |(index, &model): (usize, &usize)| {
        let gain = |means: &[f64]| {
            let ratio = if means[model] == means[baseline] {
                1.0
            } else {
                means[model] / means[baseline]
            };
            defined(
                1.0 - if options.loss == TestLoss::Squared {
                    ratio.sqrt()
                } else {
                    ratio
                },
            )
        };
        let gains: Option<Vec<f64>> = bootstrap
            .resampled
            .iter()
            .map(|means| gain(means))
            .collect();
        let p_holm = p_values[index].map(|_| corrected[index]);
        let outcome = match p_holm {
            _ if !losses.suffice() => Outcome::TooShort,
            Some(p) if p < ALPHA && bootstrap.means[model] < bootstrap.means[baseline] => {
                Outcome::Beats
            }
            Some(p) if p < ALPHA => Outcome::Worse,
            _ => Outcome::Unclear,
        };
        let interval = gains
            .filter(|_| losses.suffice())
            .map(|gains| [0.025, 0.975].map(|share| quantile(gains.clone(), share)));
        Comparison {
            outcome,
            improvement: gain(&bootstrap.means),
            interval,
            p_value: p_values[index],
            p_holm,
        }
    };
    models.iter().enumerate().map(comparison).collect()
}

/// Holm's step-down correction.
pub(super) fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter(0..p_values.len());
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut corrected = vec![0.0; p_values.len()];
    let mut highest = 0.0f64;
    for (rank, index) in order.into_iter().enumerate() {
        highest = highest.max((p_values.len() - rank) as f64 * p_values[index]);
        corrected[index] = highest.min(1.0);
    }
    corrected
}

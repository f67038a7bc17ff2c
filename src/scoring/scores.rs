//! Everything that is said about one forecast table. This is the layout of `metrics.json`.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::bootstrap::Bootstrap;
use super::comparison::{Comparison, compare};
use super::direction::Direction;
use super::metrics::IntervalScores;
use super::residuals::Residuals;
use super::verdict::{Wording, copies_last_value, sentences};
use super::{DieboldMariano, Losses, Metrics, TestLoss, TestOptions};
use crate::data::{DAY, Spacing, Time};
use crate::forecast::{ForecastTable, Row};
use crate::words::{count, list, plain, suggestion};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Scores {
    pub data: String,
    pub target: String,
    pub first_date: Time,
    pub last_date: Time,
    pub series: usize,
    pub origins: usize,
    pub horizon: usize,
    pub test: TestOptions,
    pub strongest_baseline: Option<String>,
    pub models: IndexMap<String, ModelScores>,
    /// Each fold's first and last date.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<[Time; 2]>,
    pub pairs: Vec<Pair>,
    /// Why figures are undefined, and how they were got where that varies.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ModelScores {
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The plain two-sided test on squared loss, against each baseline.
    pub dm: IndexMap<String, DieboldMariano>,
    pub is_baseline: bool,
    pub verdict: Vec<String>,
    /// What the verdict rests on.
    pub against: IndexMap<String, Comparison>,
    pub copies_last_value: bool,
    pub mcs_p_value: Option<f64>,
    pub direction: Direction,
    pub intervals: IndexMap<String, IntervalScores>,
    pub residuals: Residuals,
    /// The share by which MAE rises when a feature is shuffled.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub importance: IndexMap<String, f64>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub weights: IndexMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub by_step: IndexMap<String, Metrics>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub by_fold: IndexMap<String, Metrics>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub by_series: IndexMap<String, Metrics>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Pair {
    pub first: String,
    pub second: String,
    pub squared: DieboldMariano,
    pub absolute: DieboldMariano,
}

impl Scores {
    pub(crate) fn of(table: &ForecastTable, options: &TestOptions) -> Result<Self> {
        let names: Vec<&String> = table.models.iter().map(|model| &model.name).collect();
        let find = |name: &String| {
            let found = names
                .iter()
                .position(|own| *own == name)
                .or_else(|| names.iter().position(|own| plain(own) == plain(name)));
            found.with_context(|| {
                format!(
                    "--baseline `{name}` is no model here\nhelp: {}",
                    suggestion(name, &names)
                )
            })
        };
        let named = options
            .baselines
            .iter()
            .map(find)
            .collect::<Result<Vec<_>>>()?;
        let (baselines, own): (Vec<usize>, Vec<usize>) = (0..names.len())
            .partition(|model| table.models[*model].is_baseline || named.contains(model));
        let (first_date, last_date) =
            span(table.rows.iter()).context("there are no rows to score")?;

        let is_panel = table.series.len() > 1;
        let (squared, absolute) = rayon::join(
            || Losses::of(table, TestLoss::Squared, false),
            || Losses::of(table, TestLoss::Absolute, false),
        );
        let scaled = is_panel.then(|| Losses::of(table, options.loss, true));
        let judged = scaled
            .as_ref()
            .unwrap_or(if options.loss == TestLoss::Squared {
                &squared
            } else {
                &absolute
            });
        let bootstrap = Bootstrap::new(&judged.by_model, judged.overlap);
        let strongest = baselines
            .iter()
            .copied()
            .min_by(|&a, &b| bootstrap.means[a].total_cmp(&bootstrap.means[b]));
        let rivals: indexmap::IndexSet<usize> = table
            .naive()
            .into_iter()
            .chain(strongest)
            .chain(named)
            .collect();
        let comparisons: Vec<Vec<Comparison>> = rivals
            .iter()
            .map(|&rival| compare(judged, &bootstrap, &own, rival, options))
            .collect();
        let confidence_set = judged.suffice().then(|| bootstrap.confidence_set());

        let measure = if options.loss == TestLoss::Squared {
            "RMSE"
        } else {
            "MAE"
        };
        let measure = format!("{}{measure}", if is_panel { "scaled " } else { "" });
        let daily = judged.overlap == 1
            && Spacing::of([&judged.origins[..]]) == Spacing::Microseconds(DAY)
            && judged.origins.len() > 1;
        let evidence = count(judged.origins.len(), if daily { "day" } else { "origin" });
        let all = Vec::from_iter(0..table.rows.len());
        let steps = groups(table, |row| row.step);
        let folds = groups(table, |row| row.fold + 1);
        let series = groups(table, |row| row.series);

        let score = |model: usize| {
            let column = &table.models[model];
            let breakdown = |groups: &[(usize, Vec<usize>)], name: &dyn Fn(usize) -> String| {
                groups
                    .iter()
                    .map(|(key, rows)| (name(*key), Metrics::of(table, model, rows)))
                    .collect()
            };
            let results = own
                .binary_search(&model)
                .into_iter()
                .flat_map(|at| comparisons.iter().map(move |each| each[at].clone()));
            let against: IndexMap<_, _> = rivals
                .iter()
                .map(|&rival| names[rival].clone())
                .zip(results)
                .collect();
            let copies = copies_last_value(table, model);
            let others = baselines.iter().filter(|&&baseline| baseline != model);
            let scores = ModelScores {
                metrics: Metrics::of(table, model, &all),
                dm: others
                    .map(|&baseline| (names[baseline].clone(), squared.test(model, baseline)))
                    .collect(),
                is_baseline: baselines.contains(&model),
                verdict: sentences(
                    &column.name,
                    &against,
                    copies,
                    &Wording {
                        measure: &measure,
                        evidence: &evidence,
                    },
                ),
                against,
                copies_last_value: copies,
                mcs_p_value: confidence_set.as_ref().map(|p_values| p_values[model]),
                direction: Direction::of(table, model),
                intervals: column
                    .intervals
                    .iter()
                    .map(|interval| {
                        (
                            interval.level.to_string(),
                            IntervalScores::of(table, interval),
                        )
                    })
                    .collect(),
                residuals: Residuals::of(table, model),
                importance: IndexMap::new(),
                weights: IndexMap::new(),
                description: None,
                by_step: breakdown(&steps, &|step| step.to_string()),
                by_fold: breakdown(&folds, &|fold| fold.to_string()),
                by_series: breakdown(&series, &|series| table.series[series].clone()),
            };
            (column.name.clone(), scores)
        };
        let models: IndexMap<_, _> = (0..names.len())
            .into_par_iter()
            .map(score)
            .collect::<Vec<_>>()
            .into_iter()
            .collect();
        let pairs: Vec<(usize, usize)> = (0..names.len())
            .flat_map(|a| (a + 1..names.len()).map(move |b| (a, b)))
            .collect();
        let pair = |(a, b): (usize, usize)| Pair {
            first: names[a].clone(),
            second: names[b].clone(),
            squared: squared.test(a, b),
            absolute: absolute.test(a, b),
        };
        Ok(Self {
            data: table.data.clone(),
            target: table.target.clone(),
            first_date,
            last_date,
            series: table.series.len(),
            origins: judged.origins.len(),
            horizon: table.horizon(),
            test: options.clone(),
            strongest_baseline: strongest.map(|model| names[model].clone()),
            folds: folds
                .iter()
                .filter_map(|(_, rows)| span(rows.iter().map(|&row| &table.rows[row])))
                .map(Into::into)
                .collect(),
            pairs: pairs.into_par_iter().map(pair).collect(),
            notes: notes(table, &models),
            models,
        })
    }
}

fn span<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> Option<(Time, Time)> {
    rows.clone()
        .map(|row| row.date)
        .min()
        .zip(rows.map(|row| row.date).max())
}

/// No groups where there would be only one.
fn groups(table: &ForecastTable, key: fn(&Row) -> usize) -> Vec<(usize, Vec<usize>)> {
    Some(table.group_by(key))
        .filter(|groups| groups.len() > 1)
        .unwrap_or_default()
}

fn notes(table: &ForecastTable, models: &IndexMap<String, ModelScores>) -> Vec<String> {
    let Some((
        _,
        ModelScores {
            metrics, by_series, ..
        },
    )) = models.first()
    else {
        return Vec::new();
    };
    let unscaled: Vec<&String> = by_series
        .iter()
        .filter(|(_, own)| own.mase.is_none())
        .map(|(name, _)| name)
        .collect();
    let has_history = table.rows.iter().any(|row| row.scale.is_finite());
    let causes = [
        (
            metrics.mape.is_none(),
            "MAPE is undefined: an actual value is zero.".to_owned(),
        ),
        (
            metrics.r2.is_none(),
            "R² is undefined: the actual values are all equal.".to_owned(),
        ),
        (
            metrics.mda.is_none(),
            "MDA is undefined: it needs two origins.".to_owned(),
        ),
        (
            metrics.mase.is_none() && has_history,
            "MASE is undefined: the history is constant.".to_owned(),
        ),
        (
            !has_history,
            "MASE is undefined: there is too little history (`score` takes it from --history)."
                .to_owned(),
        ),
        (
            metrics.mase.is_some() && !unscaled.is_empty(),
            format!(
                "MASE leaves out {}: the history is constant or too short.",
                list(unscaled, 3)
            ),
        ),
    ];
    let mut notes: Vec<String> = causes
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, note)| note)
        .collect();
    let mut pairs = IndexMap::<String, Vec<String>>::new();
    let mut uncalibrated = Vec::new();
    for (name, model) in models {
        for (baseline, test) in &model.dm {
            let weighted = (test.variance == Some("bartlett")).then_some(
                "uses Bartlett weights for {}: the plain variance is not positive".to_owned(),
            );
            if let Some(note) = test
                .undefined_because
                .map(|reason| format!("is undefined for {{}}: {reason}"))
                .or(weighted)
            {
                pairs
                    .entry(note)
                    .or_default()
                    .push(format!("{name} against {baseline}"));
            }
        }
        uncalibrated.extend(
            model
                .intervals
                .values()
                .any(|interval| interval.n < model.metrics.n)
                .then_some(name),
        );
    }
    notes.extend(
        pairs
            .into_iter()
            .map(|(note, pairs)| format!("DM {}.", note.replace("{}", &list(pairs, 2)))),
    );
    if !uncalibrated.is_empty() {
        notes.push(format!(
            "Intervals of {} are undefined on some rows: too few errors were known (80% needs 4, 95% needs 19).",
            list(uncalibrated, 4)
        ));
    }
    notes
}

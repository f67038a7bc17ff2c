//! One model's forecasts on one fold, and the forecast table that such trials add up to.

use std::ops::Range;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Experiment;
use crate::data::{Fold, Panel};
use crate::limits;
use crate::models::{Forecasts, Importance, LEVELS, Model, Spec};
use crate::nn::LossCurve;
use crate::report::{Evaluation, Provenance};
use crate::scoring::{ForecastTable, Interval, ModelColumn, Row, Scores, TestOptions, mase_scale};

#[derive(Serialize, Deserialize)]
pub(super) struct Trial {
    /// By series.
    pub forecasts: Vec<Option<Forecasts>>,
    importance: Importance,
    description: String,
    weights: IndexMap<String, f64>,
    curve: Option<LossCurve>,
}

/// A model's trials, one a fold.
pub(super) struct Entry {
    pub name: String,
    pub is_baseline: bool,
    pub trials: Vec<Trial>,
}

impl Entry {
    pub(super) fn new((name, spec): &(String, Spec), trials: Vec<Trial>) -> Self {
        Self {
            name: name.clone(),
            is_baseline: spec.is_baseline(),
            trials,
        }
    }
}

/// The rows from a fold's first training row to its last test row, and its origins among them.
pub(super) fn span(panel: &Panel, fold: &Fold, horizon: usize) -> (Panel, Vec<Range<usize>>) {
    let origins = (0..fold.test.len()).map(|series| {
        let rows = fold.origins(series, horizon);
        let start = fold.training[series].start;
        rows.start.saturating_sub(start)..rows.end.saturating_sub(start)
    });
    (
        panel.slice(|series| fold.training[series].start..fold.test[series].end),
        origins.collect(),
    )
}

impl Trial {
    pub(super) fn run(model: &Model, panel: &Panel, fold: &Fold) -> Result<Self> {
        let (panel, origins) = span(panel, fold, model.settings.horizon);
        let (forecasts, importance) = rayon::join(
            || model.forecast(&panel, &origins),
            || model.importance(&panel, &origins),
        );
        Ok(Self {
            forecasts: forecasts?,
            importance: importance?,
            description: model.describe(),
            weights: model.weights(),
            curve: model.loss_curve().cloned(),
        })
    }
}

impl ModelColumn {
    pub(super) fn empty(name: &str, is_baseline: bool) -> Self {
        let intervals = LEVELS
            .map(|level| Interval {
                level: level as f64,
                bounds: Vec::new(),
            })
            .into();
        Self {
            name: name.to_owned(),
            is_baseline,
            values: Vec::new(),
            intervals,
        }
    }

    pub(super) fn append(&mut self, forecasts: &Forecasts) {
        self.values.extend(&forecasts.values);
        for (level, interval) in self.intervals.iter_mut().enumerate() {
            let radii = forecasts
                .radii
                .iter()
                .map(|radii| radii[level].unwrap_or(f64::NAN));
            interval.bounds.extend(
                forecasts
                    .values
                    .iter()
                    .zip(radii)
                    .map(|(value, radius)| [value - radius, value + radius]),
            );
        }
    }
}

impl Experiment<'_> {
    /// Refuses, before any work, folds that cannot or must not be scored.
    pub(super) fn ensure_scorable(&self, folds: &[Fold]) -> Result<()> {
        let horizon = self.config.split.horizon;
        let rows = folds
            .iter()
            .flat_map(|fold| (0..fold.test.len()).map(|series| fold.origins(series, horizon)))
            .map(|rows| rows.len() * horizon)
            .sum::<usize>();
        let remedy = "lower `split.test`, `split.horizon` or `backtest.folds`";
        ensure!(
            rows <= limits::FORECAST_ROWS,
            "there would be {rows} forecasts a model, past the limit of {}\nhelp: {remedy}",
            limits::FORECAST_ROWS
        );
        limits::ensure_memory(rows * (40 + 70 * (self.config.models.len() + 1)), remedy)?;
        self.ensure_untuned(folds)
    }

    /// Scores the rows that every entry has forecast.
    pub(super) fn score(
        &self,
        folds: &[Fold],
        entries: &[Entry],
        options: &TestOptions,
    ) -> Result<Evaluation> {
        let table = self.table(folds, entries)?;
        let mut scores = Scores::of(&table, options)?;
        let mut curves = IndexMap::new();
        for (entry, scores) in entries.iter().zip(scores.models.values_mut()) {
            let Some(last) = entry.trials.last() else {
                continue;
            };
            let total = |part: &dyn Fn(&Importance) -> Option<f64>| {
                entry
                    .trials
                    .iter()
                    .filter_map(|trial| part(&trial.importance))
                    .sum::<f64>()
            };
            let rise = |feature: &String| {
                total(&|own| own.shuffled.get(feature).copied()) / total(&|own| Some(own.intact))
                    - 1.0
            };
            scores.importance = last
                .importance
                .shuffled
                .keys()
                .map(|feature| (feature.clone(), rise(feature)))
                .filter(|(_, rise)| rise.is_finite())
                .collect();
            scores.weights = last.weights.clone();
            scores.description = Some(last.description.clone());
            curves.extend(last.curve.clone().map(|curve| (entry.name.clone(), curve)));
        }
        let document = &self.config.document;
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION"),
            data_digest: self
                .panel()
                .digest(&Vec::from_iter(0..self.panel().columns.len())),
            config: document.text.clone(),
            overrides: document
                .overrides
                .iter()
                .map(|(_, origin)| origin.clone())
                .collect(),
        };
        Ok(Evaluation {
            scores,
            provenance,
            table,
            curves,
        })
    }

    fn table(&self, folds: &[Fold], entries: &[Entry]) -> Result<ForecastTable> {
        let panel = self.panel();
        let horizon = self.config.split.horizon;
        let mut models: Vec<ModelColumn> = entries
            .iter()
            .map(|entry| ModelColumn::empty(&entry.name, entry.is_baseline))
            .collect();
        let mut names = Vec::new();
        let mut rows = Vec::new();
        let mut left_out = Vec::new();
        for (index, series) in panel.series.iter().enumerate() {
            let before = rows.len();
            let times = series.times();
            let target = series.target();
            for (number, fold) in folds.iter().enumerate() {
                let each: Option<Vec<&Forecasts>> = entries
                    .iter()
                    .map(|entry| entry.trials[number].forecasts[index].as_ref())
                    .collect();
                let Some(each) = each else { continue };
                models
                    .iter_mut()
                    .zip(each)
                    .for_each(|(model, forecasts)| model.append(forecasts));
                let scale = mase_scale(
                    &target[fold.training[index].clone()],
                    self.config.data.season,
                );
                rows.extend(
                    fold.origins(index, horizon)
                        .flat_map(|origin| (1..=horizon).map(move |step| (origin, step)))
                        .map(|(origin, step)| Row {
                            series: names.len(),
                            fold: number,
                            origin: times[origin],
                            date: times[origin + step],
                            actual: target[origin + step],
                            last: target[origin],
                            step,
                            scale,
                        }),
                );
            }
            if rows.len() > before {
                names.push(panel.label(index).to_owned())
            } else {
                left_out.push(index)
            }
        }
        ensure!(
            !rows.is_empty(),
            "{} has no test rows that every model can forecast\nhelp: lower `split.test` or the window",
            self.data.name
        );
        self.warn_left_out(left_out.into_iter(), "with too few rows to score");
        Ok(ForecastTable {
            data: self.data.name.clone(),
            target: panel.columns[0].name().to_owned(),
            series: names,
            rows,
            models,
        })
    }
}

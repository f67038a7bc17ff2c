//! The fitted kinds behind one interface, and one-a-series models of any kind.

use anyhow::{Result, bail};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Spec;
use super::baseline::Baseline;
use super::combination::Combination;
use super::intervals::POOL;
use super::linear::Linear;
use super::lstm::Lstm;
use super::origins::{Origin, latest};
use crate::data::Panel;
use crate::nn::{Device, LossCurve, Tensors};
use crate::observer::{Observer, Silent};
use crate::words::count;

/// The share of the training rows that is held out, unless a model says otherwise.
pub(super) const HOLDOUT: f64 = 0.15;

/// What every fit is told besides its spec and its training rows.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub name: &'a str,
    pub horizon: usize,
    pub season: Option<usize>,
    pub seed: u64,
    pub device: Device,
    pub observer: &'a dyn Observer,
}

/// Gives one column's windows to other origins, to see what the column was worth.
pub(super) struct Shuffle<'a> {
    pub column: usize,
    /// For each origin, the one whose window it gets.
    pub donors: &'a [Origin],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Predictor {
    Baseline(Baseline),
    Linear(Linear),
    Lstm(Lstm),
    Combination(Combination),
    /// A model of its own for each series.
    Local(IndexMap<String, Predictor>),
}

pub(super) struct Fit {
    pub predictor: Predictor,
    /// Forecasts of training rows that the weights were not fitted to.
    pub held_out: Vec<(Origin, Vec<f64>)>,
}

impl Fit {
    pub(super) fn tried_on(
        predictor: Predictor,
        training: &Panel,
        origins: &[Origin],
        task: &Task,
    ) -> Result<Self> {
        let origins = latest(origins, POOL);
        let forecasts = predictor.forecast(training, &origins, task.horizon, None)?;
        let held_out = origins
            .into_iter()
            .zip(forecasts.chunks(task.horizon).map(<[f64]>::to_vec))
            .collect();
        Ok(Self {
            predictor,
            held_out,
        })
    }
}

impl Predictor {
    /// Fits any kind but a combination, which needs its members first.
    pub(super) fn fit(spec: &Spec, training: &Panel, task: &Task) -> Result<Fit> {
        match spec {
            _ if spec.inputs().is_some_and(|inputs| inputs.local) && training.series.len() > 1 => {
                Self::fit_each(spec, training, task)
            }
            Spec::Linear(spec) => Linear::fit(spec, training, task),
            Spec::Lstm(spec) => Lstm::fit(spec, training, task),
            Spec::Combination { .. } => bail!("a combination cannot be a member of another"),
            _ => Baseline::fit(spec, training, task),
        }
    }

    fn fit_each(spec: &Spec, training: &Panel, task: &Task) -> Result<Fit> {
        let progress = task.observer.begin(task.name, training.series.len());
        let quiet = Task {
            observer: &Silent,
            ..*task
        };
        let least = spec.least_window(task.season).max(2) + spec.least_outcomes(task.horizon);
        let features = spec.features(training)?;
        let fit = |(index, series): (usize, &crate::data::Series)| {
            let fit = (series.len() >= series.first_complete(&features) + least)
                .then(|| Self::fit(spec, &training.with_series(vec![series.clone()]), &quiet));
            progress.advance(1, None);
            Some((
                index,
                fit?.map_err(|error| error.context(format!("series `{}`", series.name))),
            ))
        };
        let fits: Vec<_> = training
            .series
            .par_iter()
            .enumerate()
            .with_max_len(1)
            .filter_map(fit)
            .collect();
        let mut predictors = IndexMap::new();
        let mut held_out = Vec::new();
        for (series, fit) in fits {
            let fit = fit?;
            predictors.insert(training.series[series].name.to_string(), fit.predictor);
            held_out.extend(
                fit.held_out
                    .into_iter()
                    .map(|(origin, forecasts)| (Origin { series, ..origin }, forecasts)),
            );
        }
        Ok(Fit {
            predictor: Self::Local(predictors),
            held_out,
        })
    }

    /// The earliest row of a series that can be forecast from; `None` for a series it never saw.
    pub(super) fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        match self {
            Self::Baseline(baseline) => baseline.first_origin(panel, series),
            Self::Linear(Linear { windows, .. }) | Self::Lstm(Lstm { windows, .. }) => {
                windows.first_origin(panel, series)
            }
            Self::Combination(combination) => combination.first_origin(panel, series),
            Self::Local(each) => each
                .get(&*panel.series[series].name)?
                .first_origin(panel, series),
        }
    }

    /// Forecasts `[origin, step]`. Origins are grouped by series, and none is before its first.
    pub(super) fn forecast(
        &self,
        panel: &Panel,
        origins: &[Origin],
        horizon: usize,
        shuffle: Option<&Shuffle>,
    ) -> Result<Vec<f64>> {
        match self {
            Self::Baseline(baseline) => baseline.forecast(panel, origins, horizon),
            Self::Linear(linear) => linear.forecast(panel, origins, shuffle),
            Self::Lstm(lstm) => lstm.forecast(panel, origins, shuffle),
            Self::Combination(combination) => {
                combination.forecast(panel, origins, horizon, shuffle)
            }
            Self::Local(each) => {
                let mut forecasts = Vec::new();
                for own in origins.chunk_by(|a, b| a.series == b.series) {
                    let series = &panel.series[own[0].series];
                    let own: Vec<Origin> = own
                        .iter()
                        .map(|origin| Origin {
                            series: 0,
                            ..*origin
                        })
                        .collect();
                    // A local model knows no other series' scale, so its donors are its own origins.
                    let donors: Vec<Origin> = own
                        .iter()
                        .cycle()
                        .skip(own.len() / 2)
                        .take(own.len())
                        .copied()
                        .collect();
                    let shuffle = shuffle.map(|shuffle| Shuffle {
                        column: shuffle.column,
                        donors: &donors,
                    });
                    forecasts.extend(each[&*series.name].forecast(
                        &panel.with_series(vec![series.clone()]),
                        &own,
                        horizon,
                        shuffle.as_ref(),
                    )?);
                }
                Ok(forecasts)
            }
        }
    }

    /// What was fitted, and what the defaults chose.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Baseline(baseline) => baseline.describe(),
            Self::Linear(linear) => linear.describe(),
            Self::Lstm(lstm) => lstm.describe(),
            Self::Combination(combination) => combination.describe(),
            Self::Local(each) => {
                let first = each
                    .first()
                    .map(|(name, predictor)| format!("; that of {name}: {}", predictor.describe()));
                format!(
                    "{}, one a series{}",
                    count(each.len(), "model"),
                    first.unwrap_or_default()
                )
            }
        }
    }

    /// The first network's.
    pub(super) fn loss_curve(&self) -> Option<&LossCurve> {
        match self {
            Self::Lstm(lstm) => lstm.curves.first(),
            Self::Local(each) => each.first()?.1.loss_curve(),
            _ => None,
        }
    }

    pub(super) fn export(&self, prefix: &str, tensors: &mut Tensors) {
        match self {
            Self::Baseline(_) => {}
            Self::Linear(linear) => linear.export(prefix, tensors),
            Self::Lstm(lstm) => lstm.export(prefix, tensors),
            Self::Combination(Combination { members }) => {
                members.iter().for_each(|member| {
                    member
                        .predictor
                        .export(&format!("{prefix}members.{}.", member.name), tensors)
                });
            }
            Self::Local(each) => each
                .values()
                .enumerate()
                .for_each(|(index, own)| own.export(&format!("{prefix}series.{index}."), tensors)),
        }
    }

    pub(super) fn import(&mut self, prefix: &str, tensors: &Tensors) -> Result<()> {
        match self {
            Self::Baseline(_) => Ok(()),
            Self::Linear(linear) => linear.import(prefix, tensors),
            Self::Lstm(lstm) => lstm.import(prefix, tensors),
            Self::Combination(Combination { members }) => {
                members.iter_mut().try_for_each(|member| {
                    member
                        .predictor
                        .import(&format!("{prefix}members.{}.", member.name), tensors)
                })
            }
            Self::Local(each) => each.values_mut().enumerate().try_for_each(|(index, own)| {
                own.import(&format!("{prefix}series.{index}."), tensors)
            }),
        }
    }
}

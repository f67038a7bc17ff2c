//! A weighted average of other models, with the weights of Fréchet model averaging.

use anyhow::{Context, Result, ensure};
use nalgebra::DMatrix;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Spec;
use super::intervals::Volatility;
use super::origins::{Holdout, Origin, latest};
use super::predictor::{Fit, Predictor, Shuffle, Task};
use super::scaling::inverse;
use crate::data::Panel;
use crate::frechet::simplex_weights;
use crate::observer::Silent;

/// The share of the training rows on which the members are compared.
const COMPARED: f64 = 0.25;
const MOST_ORIGINS: usize = 5_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Combination {
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Member {
    pub name: String,
    pub weight: f64,
    pub predictor: Predictor,
}

impl Combination {
    /// `fitted` are the members on all training rows. To weigh them, each is fitted again without
    /// the last rows, so that not even its early stopping has seen those.
    pub(super) fn fit(
        specs: &[(String, Spec)],
        fitted: Vec<Predictor>,
        training: &Panel,
        task: &Task,
    ) -> Result<Fit> {
        let with = |predictors: Vec<Predictor>, weights: &[f64]| {
            let members = specs.iter().zip(predictors).zip(weights);
            let members = members.map(|(((name, _), predictor), &weight)| Member {
                name: name.clone(),
                weight,
                predictor,
            });
            Self {
                members: members.collect(),
            }
        };
        let first_origin = |series| latest_start(fitted.iter(), training, series);
        let holdout = Holdout::new(training, task.horizon, COMPARED, first_origin);
        let early_rows = holdout.early_rows(training);
        let quiet = Task {
            observer: &Silent,
            ..*task
        };
        let refit = |(name, spec): &(String, Spec)| {
            let fit = Predictor::fit(spec, &early_rows, &quiet)
                .with_context(|| format!("member `{name}`, without its last rows"))?;
            Ok(fit.predictor)
        };
        let early: Vec<Result<_>> = specs.par_iter().with_max_len(1).map(refit).collect();
        let early = early.into_iter().collect::<Result<Vec<_>>>()?;
        let mut origins = latest(&holdout.late, MOST_ORIGINS);
        origins.retain(|origin| {
            latest_start(early.iter(), training, origin.series)
                .is_some_and(|first| first <= origin.row)
        });
        ensure!(
            !origins.is_empty(),
            "there are too few training rows to compare its members\nhelp: lower `split.test`, or use a longer file"
        );

        // Errors count relative to the volatility of their time, so that one crash does not decide.
        let volatility = Volatility::fit(training, task);
        let units: Vec<f64> = origins
            .iter()
            .map(|origin| inverse(volatility.at(&training.series[origin.series], origin.row)))
            .collect();
        let mut errors = Vec::new();
        for member in &early {
            let forecasts = member.forecast(training, &origins, task.horizon, None)?;
            for ((origin, unit), forecasts) in origins
                .iter()
                .zip(&units)
                .zip(forecasts.chunks(task.horizon))
            {
                let outcomes = &training.series[origin.series].target()[origin.row + 1..];
                errors.extend(
                    forecasts
                        .iter()
                        .zip(outcomes)
                        .map(|(forecast, outcome)| (forecast - outcome) * unit),
                );
            }
        }
        let errors = DMatrix::from_vec(errors.len() / early.len(), early.len(), errors);
        let weights = simplex_weights(&errors.tr_mul(&errors));
        let trial = Fit::tried_on(
            Predictor::Combination(with(early, &weights)),
            training,
            &origins,
            task,
        )?;
        Ok(Fit {
            predictor: Predictor::Combination(with(fitted, &weights)),
            ..trial
        })
    }

    pub(super) fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        latest_start(
            self.members.iter().map(|member| &member.predictor),
            panel,
            series,
        )
    }

    pub(super) fn forecast(
        &self,
        panel: &Panel,
        origins: &[Origin],
        horizon: usize,
        shuffle: Option<&Shuffle>,
    ) -> Result<Vec<f64>> {
        let mut average = vec![0.0; origins.len() * horizon];
        for member in self.members.iter().filter(|member| member.weight > 0.0) {
            let forecasts = member
                .predictor
                .forecast(panel, origins, horizon, shuffle)?;
            average
                .iter_mut()
                .zip(forecasts)
                .for_each(|(sum, forecast)| *sum += member.weight * forecast);
        }
        Ok(average)
    }

    pub(super) fn describe(&self) -> String {
        let terms: Vec<String> = self
            .members
            .iter()
            .map(|member| format!("{:.2} × {}", member.weight, member.name))
            .collect();
        terms.join(" + ")
    }
}

fn latest_start<'a>(
    mut predictors: impl Iterator<Item = &'a Predictor>,
    panel: &Panel,
    series: usize,
) -> Option<usize> {
    predictors.try_fold(0, |latest, predictor| {
        Some(predictor.first_origin(panel, series)?.max(latest))
    })
}

//! Which input mattered: permutation importance.

use std::ops::Range;

use anyhow::Result;
use indexmap::IndexMap;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::Model;
use super::origins::{Origin, origins};
use super::predictor::Shuffle;
use super::scaling::inverse;
use crate::data::{Panel, Series};
use crate::statistics::{mean_absolute_change, spread_sample};

/// Origins on which the features' importance is measured.
const IMPORTANCE_ORIGINS: usize = 1_000;

/// Sums of scaled absolute errors: as they are, and with each feature shuffled in turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Importance {
    pub intact: f64,
    pub shuffled: IndexMap<String, f64>,
}

impl Model {
    /// Permutation importance at each series' `rows`, whose outcomes must be in `panel`.
    pub(crate) fn importance(&self, panel: &Panel, rows: &[Range<usize>]) -> Result<Importance> {
        let covered =
            |(series, rows): (usize, &Range<usize>)| match self.first_origin(panel, series) {
                Some(first) if first <= rows.start => rows.clone(),
                _ => 0..0,
            };
        let all = origins(rows.iter().enumerate().map(covered));
        let sample: Vec<Origin> = spread_sample(&all, IMPORTANCE_ORIGINS).copied().collect();
        if self.settings.spec.is_baseline() || sample.len() < 2 {
            return Ok(Importance::default());
        }
        let mut donors = sample.clone();
        donors.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(self.settings.seed));
        let unit = |series: &Series| inverse(mean_absolute_change(series.target(), 1));
        let units: Vec<f64> = if panel.series.len() > 1 {
            panel.series.iter().map(unit).collect()
        } else {
            vec![1.0]
        };
        let horizon = self.settings.horizon;
        let error = |shuffle: Option<&Shuffle>| -> Result<f64> {
            let forecasts = self.predictor.forecast(panel, &sample, horizon, shuffle)?;
            let errors = sample
                .iter()
                .zip(forecasts.chunks(horizon))
                .map(|(origin, forecasts)| {
                    let outcomes = &panel.series[origin.series].target()[origin.row + 1..];
                    units[origin.series]
                        * forecasts
                            .iter()
                            .zip(outcomes)
                            .map(|(forecast, outcome)| (forecast - outcome).abs())
                            .sum::<f64>()
                });
            Ok(errors.sum())
        };
        let shuffled = self.settings.columns.iter().map(|name| {
            Ok((
                name.clone(),
                error(Some(&Shuffle {
                    column: panel.position(name)?,
                    donors: &donors,
                }))?,
            ))
        });
        Ok(Importance {
            shuffled: shuffled.collect::<Result<_>>()?,
            intact: error(None)?,
        })
    }
}

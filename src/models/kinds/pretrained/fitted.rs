//! The network as it forecasts, pretrained or fine-tuned.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cycles::Cycles;
use super::mixture::{Forecast, Frame, MEDIAN, OUTPUTS, PROBABILITIES};
use super::network::sizes;
use super::reading::{Past, Reading};
use super::upright::Upright;
use crate::data::Panel;
use crate::forecast::{Forecasts, Origin, Request};
use crate::models::contract::{Forecaster, Loader, Stored, Summary};
use crate::models::intermittent::{has_stopped, is_intermittent, rate};
use crate::nn::{Network, Tensors};
use crate::parallel;
use crate::words::{count, list};

pub(super) const NAME: &str = "pretrained";

/// Origins that go through the network together: one tile of its kernel.
const ORIGINS_AT_ONCE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Point {
    Median,
    Mean,
}

#[derive(Clone, Debug)]
pub(crate) struct Pretrained {
    pub(super) network: Network,
    pub(super) choices: Choices,
}

/// This is part of the file format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Choices {
    pub cycles: Cycles,
    /// Whether a season was declared or found, and is not just tried.
    pub is_seasonal: bool,
    /// `None` takes the median, but the mean of an intermittent series.
    pub point: Option<Point>,
    pub tuning: Option<Tuning>,
}

/// What fine-tuning chose. This is part of the file format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Tuning {
    pub steps: usize,
    /// Of its change to the weights that is kept.
    pub share: f32,
}

impl Pretrained {
    /// `network` has a query for each of `leads`.
    fn forecast_together(
        &self,
        network: &Network,
        pasts: &[Past],
        leads: &[usize],
        point: Option<Point>,
    ) -> Forecasts {
        let each = network.sizes.window_len();
        let mut inputs = vec![0.0; pasts.len() * each];
        let read = |(&past, inputs): (&Past, &mut [f32])| {
            Some(Reading::of(past, leads.len())?.write(leads, inputs))
        };
        let frames: Vec<Option<Vec<Frame>>> = pasts
            .iter()
            .zip(inputs.chunks_exact_mut(each))
            .map(read)
            .collect();
        let outputs = network.predict(&inputs);
        let mut forecasts = Forecasts {
            probabilities: PROBABILITIES.into(),
            ..Forecasts::default()
        };
        for ((past, frames), outputs) in pasts
            .iter()
            .zip(frames)
            .zip(outputs.chunks_exact(network.sizes.outputs))
        {
            let is_intermittent = is_intermittent(past.values);
            let takes_mean = point.map_or(is_intermittent, |point| point == Point::Mean);
            let rate = (takes_mean && is_intermittent && !self.choices.is_seasonal)
                .then(|| rate(past.values));
            let has_stopped = has_stopped(past.values);
            let last = past.values[past.values.len() - 1];
            for (step, outputs) in outputs.as_chunks::<OUTPUTS>().0.iter().enumerate() {
                let forecast = match &frames {
                    Some(frames) => frames[step].forecast(outputs),
                    None => Forecast {
                        quantiles: PROBABILITIES.map(|_| last),
                        mean: last,
                    },
                };
                forecasts.points.push(match rate {
                    _ if has_stopped => 0.0,
                    Some(rate) => forecast.mean.max(0.0).midpoint(rate),
                    None if takes_mean => forecast.mean,
                    None => forecast.quantiles[MEDIAN],
                });
                forecasts.quantiles.extend(forecast.quantiles);
            }
        }
        forecasts
    }

    pub(super) fn load(state: Value, loader: &Loader) -> Result<Arc<dyn Forecaster>> {
        Ok(Arc::new(Self {
            network: Network::import(sizes(), loader.prefix, loader.tensors)?,
            choices: serde_json::from_value(state)?,
        }))
    }
}

impl Forecaster for Pretrained {
    fn first_origin(&self, _: &Panel, _: usize) -> Option<usize> {
        Some(0)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let network = self.network.asking(request.horizon);
        let leads = Vec::from_iter(1..=request.horizon);
        let point = request
            .wants_means
            .then_some(Point::Mean)
            .or(self.choices.point);
        let of_some = |origins: &[Origin]| {
            let upright: Vec<Upright> = origins
                .iter()
                .map(|&origin| Upright::at(request.panel, origin, self.choices.cycles))
                .collect();
            let pasts: Vec<Past> = upright.iter().map(Upright::past).collect();
            let mut forecasts = self.forecast_together(&network, &pasts, &leads, point);
            for (index, own) in upright.iter().enumerate() {
                own.restore(
                    &mut forecasts,
                    index * leads.len()..(index + 1) * leads.len(),
                );
            }
            forecasts
        };
        let parts = parallel::map(request.origins.chunks(ORIGINS_AT_ONCE), of_some);
        Ok(parts.into_iter().collect())
    }

    fn summary(&self) -> Summary {
        let Cycles { season, longer } = self.choices.cycles;
        let cycles = match season {
            1 => String::new(),
            _ => format!(
                ", trying {} of {} rows",
                if longer.is_some() {
                    "seasons"
                } else {
                    "a season"
                },
                list(std::iter::once(season).chain(longer), 2)
            ),
        };
        let tuning = match self.choices.tuning {
            None => "not fine-tuned".to_owned(),
            Some(Tuning { share: 0.0, .. }) => {
                "fine-tuning gained nothing on held-out rows, and was undone".to_owned()
            }
            Some(Tuning { steps, share }) => format!(
                "fine-tuned for {}, of which held-out rows supported {:.0}%",
                count(steps, "step"),
                100.0 * share
            ),
        };
        Summary::new(format!("the pretrained network{cycles}; {tuning}"))
    }

    /// The file holds the weights even if they are the shipped ones, which a later release may change.
    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored> {
        self.network.export(prefix, tensors);
        Stored::new(NAME, self.choices)
    }
}

//! A trained ensemble.

use anyhow::Result;
use serde_json::Value;

use super::stored::{StoredCurve, StoredLstm, StoredNetwork};
use crate::data::Panel;
use crate::forecast::{Forecasts, Request};
use crate::models::contract::{Forecaster, Loader, Stored, Summary};
use crate::models::kinds::windows::{StoredWindows, Windows, forecast_with};
use crate::nn::{LossCurve, Network, Tensors};
use crate::words::{count, list};

pub(super) const NAME: &str = "lstm";

const STILL_FALLING: &str =
    "its loss was still falling at the last epoch, so more `epochs` may help";

#[derive(Clone, Debug)]
pub(super) struct Lstm {
    pub windows: Windows,
    pub networks: Vec<Network>,
    /// Of the networks that were validated.
    pub curves: Vec<LossCurve>,
    /// The share of the networks' move away from the last value that is kept.
    pub trust: f32,
    /// Of the ridge fit that the networks started from.
    pub penalty: Option<f64>,
    /// Set if the networks were trained again, on the validation rows too.
    pub refit_epochs: Option<usize>,
}

impl Lstm {
    pub(super) fn outputs(&self, inputs: &[f32]) -> Vec<f32> {
        let mut means = vec![0.0; inputs.len() / self.windows.len() * self.windows.horizon];
        let share = self.trust / self.networks.len() as f32;
        for network in &self.networks {
            means
                .iter_mut()
                .zip(network.predict(inputs))
                .for_each(|(mean, output)| *mean += share * output);
        }
        means
    }

    fn describe(&self) -> String {
        let networks = count(self.networks.len(), "network");
        let epochs = match self.refit_epochs {
            Some(0) => "left as it started".to_owned(),
            Some(epochs) => format!(
                "refitted on all training rows for {}",
                count(epochs, "epoch")
            ),
            None => format!(
                "best at epoch {}",
                list(self.curves.iter().map(|curve| curve.best_epoch), 8)
            ),
        };
        let trust = match self.trust {
            1.0 => String::new(),
            0.0 => "; it gained nothing clear on the validation rows, so it forecasts the last \
                    value"
                .to_owned(),
            share => {
                format!(
                    "; its gain on the validation rows was slight, so it keeps {:.0}% of its moves",
                    100.0 * share
                )
            }
        };
        let is_untrained = self.curves.iter().all(|curve| curve.best_epoch == 0);
        let untrained = match self.penalty {
            _ if !is_untrained || self.trust == 0.0 => "",
            Some(_) => {
                "; no epoch improved on its start, so it is the ridge regression that it started \
                 from"
            }
            None => "; no epoch improved on its start, so it has learned nothing from these rows",
        };
        format!(
            "{networks} of {} units, {epochs}; {}{trust}{untrained}",
            self.networks[0].sizes.hidden,
            self.windows.describe()
        )
    }

    pub(super) fn load(state: Value, loader: &Loader) -> Result<Self> {
        let stored: StoredLstm = serde_json::from_value(state)?;
        let count = stored.networks.len();
        let network = |(index, network): (usize, StoredNetwork)| {
            Network::import(
                network.sizes,
                &prefix_of(loader.prefix, index, count),
                loader.tensors,
            )
        };
        Ok(Self {
            windows: stored.windows.restore(),
            networks: stored
                .networks
                .into_iter()
                .enumerate()
                .map(network)
                .collect::<Result<_>>()?,
            curves: stored
                .curves
                .into_iter()
                .map(StoredCurve::restore)
                .collect(),
            trust: stored.trust,
            penalty: stored.penalty,
            refit_epochs: stored.refit_epochs,
        })
    }
}

impl Forecaster for Lstm {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        self.windows.first_origin(panel, series)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        forecast_with(&self.windows, request, |inputs| self.outputs(inputs))
    }

    fn summary(&self) -> Summary {
        Summary {
            curve: self.curves.first().cloned(),
            warnings: self
                .curves
                .first()
                .filter(|curve| curve.was_still_falling() && self.trust > 0.0)
                .map(|_| STILL_FALLING.to_owned())
                .into_iter()
                .collect(),
            ..Summary::new(self.describe())
        }
    }

    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored> {
        for (index, network) in self.networks.iter().enumerate() {
            network.export(&prefix_of(prefix, index, self.networks.len()), tensors);
        }
        let networks = self.networks.iter().map(|network| StoredNetwork {
            sizes: network.sizes.clone(),
        });
        let stored = StoredLstm {
            windows: StoredWindows::of(&self.windows),
            networks: networks.collect(),
            curves: self.curves.iter().map(StoredCurve::of).collect(),
            trust: self.trust,
            penalty: self.penalty,
            refit_epochs: self.refit_epochs,
        };
        Stored::new(NAME, stored)
    }
}

/// A lone network's tensors have PyTorch's bare names.
fn prefix_of(prefix: &str, index: usize, networks: usize) -> String {
    if networks == 1 {
        prefix.to_owned()
    } else {
        format!("{prefix}networks.{index}.")
    }
}

//! A config with its data loaded, and what every fit on it is told.

use std::sync::Arc;

use anyhow::Result;

use crate::config::Config;
use crate::data::{Dataset, Panel, Seasons};
use crate::models::{ModelSpec, Task};
use crate::nn::Device;
use crate::observer::Observer;
use crate::words::list;

/// Series or models that a message names.
pub(super) const MOST_NAMED: usize = 10;

pub(crate) struct Experiment<'a> {
    pub config: Arc<Config>,
    pub data: Arc<Dataset>,
    pub device: Device,
    pub observer: &'a dyn Observer,
}

impl<'a> Experiment<'a> {
    /// Loads the columns that the config's models, and any values to be tuned, name.
    pub(crate) fn load(config: Config, device: Device, observer: &'a dyn Observer) -> Result<Self> {
        let named = config
            .models
            .iter()
            .flat_map(ModelSpec::named_features)
            .cloned();
        let tuned = config.tune.iter().flat_map(|tune| tune.features());
        let data = config.data.load(&named.chain(tuned).collect::<Vec<_>>())?;
        Self::on(data, config, device, observer)
    }

    /// With the `data` that the config names, already loaded.
    pub(crate) fn on(
        mut data: Dataset,
        config: Config,
        device: Device,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        device.check()?;
        data.panel
            .ensure_nothing_restates_target(config.split.horizon)?;
        if config.totals.joins_series() {
            data.warnings.extend(data.panel.warning_on_own_totals());
        }
        for note in &data.notes {
            observer.note(note);
        }
        for warning in &data.warnings {
            observer.warn(warning);
        }
        Ok(Self {
            config: Arc::new(config),
            data: Arc::new(data),
            device,
            observer,
        })
    }

    pub(super) fn panel(&self) -> &Panel {
        &self.data.panel
    }

    /// Settles the season, from `training` alone.
    pub(super) fn task(&self, training: &Panel) -> Task<'_> {
        Task {
            name: "",
            horizon: self.config.split.horizon,
            seasons: Seasons::of(training, &self.config.data.seasons),
            declared_seasons: &self.config.data.seasons,
            seed: self.config.seed,
            device: self.device,
            observer: self.observer,
            members: &[],
            siblings: 1,
            wants_means: false,
        }
    }

    /// A sentence that names `series`, if there are any.
    pub(super) fn left_out(
        &self,
        series: impl Iterator<Item = usize>,
        why: &str,
    ) -> Option<String> {
        let names: Vec<&str> = series.map(|series| self.panel().label(series)).collect();
        let number = names.len();
        (number > 0).then(|| {
            format!(
                "left out {number} series {why}: {}",
                list(names, MOST_NAMED)
            )
        })
    }
}

//! The use cases that join the stages.

mod backtest;
mod evaluate;
mod folder;
mod forecast;
pub(crate) mod frechet;
pub(crate) mod init;
pub(crate) mod inspect;
mod jobs;
pub(crate) mod score;
mod train;
mod trials;
mod tune;

pub(crate) use folder::Folder;
pub(crate) use forecast::Outlook;
pub(crate) use jobs::{Jobs, Shard};
pub(crate) use train::Models;
pub(crate) use tune::{Candidate, Tuning};

use anyhow::{Result, ensure};

use crate::config::Config;
use crate::data::{Dataset, Fold, Panel};
use crate::models::{Spec, Task};
use crate::nn::Device;
use crate::observer::Observer;
use crate::words::{count, list};

/// A config with its data loaded.
pub(crate) struct Experiment<'a> {
    pub config: Config,
    pub data: Dataset,
    device: Device,
    observer: &'a dyn Observer,
}

impl<'a> Experiment<'a> {
    /// Loads the columns that the config's models, and any values to be tuned, name.
    pub(crate) fn load(config: Config, device: Device, observer: &'a dyn Observer) -> Result<Self> {
        let named = config
            .models
            .iter()
            .flat_map(|(_, spec)| spec.named_features());
        let features: Vec<String> = named
            .chain(config.tune.iter().flat_map(|tune| tune.features()))
            .collect();
        Self::with_features(config, &features, device, observer)
    }

    pub(crate) fn with_features(
        config: Config,
        features: &[String],
        device: Device,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        device.check()?;
        let data = config.data.load(features)?;
        data.warnings
            .iter()
            .for_each(|warning| observer.warn(warning));
        Ok(Self {
            config,
            data,
            device,
            observer,
        })
    }

    fn panel(&self) -> &Panel {
        &self.data.panel
    }

    fn task(&self) -> Task<'_> {
        let Config {
            seed, split, data, ..
        } = &self.config;
        Task {
            name: "",
            horizon: split.horizon,
            season: data.season,
            seed: *seed,
            device: self.device,
            observer: self.observer,
        }
    }

    fn baselines(&self) -> Vec<(String, Spec)> {
        Spec::baselines(self.panel(), self.config.data.season)
    }

    /// Takes the series that are too short for `specs` out of `fold`. If none is left, the error
    /// says how many rows are needed.
    fn leave_out_short_series(
        &self,
        fold: &mut Fold,
        specs: &[(String, Spec)],
        (folds, length): (usize, usize),
    ) -> Result<()> {
        let test_rows = folds * length;
        let test = if folds > 1 {
            format!("{folds} folds of {length}")
        } else {
            format!("test {test_rows}")
        };
        let season = self.config.data.season;
        let horizon = self.config.split.horizon;
        let needs = specs.iter().map(|(name, spec)| {
            (
                spec.least_window(season) + spec.least_outcomes(horizon),
                spec.least_window(season),
                name,
            )
        });
        let Some((needed, window, name)) = needs.rev().max_by_key(|need| need.0) else {
            return Ok(());
        };
        let longest = self
            .panel()
            .series
            .iter()
            .map(|series| series.len())
            .max()
            .unwrap_or(0);
        ensure!(
            fold.training.iter().any(|rows| rows.len() >= needed),
            "{} has {}{}, but model `{name}` needs at least {} (window {window} + {test} + {} to train on)\n\
             help: lower `split.test`{}, or use a longer file",
            self.data.name,
            count(longest, "row"),
            if fold.training.len() > 1 {
                " in its longest series"
            } else {
                ""
            },
            needed + test_rows,
            needed - window,
            if folds > 1 {
                ", the number of `folds` or the window"
            } else {
                " or the window"
            },
        );
        for (training, test) in fold
            .training
            .iter_mut()
            .zip(&mut fold.test)
            .filter(|(training, _)| training.len() < needed)
        {
            *training = 0..0;
            *test = 0..0;
        }
        Ok(())
    }

    /// Walk-forward folds that `specs` can be fitted on; see [`crate::data::Split::folds`].
    fn folds(
        &self,
        specs: &[(String, Spec)],
        folds: usize,
        skipped: usize,
        window: Option<usize>,
    ) -> Result<Vec<Fold>> {
        let (mut cuts, length) = self
            .config
            .split
            .folds(self.panel(), folds, skipped, window)?;
        let least = specs
            .iter()
            .map(|(_, spec)| {
                spec.least_window(self.config.data.season)
                    + spec.least_outcomes(self.config.split.horizon)
            })
            .max();
        ensure!(
            window.is_none() || window >= least,
            "`backtest.train` must be at least {} for these models",
            least.unwrap_or(0)
        );
        cuts.iter_mut().try_for_each(|fold| {
            self.leave_out_short_series(fold, specs, (folds + skipped, length))
        })?;
        Ok(cuts)
    }

    /// Up to `most` folds before the last `skipped`, so that half of the rows are only ever trained on.
    fn default_folds(&self, most: usize, skipped: usize) -> Result<usize> {
        let (_, length) = self.config.split.folds(self.panel(), 0, 0, None)?;
        Ok(
            (self.panel().median_len().saturating_sub(skipped * length) / (2 * length))
                .clamp(1, most),
        )
    }

    fn warn_left_out(&self, series: impl Iterator<Item = usize>, why: &str) {
        let names: Vec<&str> = series.map(|series| self.panel().label(series)).collect();
        if !names.is_empty() {
            self.observer.warn(&format!(
                "left out {} series {why}: {}",
                names.len(),
                list(names, 10)
            ));
        }
    }

    /// Settings chosen on a row must not be scored on it.
    fn ensure_untuned(&self, folds: &[Fold]) -> Result<()> {
        for (index, series) in self.panel().series.iter().enumerate() {
            let tuned = self.config.tuned_until(&series.name);
            let first = folds
                .iter()
                .map(|fold| &fold.test[index])
                .find(|rows| !rows.is_empty())
                .map(|rows| series.times()[rows.start]);
            if let (Some(tuned), Some(first)) = (tuned, first) {
                ensure!(
                    first > tuned,
                    "these settings were tuned on rows up to {tuned}, so rows from {first} cannot be scored fairly\n\
                     help: lower `split.test` or `backtest.folds`, or tune again with them as they are now"
                );
            }
        }
        Ok(())
    }
}

//! Runs fits by the many, and stores each under a digest of all it depends on, so that a killed
//! run resumes, shards share the work, and a changed config redoes only what changed.
//!
//! Folds, models and ensemble members all run on one thread pool, so no core is oversubscribed.

use std::str::FromStr;

use anyhow::Result;
use rayon::prelude::*;

use super::trials::{Trial, span};
use super::{Experiment, Folder};
use crate::data::Fold;
use crate::digest::Digest;
use crate::models::{Settings, Spec, Task, fit_all};
use crate::observer::{Progress, Silent};

/// Share K of N, counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(number, count)| {
            Some(Self {
                number: number.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("expected K/N with K from 1 to N, such as 2/8")
    }
}

pub(crate) struct Jobs {
    pub store: Folder,
    pub shard: Option<Shard>,
}

impl Jobs {
    pub(super) fn owns(&self, index: usize) -> bool {
        self.shard
            .is_none_or(|shard| index % shard.count == shard.number - 1)
    }

    /// A stored trial. One that is damaged counts as missing, and is done again.
    fn load(&self, key: &str) -> Option<Trial> {
        let text = std::fs::read_to_string(self.store.path().join(key)).ok()?;
        let (checksum, json) = text.split_once('\n')?;
        (Digest::of(json.as_bytes()) == checksum).then(|| serde_json::from_str(json).ok())?
    }

    fn save(&self, key: &str, trial: &Trial) -> Result<()> {
        let json = serde_json::to_string(trial)?;
        self.store.write_one(
            key,
            format!("{}\n{json}", Digest::of(json.as_bytes())).as_bytes(),
        )
    }
}

impl Experiment<'_> {
    /// The trial of each of `specs` on `fold`, from the store or else fitted now.
    pub(super) fn run_jobs(
        &self,
        jobs: &Jobs,
        specs: &[(String, Spec)],
        fold: &Fold,
        progress: &dyn Progress,
    ) -> Result<Vec<Result<Trial>>> {
        let task = Task {
            observer: &Silent,
            ..self.task()
        };
        let training = fold.training_rows(self.panel());
        let (spanned, origins) = span(self.panel(), fold, task.horizon);
        let key = |(_, spec): &(String, Spec)| {
            let settings = Settings::new(spec, &training, &task)?;
            let rows = settings.digest(&spanned)?;
            // Which prices stand beside the target decides the baseline that intervals start from.
            let context = (self.baselines(), training.spacing, &fold.training, &origins);
            let identity = serde_json::to_vec(&(
                env!("CARGO_PKG_VERSION"),
                task.device,
                settings,
                rows,
                context,
            ))?;
            Ok(Digest::of(&identity))
        };
        let keys = specs.par_iter().map(key).collect::<Result<Vec<String>>>()?;
        let stored: Vec<Option<Trial>> = keys.par_iter().map(|key| jobs.load(key)).collect();
        let missing: Vec<usize> = (0..specs.len())
            .filter(|&index| stored[index].is_none())
            .collect();
        progress.advance(specs.len() - missing.len(), None);
        let wanted: Vec<(String, Spec)> =
            missing.iter().map(|&index| specs[index].clone()).collect();
        let fitted = fit_all(&wanted, &training, &task, |at, model| {
            let trial = model.and_then(|model| Trial::run(model, self.panel(), fold));
            trial
                .iter()
                .try_for_each(|trial| jobs.save(&keys[missing[at]], trial))?;
            progress.advance(1, None);
            Ok(trial)
        });
        let mut fitted = fitted.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        Ok(stored
            .into_iter()
            .filter_map(|stored| stored.map(Ok).or_else(|| fitted.next()))
            .collect())
    }
}

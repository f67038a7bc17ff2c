//! Runs fits by the many, and stores each under a digest of all it depends on, so that a killed
//! run resumes, shards share the work, and a changed config redoes only what changed.
//!
//! Folds, models and ensemble members all run on one thread pool, so no core is oversubscribed.

use std::str::FromStr;

use anyhow::Result;
use serde_json::json;

use super::run::Run;
use super::{Experiment, Folder};
use crate::data::Fold;
use crate::digest::Digest;
use crate::models::{ModelSpec, Settings, Task, fit_all};
use crate::observer::{Progress, Silent};
use crate::parallel;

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
    /// `None` keeps nothing.
    pub store: Option<Folder>,
    pub shard: Option<Shard>,
}

impl Jobs {
    pub(super) fn owns(&self, index: usize) -> bool {
        self.shard
            .is_none_or(|shard| index % shard.count == shard.number - 1)
    }

    /// A stored run. One that is damaged counts as missing, and is done again.
    fn load(&self, key: &str) -> Option<Run> {
        let text = std::fs::read_to_string(self.store.as_ref()?.path().join(key)).ok()?;
        let (checksum, json) = text.split_once('\n')?;
        (Digest::of(json.as_bytes()) == checksum).then(|| serde_json::from_str(json).ok())?
    }

    fn save(&self, key: &str, run: &Run) -> Result<()> {
        let Some(store) = &self.store else {
            return Ok(());
        };
        let json = serde_json::to_string(run)?;
        store.write_one(
            key,
            format!("{}\n{json}", Digest::of(json.as_bytes())).as_bytes(),
        )
    }
}

impl Experiment<'_> {
    /// The run of each of `models` on `fold`, from the store or else fitted now.
    pub(super) fn run_jobs(
        &self,
        jobs: &Jobs,
        models: &[ModelSpec],
        fold: &Fold,
        progress: &dyn Progress,
    ) -> Result<Vec<Result<Run>>> {
        let training = fold.training_rows(self.panel());
        let task = Task {
            observer: &Silent,
            ..self.task(&training)
        };
        let keys = parallel::try_map(models, |model| self.job_key(model, fold, &task))?;
        let stored: Vec<Option<Run>> = parallel::map(&keys, |key| jobs.load(key));
        let missing: Vec<usize> = (0..models.len())
            .filter(|&index| stored[index].is_none())
            .collect();
        progress.advance(models.len() - missing.len(), None);

        let wanted: Vec<ModelSpec> = missing.iter().map(|&index| models[index].clone()).collect();
        let fitted = fit_all(&wanted, &training, &task, |at, model| {
            let run = model.and_then(|model| self.run(&model, fold));
            if let Ok(run) = &run {
                jobs.save(&keys[missing[at]], run)?;
            }
            progress.advance(1, None);
            Ok(run)
        });
        let mut fitted = fitted.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        Ok(stored
            .into_iter()
            .filter_map(|stored| stored.map(Ok).or_else(|| fitted.next()))
            .collect())
    }

    fn job_key(&self, model: &ModelSpec, fold: &Fold, task: &Task) -> Result<String> {
        let span = fold.span(self.panel());
        let settings = Settings::new(model, &span, task)?;
        let sums = self.config.totals.sums(&self.data);
        let identity = json!({
            "circumstances": self.circumstances(),
            "rows": span.digest(&settings.columns(&span)?),
            "settings": settings,
            "origins": fold.within_span().origins(&self.config.split),
            "levels": self.config.levels,
            "totals": Vec::from_iter(sums.iter().map(|sum| json!([sum.by, sum.members]))),
            "seasons": Vec::from_iter(task.seasons.all()),
        });
        Ok(Digest::of(identity.to_string().as_bytes()))
    }
}

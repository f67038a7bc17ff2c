//! What a kind of model must provide. This file knows no kind.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::data::{Panel, Seasons};
use crate::forecast::{Forecasts, Origin, Request};
use crate::keys::Section;
use crate::nn::{Device, LossCurve, Tensors};
use crate::observer::{Observer, Silent};
use crate::validation::{HELD_OUT_SHARE, OutOfSample, sample_origins};

/// A kind's entry in the registry.
#[derive(Debug)]
pub(crate) struct Kind {
    /// As a config spells it.
    pub name: &'static str,
    /// A baseline is what models are judged against, and gets no verdict itself.
    pub is_baseline: bool,
    /// Asks for every key that the kind has, before it fails on a missing one.
    pub read: fn(&Section) -> Result<Arc<dyn Spec>>,
    /// Undoes [`Forecaster::store`].
    pub load: fn(Value, &Loader) -> Result<Arc<dyn Forecaster>>,
}

/// What a user asks of a model.
pub(crate) trait Spec: Debug + Send + Sync {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit>;

    /// Fits on more rows, keeping every choice that `judged` made on fewer. The default suits a
    /// kind that chooses nothing.
    fn refit(
        &self,
        _judged: &dyn Forecaster,
        rows: &Panel,
        task: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        Ok(self.fit(rows, task)?.forecaster)
    }

    /// What a fit would take, found without fitting. It fails on settings that cannot work.
    fn footprint(&self, _training: &Panel, _task: &Task) -> Result<Footprint> {
        Ok(Footprint::default())
    }

    fn needs(&self, _horizon: usize, _season: Option<usize>) -> Needs {
        Needs::default()
    }

    /// The columns that the config names, and that must therefore be loaded.
    fn named_features(&self) -> &[String] {
        &[]
    }

    /// The columns that it takes as inputs. A kind that sees only the target's past has none.
    fn features(&self, _panel: &Panel) -> Result<Vec<usize>> {
        Ok(Vec::new())
    }

    /// The other models that it is built from. [`Task::members`] brings them, fitted.
    fn members(&self) -> &[String] {
        &[]
    }

    /// The share of the training rows that it holds out.
    fn held_out_share(&self) -> f64 {
        HELD_OUT_SHARE
    }

    /// Whether it is given the effects of known inputs and holidays.
    fn takes_known(&self) -> bool {
        false
    }

    /// Whether it is given a running total's increments in place of the total.
    fn takes_increments(&self) -> bool {
        false
    }

    /// Whether it looks for a country's holidays in the rows, where the user has named none.
    fn finds_holidays(&self) -> bool {
        false
    }

    /// Whether it is fitted to each series alone.
    fn is_per_series(&self) -> bool {
        false
    }
}

/// A fitted model.
pub(crate) trait Forecaster: Any + Debug + Send + Sync {
    /// The earliest row of a series that can be forecast from; `None` for a series it cannot take.
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize>;

    /// A point for each origin and step, and any quantiles of its own.
    fn forecast(&self, request: &Request) -> Result<Forecasts>;

    fn summary(&self) -> Summary;

    /// Its state, with any weights put into `tensors` under names that start with `prefix`.
    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored>;
}

/// The rows that one series must have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    /// The history that one forecast sees.
    pub window: usize,
    /// Further rows, to train on.
    pub outcomes: usize,
}

impl Default for Needs {
    fn default() -> Self {
        Self {
            window: 1,
            outcomes: 0,
        }
    }
}

impl Needs {
    pub(crate) fn rows(self) -> usize {
        self.window + self.outcomes
    }
}

/// Upper estimates of what a fit takes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Footprint {
    pub weights: usize,
    /// In its file's header.
    pub metadata_bytes: usize,
    /// Held at once while it is fitted.
    pub working_floats: usize,
}

impl Footprint {
    /// A tensor's name, type, shape and place.
    pub(super) const TENSOR_BYTES: usize = 140;

    /// Of both, fitted one after the other.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            weights: self.weights + other.weights,
            metadata_bytes: self.metadata_bytes + other.metadata_bytes,
            working_floats: self.working_floats.max(other.working_floats),
        }
    }
}

/// What every fit is told besides its training rows.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub name: &'a str,
    pub horizon: usize,
    pub seasons: Seasons,
    /// As the config gives them.
    pub declared_seasons: &'a [usize],
    pub seed: u64,
    pub device: Device,
    pub observer: &'a dyn Observer,
    pub members: &'a [Member<'a>],
    /// The series that are each fitted alone, if this is one of them; or else 1.
    pub siblings: usize,
    /// Whether its points will be added up, and must therefore be means.
    pub wants_means: bool,
}

impl Task<'_> {
    /// For a fit that is part of another.
    pub(super) fn inner(&self) -> Self {
        Self {
            observer: &Silent,
            members: &[],
            ..*self
        }
    }
}

pub(crate) struct Member<'a> {
    pub model: &'a ModelSpec,
    /// On the same training rows, or why that failed.
    pub fitted: Result<Arc<dyn Forecaster>, String>,
}

pub(crate) struct Fit {
    pub forecaster: Arc<dyn Forecaster>,
    /// Of training rows; empty if none were held out.
    pub out_of_sample: OutOfSample,
}

impl dyn Forecaster {
    /// It as its own kind's type, to refit it.
    pub(super) fn as_kind<F: Forecaster>(&self) -> Result<&F> {
        (self as &dyn Any)
            .downcast_ref()
            .context("the model that was judged is of another kind")
    }

    /// Every row that it can forecast from, but for each series' last.
    pub(super) fn origins_with_outcomes(&self, panel: &Panel) -> Vec<Origin> {
        Origin::list(panel.series.iter().enumerate().map(|(index, series)| {
            self.first_origin(panel, index).unwrap_or(series.len())..series.len().saturating_sub(1)
        }))
    }

    /// Its forecasts from `origins`, whose outcomes it must not have been fitted to.
    pub(super) fn out_of_sample(
        &self,
        panel: &Panel,
        origins: Vec<Origin>,
        horizon: usize,
    ) -> Result<OutOfSample> {
        let forecasts = self.forecast(&Request::new(panel, &origins, horizon))?;
        Ok(OutOfSample { origins, forecasts })
    }
}

impl Fit {
    /// `forecaster` is judged by its `understudy`, which did not see the outcomes of `held_out`.
    pub(super) fn new(
        forecaster: impl Forecaster,
        understudy: &dyn Forecaster,
        held_out: &[Origin],
        training: &Panel,
        task: &Task,
    ) -> Result<Self> {
        let origins = sample_origins(held_out, training, task.horizon, task.seasons);
        Ok(Self {
            out_of_sample: understudy.out_of_sample(training, origins, task.horizon)?,
            forecaster: Arc::new(forecaster),
        })
    }
}

/// What was fitted, for people to read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub description: String,
    /// Whatever failed, or was left out, while the rest was fitted.
    pub warnings: Vec<String>,
    /// By member.
    pub weights: IndexMap<String, f64>,
    pub curve: Option<LossCurve>,
}

impl Summary {
    pub(super) fn new(description: impl Into<String>) -> Self {
        Self {
            description: description.into(),
            ..Self::default()
        }
    }
}

/// A forecaster as its file holds it. This is part of the file format.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    pub kind: String,
    pub state: Value,
}

impl Stored {
    pub(super) fn new(kind: &str, state: impl Serialize) -> Result<Self> {
        Ok(Self {
            kind: kind.to_owned(),
            state: serde_json::to_value(state)?,
        })
    }
}

/// A file's tensors, and the way to load a forecaster of any kind that lies inside another.
pub(crate) struct Loader<'a> {
    pub prefix: &'a str,
    pub tensors: &'a Tensors,
    pub load_any: fn(Stored, &Loader) -> Result<Arc<dyn Forecaster>>,
}

impl Loader<'_> {
    pub(super) fn nested(&self, prefix: &str, stored: Stored) -> Result<Arc<dyn Forecaster>> {
        let prefix = &format!("{}{prefix}", self.prefix);
        (self.load_any)(stored, &Loader { prefix, ..*self })
    }
}

/// One model of a config.
#[derive(Clone, Debug)]
pub(crate) struct ModelSpec {
    pub name: String,
    pub kind: &'static Kind,
    /// The keys that were set, `kind` among them.
    pub keys: toml::Table,
    pub spec: Arc<dyn Spec>,
    pub members: Vec<ModelSpec>,
}

impl ModelSpec {
    /// Its keys, with those of its members. Models with the same identity fit alike.
    pub(crate) fn identity(&self) -> Value {
        let mut identity = json!(self.keys);
        if !self.members.is_empty() {
            let members = self
                .members
                .iter()
                .map(|member| json!([member.name, member.identity()]));
            identity["members"] = members.collect();
        }
        identity
    }

    fn with_members(&self) -> impl Iterator<Item = &dyn Spec> {
        std::iter::once(self)
            .chain(&self.members)
            .map(|model| &*model.spec)
    }

    pub(crate) fn needs(&self, horizon: usize, season: Option<usize>) -> Needs {
        let each = self.with_members().map(|spec| spec.needs(horizon, season));
        each.fold(Needs::default(), |most, own| Needs {
            window: most.window.max(own.window),
            outcomes: most.outcomes.max(own.outcomes),
        })
    }

    pub(crate) fn named_features(&self) -> impl Iterator<Item = &String> {
        self.with_members().flat_map(Spec::named_features)
    }

    pub(super) fn features(&self, panel: &Panel) -> Result<IndexSet<usize>> {
        let mut columns = IndexSet::new();
        for spec in self.with_members() {
            columns.extend(spec.features(panel)?);
        }
        Ok(columns)
    }
}

//! What a user asks of a model. `None` leaves a choice to the training rows.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::data::{Panel, Role};
use crate::nn::{Loss, Schedule};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Spec {
    Naive,
    LastClose,
    SeasonalNaive { season: Option<usize> },
    Drift,
    Mean,
    Linear(LinearSpec),
    Lstm(Box<LstmSpec>),
    Combination { members: Vec<(String, Spec)> },
}

/// What a model on windows sees.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct InputSpec {
    pub features: Option<Vec<String>>,
    pub window: Option<usize>,
    pub scaling: Option<Scaling>,
    /// One model a series, not one across all.
    pub local: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scaling {
    Relative,
    Window,
    Standard,
    DivideBy(f64),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LinearSpec {
    #[serde(flatten)]
    pub inputs: InputSpec,
    pub penalty: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LstmSpec {
    #[serde(flatten)]
    pub inputs: InputSpec,
    pub rows_per_step: Option<usize>,
    pub hidden: Option<usize>,
    pub layers: Option<usize>,
    pub head: Option<Vec<usize>>,
    pub skip: Option<bool>,
    pub decoder: Option<Decoder>,
    pub dropout: Option<f64>,
    pub loss: Option<Loss>,
    pub epochs: Option<usize>,
    pub patience: Option<usize>,
    pub batch_size: Option<BatchSize>,
    pub learning_rate: Option<f64>,
    pub schedule: Option<Schedule>,
    pub weight_decay: Option<f64>,
    pub clip: Option<f64>,
    pub validation: Option<f64>,
    pub refit: Option<bool>,
    pub ensemble: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Decoder {
    Direct,
    Lstm,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BatchSize {
    Full,
    Rows(usize),
}

impl Spec {
    /// The baselines that every experiment on this data is scored against.
    pub(crate) fn baselines(panel: &Panel, season: Option<usize>) -> Vec<(String, Self)> {
        let mut baselines = vec![("naive".to_owned(), Self::Naive)];
        if panel.columns[0].role == Role::Open && panel.with_role(Role::Close).is_some() {
            baselines.push(("last-close".to_owned(), Self::LastClose));
        }
        baselines
            .extend(season.map(|_| ("seasonal-naive".to_owned(), Self::SeasonalNaive { season })));
        baselines
    }

    pub(crate) fn is_baseline(&self) -> bool {
        self.inputs().is_none() && self.members().is_empty()
    }

    pub(super) fn inputs(&self) -> Option<&InputSpec> {
        match self {
            Self::Linear(spec) => Some(&spec.inputs),
            Self::Lstm(spec) => Some(&spec.inputs),
            _ => None,
        }
    }

    pub(crate) fn members(&self) -> &[(String, Self)] {
        match self {
            Self::Combination { members } => members,
            _ => &[],
        }
    }

    /// The features that the config names.
    pub(crate) fn named_features(&self) -> Vec<String> {
        let own = self
            .inputs()
            .and_then(|inputs| inputs.features.clone())
            .unwrap_or_default();
        own.into_iter()
            .chain(
                self.members()
                    .iter()
                    .flat_map(|(_, member)| member.named_features()),
            )
            .collect()
    }

    /// The columns that a fitted model takes as inputs.
    pub(super) fn features(&self, panel: &Panel) -> Result<Vec<usize>> {
        let mut columns = self
            .inputs()
            .map_or(Ok(Vec::new()), |inputs| inputs.columns(panel))?;
        if *self == Self::LastClose {
            columns.push(panel.position("close")?);
        }
        for (_, member) in self.members() {
            columns.extend(member.features(panel)?);
        }
        let mut seen = std::collections::HashSet::new();
        columns.retain(|&column| seen.insert(column));
        Ok(columns)
    }

    /// The rows of history that one forecast needs at least.
    pub(crate) fn least_window(&self, season: Option<usize>) -> usize {
        match self {
            Self::SeasonalNaive { season: own } => own.or(season).unwrap_or(1),
            Self::Combination { members } => members
                .iter()
                .map(|(_, member)| member.least_window(season))
                .max()
                .unwrap_or(1),
            _ => self.inputs().and_then(|inputs| inputs.window).unwrap_or(1),
        }
    }

    /// The training rows needed beyond the window: one example's outcomes, and a combination's
    /// held-out rows.
    pub(crate) fn least_outcomes(&self, horizon: usize) -> usize {
        match self {
            Self::Combination { .. } => 2 * horizon,
            Self::Linear(_) | Self::Lstm(_) => horizon,
            _ => 0,
        }
    }
}

impl InputSpec {
    pub(super) fn columns(&self, panel: &Panel) -> Result<Vec<usize>> {
        self.features.as_ref().map_or_else(
            || Ok(panel.default_features.to_vec()),
            |names| panel.positions(names),
        )
    }
}

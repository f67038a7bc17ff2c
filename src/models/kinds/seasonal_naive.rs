//! The value one season before.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::rule;
use crate::data::Panel;
use crate::forecast::{Forecasts, Request};
use crate::limits;
use crate::models::contract::{Fit, Forecaster, Kind, Needs, Spec, Stored, Summary, Task};
use crate::nn::Tensors;

pub(crate) const KIND: Kind = Kind {
    name: "seasonal-naive",
    is_baseline: true,
    read: |keys| {
        let season = keys.count("season", 1..=limits::WINDOW)?;
        Ok(Arc::new(SeasonalSpec { season }))
    },
    load: |state, _| {
        let season = serde_json::from_value(state)?;
        Ok(Arc::new(SeasonalNaive { season }))
    },
};

#[derive(Debug)]
struct SeasonalSpec {
    season: Option<usize>,
}

#[derive(Clone, Debug)]
struct SeasonalNaive {
    season: usize,
}

impl Spec for SeasonalSpec {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let season = self
            .season
            .or(task.seasons.declared)
            .or(task.seasons.all().next());
        let season = season.context("the training rows show no season\nhelp: set `data.season`")?;
        rule::fixed(SeasonalNaive { season }, training, task)
    }

    fn needs(&self, _: usize, season: Option<usize>) -> Needs {
        Needs {
            window: self.season.or(season).unwrap_or(1),
            outcomes: 0,
        }
    }
}

impl Forecaster for SeasonalNaive {
    fn first_origin(&self, _: &Panel, _: usize) -> Option<usize> {
        Some(self.season - 1)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        rule::forecast(request, |series, origin, step| {
            series.target()[origin + 1 + (step - 1) % self.season - self.season]
        })
    }

    fn summary(&self) -> Summary {
        Summary::new(format!("the value {} rows before", self.season))
    }

    fn store(&self, _: &str, _: &mut Tensors) -> Result<Stored> {
        Stored::new(KIND.name, self.season)
    }
}

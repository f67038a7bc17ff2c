//! The mean of the training rows.

use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;

use super::rule;
use crate::data::{Panel, Series};
use crate::forecast::{Forecasts, Request};
use crate::models::contract::{Fit, Forecaster, Kind, Spec, Stored, Summary, Task};
use crate::nn::Tensors;
use crate::statistics::Moments;

pub(crate) const KIND: Kind = Kind {
    name: "mean",
    is_baseline: true,
    read: |_| Ok(Arc::new(MeanSpec)),
    load: |state, _| {
        let means = serde_json::from_value(state)?;
        Ok(Arc::new(Mean { means }))
    },
};

#[derive(Debug)]
struct MeanSpec;

#[derive(Debug)]
struct Mean {
    means: IndexMap<String, f64>,
}

impl Spec for MeanSpec {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let estimate = |rows: &Panel| Mean {
            means: rule::by_series(rows, mean_of),
        };
        rule::estimated(estimate, training, task)
    }
}

impl Forecaster for Mean {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        self.means.get(&*panel.series[series].name).map(|_| 0)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        rule::forecast(request, |series, _, _| self.means[&*series.name])
    }

    fn summary(&self) -> Summary {
        Summary::new("the training rows' mean")
    }

    fn store(&self, _: &str, _: &mut Tensors) -> Result<Stored> {
        Stored::new(KIND.name, &self.means)
    }
}

fn mean_of(series: &Series) -> f64 {
    let sound: Vec<f64> = series
        .sound()
        .iter()
        .copied()
        .filter(|value| !value.is_nan())
        .collect();
    Moments::of(if sound.is_empty() {
        series.target()
    } else {
        &sound
    })
    .mean
}

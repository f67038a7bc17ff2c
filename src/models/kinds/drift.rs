//! The last value plus the mean change.

use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;

use super::rule;
use crate::data::{Panel, Series};
use crate::forecast::{Forecasts, Request};
use crate::models::contract::{Fit, Forecaster, Kind, Spec, Stored, Summary, Task};
use crate::nn::Tensors;

pub(crate) const KIND: Kind = Kind {
    name: "drift",
    is_baseline: true,
    read: |_| Ok(Arc::new(DriftSpec)),
    load: |state, _| {
        let slopes = serde_json::from_value(state)?;
        Ok(Arc::new(Drift { slopes }))
    },
};

#[derive(Debug)]
struct DriftSpec;

#[derive(Debug)]
struct Drift {
    slopes: IndexMap<String, f64>,
}

impl Spec for DriftSpec {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let slope = |series: &Series| {
            let values = series.target();
            let last = values.len() - 1;
            (values[last] - values[0]) / last.max(1) as f64
        };
        let estimate = |rows: &Panel| Drift {
            slopes: rule::by_series(rows, slope),
        };
        rule::estimated(estimate, training, task)
    }
}

impl Forecaster for Drift {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        self.slopes.get(&*panel.series[series].name).map(|_| 0)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        rule::forecast(request, |series, origin, step| {
            series.target()[origin] + self.slopes[&*series.name] * step as f64
        })
    }

    fn summary(&self) -> Summary {
        Summary::new("the last value plus the training rows' mean change")
    }

    fn store(&self, _: &str, _: &mut Tensors) -> Result<Stored> {
        Stored::new(KIND.name, &self.slopes)
    }
}

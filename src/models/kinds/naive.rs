//! The last value.

use std::sync::Arc;

use anyhow::Result;

use super::rule;
use crate::data::Panel;
use crate::forecast::{Forecasts, Request};
use crate::models::contract::{Fit, Forecaster, Kind, Spec, Stored, Summary, Task};
use crate::nn::Tensors;

pub(crate) const KIND: Kind = Kind {
    name: "naive",
    is_baseline: true,
    read: |_| Ok(Arc::new(Naive)),
    load: |_, _| Ok(Arc::new(Naive)),
};

#[derive(Clone, Debug)]
struct Naive;

impl Spec for Naive {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        rule::fixed(Self, training, task)
    }
}

impl Forecaster for Naive {
    fn first_origin(&self, _: &Panel, _: usize) -> Option<usize> {
        Some(0)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        rule::forecast(request, |series, origin, _| series.target()[origin])
    }

    fn summary(&self) -> Summary {
        Summary::new("the last value")
    }

    fn store(&self, _: &str, _: &mut Tensors) -> Result<Stored> {
        Stored::new(KIND.name, ())
    }
}

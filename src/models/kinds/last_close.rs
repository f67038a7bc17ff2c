//! The last close, as a forecast of another price.

use std::sync::Arc;

use anyhow::Result;

use super::rule;
use crate::data::{Panel, Role};
use crate::forecast::{Forecasts, Request};
use crate::models::contract::{Fit, Forecaster, Kind, Spec, Stored, Summary, Task};
use crate::nn::Tensors;

pub(crate) const KIND: Kind = Kind {
    name: "last-close",
    is_baseline: true,
    read: |_| Ok(Arc::new(LastClose)),
    load: |_, _| Ok(Arc::new(LastClose)),
};

#[derive(Clone, Debug)]
struct LastClose;

impl Spec for LastClose {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        rule::fixed(Self, training, task)
    }

    fn features(&self, panel: &Panel) -> Result<Vec<usize>> {
        Ok(vec![panel.position("close")?])
    }
}

impl Forecaster for LastClose {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        let close = panel.with_role(Role::Close)?;
        Some(panel.series[series].first_complete(&[close]))
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let close = request.panel.position("close")?;
        rule::forecast(request, |series, origin, _| series.column(close)[origin])
    }

    fn summary(&self) -> Summary {
        Summary::new("the last close")
    }

    fn store(&self, _: &str, _: &mut Tensors) -> Result<Stored> {
        Stored::new(KIND.name, ())
    }
}

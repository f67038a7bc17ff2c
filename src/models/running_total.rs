//! Forecasts a running total by adding up forecasts of what each period adds.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::contract::{Fit, Footprint, Forecaster, Loader, Needs, Spec, Stored, Summary, Task};
use crate::data::{Panel, SERIES_EXAMINED, Seasons, Series, increments, is_running_total};
use crate::forecast::{Forecasts, Origin, Request};
use crate::nn::Tensors;
use crate::parallel;
use crate::statistics::{mean, thin};

/// Stands where a kind's name would in a model file.
pub(super) const NAME: &str = "running-total";

/// The share of a panel's series that must be running totals. The rest may be too short to tell.
const LEAST_SHARE: f64 = 0.8;

/// Any other target goes to the model as it is.
#[derive(Debug)]
pub(super) struct OnIncrements(pub Arc<dyn Spec>);

#[derive(Debug)]
struct Fitted {
    /// The seasons by which a gap is filled.
    cycles: Vec<usize>,
    inner: Arc<dyn Forecaster>,
}

/// This is part of the file format.
#[derive(Serialize, Deserialize)]
struct StoredFitted {
    cycles: Vec<usize>,
    inner: Stored,
}

/// What the inner model is fitted to.
struct Problem<'a> {
    rows: Panel,
    task: Task<'a>,
    cycles: Vec<usize>,
}

impl<'a> Problem<'a> {
    fn new(totals: &Panel, task: &Task<'a>) -> Self {
        let cycles = Vec::from_iter(task.seasons.all());
        let rows = increments_of(totals, &cycles);
        let task = Task {
            seasons: Seasons::of(&rows, task.declared_seasons),
            wants_means: true,
            ..*task
        };
        Self { rows, task, cycles }
    }
}

fn has_running_totals(panel: &Panel) -> bool {
    let each = thin(&panel.series, SERIES_EXAMINED)
        .map(|series| f64::from(is_running_total(series.sound())));
    !panel.is_market && mean(each) >= LEAST_SHARE
}

fn increments_of(totals: &Panel, cycles: &[usize]) -> Panel {
    let of_series = |series: &Series| {
        let mut added = increments(series.sound());
        // The first row has nothing to be filled from.
        let first_known = added.iter().copied().find(|value| !value.is_nan());
        if let Some(first) = added.first_mut() {
            *first = first_known.unwrap_or(0.0);
        }
        series.with_target(totals, added, cycles)
    };
    totals.with_series(parallel::map(&totals.series, of_series))
}

/// Sums have no quantiles of their own, so their intervals come from their errors alone.
fn add_up(totals: &Panel, origins: &[Origin], added: &Forecasts) -> Forecasts {
    let horizon = added.len() / origins.len().max(1);
    let mut points = Vec::with_capacity(added.len());
    for (index, origin) in origins.iter().enumerate() {
        let mut total = totals.series[origin.series].target()[origin.row];
        for &amount in &added.points[index * horizon..][..horizon] {
            total += amount.max(0.0);
            points.push(total);
        }
    }
    Forecasts::of_points(points)
}

impl Spec for OnIncrements {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        if !has_running_totals(training) {
            return self.0.fit(training, task);
        }
        let Problem { rows, task, cycles } = Problem::new(training, task);
        let Fit {
            forecaster: inner,
            mut out_of_sample,
        } = self.0.fit(&rows, &task)?;
        out_of_sample.forecasts =
            add_up(training, &out_of_sample.origins, &out_of_sample.forecasts);
        Ok(Fit {
            forecaster: Arc::new(Fitted { cycles, inner }),
            out_of_sample,
        })
    }

    fn refit(
        &self,
        judged: &dyn Forecaster,
        rows: &Panel,
        task: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        let Ok(judged) = judged.as_kind::<Fitted>() else {
            return self.0.refit(judged, rows, task);
        };
        let Problem { rows, task, cycles } = Problem::new(rows, task);
        let inner = self.0.refit(&*judged.inner, &rows, &task)?;
        Ok(Arc::new(Fitted { cycles, inner }))
    }

    fn footprint(&self, training: &Panel, task: &Task) -> Result<Footprint> {
        if !has_running_totals(training) {
            return self.0.footprint(training, task);
        }
        let problem = Problem::new(training, task);
        self.0.footprint(&problem.rows, &problem.task)
    }

    fn needs(&self, horizon: usize, season: Option<usize>) -> Needs {
        self.0.needs(horizon, season)
    }

    fn features(&self, panel: &Panel) -> Result<Vec<usize>> {
        self.0.features(panel)
    }
}

impl Forecaster for Fitted {
    /// The first row's increment is a copy of the second's, so no forecast starts there unless it is
    /// the only row.
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        let second = usize::from(panel.series[series].len() > 1);
        Some(self.inner.first_origin(panel, series)?.max(second))
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let added = self.inner.forecast(&Request {
            panel: &increments_of(request.panel, &self.cycles),
            ..*request
        })?;
        Ok(add_up(request.panel, request.origins, &added))
    }

    fn summary(&self) -> Summary {
        let mut summary = self.inner.summary();
        summary.description +=
            "; the target is a running total, so it forecasts what each period adds";
        summary
    }

    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored> {
        let stored = StoredFitted {
            cycles: self.cycles.clone(),
            inner: self.inner.store(prefix, tensors)?,
        };
        Stored::new(NAME, stored)
    }
}

pub(super) fn load(state: Value, loader: &Loader) -> Result<Arc<dyn Forecaster>> {
    let stored: StoredFitted = serde_json::from_value(state)?;
    Ok(Arc::new(Fitted {
        cycles: stored.cycles,
        inner: loader.nested("", stored.inner)?,
    }))
}

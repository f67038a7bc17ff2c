//! Forecasts a running total by adding up forecasts of what each period adds.

use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::contract::{Fit, Footprint, Forecaster, Loader, Needs, Spec, Stored, Summary, Task};
use crate::data::{Counting, Panel, SERIES_EXAMINED, Seasons, Series};
use crate::forecast::{Forecasts, Origin, Request};
use crate::nn::Tensors;
use crate::parallel;
use crate::statistics::thin;

/// Stands where a kind's name would in a model file.
pub(super) const NAME: &str = "running-total";

/// Any other target goes to the model as it is.
#[derive(Debug)]
pub(super) struct OnIncrements(pub Arc<dyn Spec>);

#[derive(Debug)]
struct Fitted {
    accrual: Accrual,
    inner: Arc<dyn Forecaster>,
}

/// How a panel's series add up. This is part of the file format.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Accrual {
    /// It serves those that were too short to tell, or were never seen, too.
    usual: Counting,
    /// By series.
    exceptions: IndexMap<String, Counting>,
    /// The seasons by which a gap is filled.
    cycles: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct StoredFitted {
    accrual: Accrual,
    inner: Stored,
}

impl Accrual {
    /// `None` unless most of the series that can be told are running totals of one sort.
    fn of(training: &Panel, task: &Task) -> Option<Self> {
        if training.is_market {
            return None;
        }
        let counting = |series: &Series| Counting::of(series.times(), series.sound());
        let told = Vec::from_iter(thin(&training.series, SERIES_EXAMINED).filter_map(counting));
        let is_usual = |own: &&Counting| {
            **own != Counting::Level
                && 2 * told.iter().filter(|other| other == own).count() > told.len()
        };
        let usual = *told.iter().find(is_usual)?;
        let exception = |series: &Series| {
            let own = counting(series).filter(|&own| own != usual)?;
            Some((series.name.to_string(), own))
        };
        Some(Self {
            usual,
            exceptions: training.series.iter().filter_map(exception).collect(),
            cycles: task.seasons.all().collect(),
        })
    }

    fn counting(&self, series: &Series) -> Counting {
        *self.exceptions.get(&*series.name).unwrap_or(&self.usual)
    }

    /// The same rows, with what each brought as their target.
    fn amounts(&self, totals: &Panel) -> Panel {
        let of_series = |series: &Series| {
            let later = || {
                self.counting(series)
                    .amounts(series.times(), series.sound())
            };
            // The first row has no amount, and nothing to be filled from, so it copies the second.
            let first = later().next().filter(|amount| !amount.is_nan());
            let amounts = std::iter::once(first.unwrap_or(0.0)).chain(later());
            series.with_target(totals, amounts.take(series.len()).collect(), &self.cycles)
        };
        totals.with_series(parallel::map(&totals.series, of_series))
    }

    /// Sums have no quantiles of their own, so their intervals come from their errors alone.
    fn add_up(&self, totals: &Panel, origins: &[Origin], amounts: &Forecasts) -> Forecasts {
        let horizon = amounts.len() / origins.len().max(1);
        let mut points = Vec::with_capacity(amounts.len());
        for (index, origin) in origins.iter().enumerate() {
            let series = &totals.series[origin.series];
            let counting = self.counting(series);
            let onward = series.slice(origin.row..series.len());
            let times = Vec::from_iter(onward.times_onward(&totals.calendar).take(horizon + 1));
            let mut total = reading(series, origin.row);
            let is_rising = counting != Counting::Level && !has_just_fallen(series, origin.row);
            for (pair, &amount) in times.windows(2).zip(&amounts.points[index * horizon..]) {
                if !counting.carries_on(pair[0], pair[1]) {
                    total = 0.0;
                }
                total += if is_rising { amount.max(0.0) } else { amount };
                points.push(total);
            }
        }
        Forecasts::of_points(points)
    }
}

/// One wild reading is a slip, but a second in a row shows a new meter.
fn reading(series: &Series, row: usize) -> f64 {
    let is_wild = |row: usize| series.sound()[row].is_nan() && !series.actuals()[row].is_nan();
    if is_wild(row) && row.checked_sub(1).is_some_and(is_wild) {
        series.actuals()[row]
    } else {
        series.target()[row]
    }
}

/// What only grew in training, as a population does, may since have turned down.
fn has_just_fallen(series: &Series, row: usize) -> bool {
    series.target()[row] < series.target()[row.saturating_sub(1)]
}

/// The task of forecasting `amounts`.
fn task_on<'a>(amounts: &Panel, task: &Task<'a>) -> Task<'a> {
    Task {
        seasons: Seasons::of(amounts, task.declared_seasons),
        wants_means: true,
        ..*task
    }
}

impl Spec for OnIncrements {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let Some(accrual) = Accrual::of(training, task) else {
            return self.0.fit(training, task);
        };
        let amounts = accrual.amounts(training);
        let Fit {
            forecaster: inner,
            mut out_of_sample,
        } = self.0.fit(&amounts, &task_on(&amounts, task))?;
        out_of_sample.forecasts =
            accrual.add_up(training, &out_of_sample.origins, &out_of_sample.forecasts);
        Ok(Fit {
            forecaster: Arc::new(Fitted { accrual, inner }),
            out_of_sample,
        })
    }

    fn refit(
        &self,
        judged: &dyn Forecaster,
        rows: &Panel,
        task: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        let Ok(Fitted { accrual, inner }) = judged.as_kind() else {
            return self.0.refit(judged, rows, task);
        };
        let amounts = accrual.amounts(rows);
        Ok(Arc::new(Fitted {
            inner: self.0.refit(&**inner, &amounts, &task_on(&amounts, task))?,
            accrual: accrual.clone(),
        }))
    }

    fn footprint(&self, training: &Panel, task: &Task) -> Result<Footprint> {
        let Some(accrual) = Accrual::of(training, task) else {
            return self.0.footprint(training, task);
        };
        let amounts = accrual.amounts(training);
        self.0.footprint(&amounts, &task_on(&amounts, task))
    }

    fn named_features(&self) -> &[String] {
        self.0.named_features()
    }

    fn needs(&self, horizon: usize, season: Option<usize>) -> Needs {
        self.0.needs(horizon, season)
    }

    fn features(&self, panel: &Panel) -> Result<Vec<usize>> {
        self.0.features(panel)
    }
}

impl Forecaster for Fitted {
    /// The first row has no amount of its own.
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        Some(self.inner.first_origin(panel, series)?.max(1))
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let amounts = self.inner.forecast(&Request {
            panel: &self.accrual.amounts(request.panel),
            ..*request
        })?;
        Ok(self
            .accrual
            .add_up(request.panel, request.origins, &amounts))
    }

    fn summary(&self) -> Summary {
        let mut summary = self.inner.summary();
        summary.description += "; the target keeps rising, as a running total does, so it forecasts what each period adds";
        summary
    }

    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored> {
        let stored = StoredFitted {
            accrual: self.accrual.clone(),
            inner: self.inner.store(prefix, tensors)?,
        };
        Stored::new(NAME, stored)
    }
}

pub(super) fn load(state: Value, loader: &Loader) -> Result<Arc<dyn Forecaster>> {
    let stored: StoredFitted = serde_json::from_value(state)?;
    Ok(Arc::new(Fitted {
        accrual: stored.accrual,
        inner: loader.nested("", stored.inner)?,
    }))
}

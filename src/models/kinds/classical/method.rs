//! Makes a kind of any method for one series.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data::{Panel, Series};
use crate::forecast::{Forecasts, Origin, Request};
use crate::models::contract::{
    Fit, Footprint, Forecaster, Kind, Needs, Spec, Stored, Summary, Task,
};
use crate::nn::Tensors;
use crate::parallel;
use crate::validation::{HELD_OUT_SHARE, Holdout, spread_of_latest};

/// The latest rows that are read, or four seasons if that is more. Older ones would change little.
const ROWS_READ: usize = 1_000;
const SEASONS_READ: usize = 4;

/// Fewer rows leave nothing to choose a form by.
const LEAST_ROWS: usize = 4;

/// The held-out origins of a whole panel that size its intervals.
const TRIED_ORIGINS: usize = 600;

/// A form and its parameters, as JSON.
const METADATA_BYTES: usize = 400;

/// Forecasts that are worth handing to another thread.
const ORIGINS_AT_ONCE: usize = 16;

/// The rows that a method is estimated on.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    /// With gaps filled.
    pub values: &'a [f64],
    /// NaN where an error must not count.
    outcomes: &'a [f64],
    /// 1 if there is none, or if the rows hold fewer than two turns.
    pub season: usize,
}

impl<'a> Sample<'a> {
    fn of(series: &'a Series, task: &Task) -> Self {
        // A week holds its days too, once there are enough of them.
        let longer = task
            .seasons
            .longer
            .filter(|&longer| series.len() >= SEASONS_READ * longer);
        let season = longer
            .or(task.seasons.main)
            .filter(|&season| series.len() >= 2 * season)
            .unwrap_or(1);
        let first = series.len().saturating_sub(rows_read(season));
        Self {
            values: &series.target()[first..],
            outcomes: &series.sound()[first..],
            season,
        }
    }

    /// `errors`, which end at the last row, with zeros for the filled rows.
    pub(crate) fn counted(&self, mut errors: Vec<f64>) -> Vec<f64> {
        let pairs = errors.iter_mut().rev().zip(self.outcomes.iter().rev());
        pairs
            .filter(|(_, outcome)| outcome.is_nan())
            .for_each(|(error, _)| *error = 0.0);
        errors
    }
}

fn rows_read(season: usize) -> usize {
    ROWS_READ.max(SEASONS_READ * season)
}

/// A form with its parameters. Its serialised fields are part of the file format.
pub(crate) trait Method:
    Debug + Send + Sync + Sized + Serialize + DeserializeOwned + 'static
{
    const NAME: &'static str;

    /// Chooses a form, and estimates it. `None` if none fits.
    fn choose(sample: Sample) -> Option<Self>;

    /// The same form, estimated on other rows.
    fn estimate_again(&self, sample: Sample) -> Option<Self>;

    /// 1 for none. A history holds at least two turns of it.
    fn season(&self) -> usize;

    fn forecast(&self, history: &[f64], horizon: usize) -> Vec<f64>;

    fn describe(&self) -> String;
}

pub(crate) const fn kind<M: Method>() -> Kind {
    Kind {
        name: M::NAME,
        is_baseline: false,
        read: |_| Ok(Arc::new(MethodSpec::<M>(PhantomData))),
        load: |state, _| Ok(Arc::new(Fitted::<M>(serde_json::from_value(state)?))),
    }
}

#[derive(Debug)]
struct MethodSpec<M>(PhantomData<M>);

#[derive(Debug)]
struct Fitted<M>(M);

const NO_FIT: &str = "no form of it fits these rows";

impl<M: Method> Spec for MethodSpec<M> {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let fitted = Fitted(M::choose(Sample::of(&training.series[0], task)).context(NO_FIT)?);
        let least_rows = LEAST_ROWS.max(2 * fitted.0.season());
        let holdout = Holdout::new(training, task.horizon, HELD_OUT_SHARE, |_| {
            Some(least_rows.saturating_sub(task.horizon + 1))
        });
        let early = holdout.early_rows(training);
        let understudy = (!holdout.tried.is_empty())
            .then(|| fitted.0.estimate_again(Sample::of(&early.series[0], task)));
        match understudy.flatten() {
            Some(understudy) => {
                let tried = spread_of_latest(
                    &holdout.tried,
                    usize::MAX,
                    TRIED_ORIGINS.div_ceil(task.siblings),
                );
                Fit::new(fitted, &Fitted(understudy), &tried, training, task)
            }
            None => Ok(Fit {
                forecaster: Arc::new(fitted),
                out_of_sample: Default::default(),
            }),
        }
    }

    fn refit(
        &self,
        judged: &dyn Forecaster,
        rows: &Panel,
        task: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        let Fitted(judged) = judged.as_kind::<Fitted<M>>()?;
        let sample = Sample::of(&rows.series[0], task);
        // Later rows may rule a form out, as a zero does one that multiplies.
        let method = judged.estimate_again(sample).or_else(|| M::choose(sample));
        Ok(Arc::new(Fitted(method.context(NO_FIT)?)))
    }

    fn footprint(&self, _: &Panel, _: &Task) -> Result<Footprint> {
        Ok(Footprint {
            metadata_bytes: METADATA_BYTES,
            ..Footprint::default()
        })
    }

    fn needs(&self, _: usize, _: Option<usize>) -> Needs {
        Needs {
            window: 1,
            outcomes: LEAST_ROWS - 1,
        }
    }

    fn is_per_series(&self) -> bool {
        true
    }
}

impl<M: Method> Forecaster for Fitted<M> {
    fn first_origin(&self, _: &Panel, _: usize) -> Option<usize> {
        Some(2 * self.0.season() - 1)
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let from = |origin: &Origin| {
            let history = &request.panel.series[origin.series].target()[..=origin.row];
            self.0.forecast(
                &history[history.len().saturating_sub(rows_read(self.0.season()))..],
                request.horizon,
            )
        };
        let from_each = |origins: &[Origin]| origins.iter().flat_map(from).collect();
        let points = parallel::flat_map(request.origins.chunks(ORIGINS_AT_ONCE), from_each);
        Ok(Forecasts::of_points(points))
    }

    fn summary(&self) -> Summary {
        Summary::new(self.0.describe())
    }

    fn store(&self, _: &str, _: &mut Tensors) -> Result<Stored> {
        Stored::new(M::NAME, &self.0)
    }
}

//! What the kinds that forecast by a simple rule share.

use anyhow::Result;
use indexmap::IndexMap;

use crate::data::{Panel, Series};
use crate::forecast::{Forecasts, Request};
use crate::models::contract::{Fit, Forecaster, Task};
use crate::validation::{HELD_OUT_SHARE, Holdout};

/// A rule with nothing fitted is out of sample on every row.
pub(super) fn fixed(rule: impl Forecaster + Clone, training: &Panel, task: &Task) -> Result<Fit> {
    let all = <dyn Forecaster>::origins_with_outcomes(&rule, training);
    Fit::new(rule.clone(), &rule, &all, training, task)
}

/// A rule that takes figures from its rows is tried with those of the early ones.
pub(super) fn estimated<F: Forecaster>(
    estimate: impl Fn(&Panel) -> F,
    training: &Panel,
    task: &Task,
) -> Result<Fit> {
    let rule = estimate(training);
    let holdout = Holdout::new(training, task.horizon, HELD_OUT_SHARE, |series| {
        rule.first_origin(training, series)
    });
    let understudy = estimate(&holdout.early_rows(training));
    Fit::new(rule, &understudy, &holdout.tried, training, task)
}

/// A figure of each series that has rows.
pub(super) fn by_series(rows: &Panel, figure: impl Fn(&Series) -> f64) -> IndexMap<String, f64> {
    let known = rows.series.iter().filter(|series| series.len() > 0);
    known
        .map(|series| (series.name.to_string(), figure(series)))
        .collect()
}

/// `point` is given a series, the origin's row in it, and the step from 1.
pub(super) fn forecast(
    request: &Request,
    point: impl Fn(&Series, usize, usize) -> f64,
) -> Result<Forecasts> {
    let mut points = Vec::with_capacity(request.origins.len() * request.horizon);
    for origin in request.origins {
        let series = &request.panel.series[origin.series];
        points.extend((1..=request.horizon).map(|step| point(series, origin.row, step)));
    }
    Ok(Forecasts::of_points(points))
}

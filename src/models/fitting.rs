//! Fits several models at once.

use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;

use super::contract::{Fit, Forecaster, Member, ModelSpec, Task};
use super::history::History;
use super::model::Making;
use super::{Model, Settings, ensure_feasible, registry};
use crate::data::{Panel, Seasons};
use crate::validation::{Calibration, sample_origins};
use crate::words::first_line;
use crate::{parallel, sorting};

/// One fit to make.
struct Job<'a> {
    model: &'a ModelSpec,
    /// Its place among the models asked for; `None` for one that is only a member.
    place: Option<usize>,
}

struct Done<T> {
    place: Option<usize>,
    result: Option<T>,
    forecaster: Result<Arc<dyn Forecaster>, String>,
}

/// Fits the models side by side, and hands each to `on_fit` as it is done. A member that is also
/// among the models is fitted once.
pub(crate) fn fit_all<T: Send>(
    models: &[ModelSpec],
    training: &Panel,
    task: &Task,
    on_fit: impl Fn(usize, Result<Model>) -> T + Sync,
) -> Vec<T> {
    schedule(
        models,
        task,
        |model, task| fit(model, training, task),
        on_fit,
    )
}

/// Fits the models on `rows`. Each keeps the choices of the `judged` model of its name, if there is one.
pub(crate) fn refit_all(
    models: &[ModelSpec],
    judged: &IndexMap<String, Model>,
    rows: &Panel,
    task: &Task,
) -> Vec<Result<Model>> {
    let make = |model: &ModelSpec, task: &Task| match judged.get(&model.name) {
        Some(judged) => refit(model, judged, rows, task),
        None => fit(model, rows, task),
    };
    schedule(models, task, make, |_, model| model)
}

/// Makes the members before the models that are built from them.
fn schedule<T: Send>(
    models: &[ModelSpec],
    task: &Task,
    make: impl Fn(&ModelSpec, &Task) -> Result<Model> + Sync,
    on_fit: impl Fn(usize, Result<Model>) -> T + Sync,
) -> Vec<T> {
    let asked = models.iter().enumerate().map(|(place, model)| Job {
        model,
        place: Some(place),
    });
    let (mut simple, combined): (Vec<Job>, Vec<Job>) =
        asked.partition(|job| job.model.members.is_empty());
    for model in combined.iter().flat_map(|job| &job.model.members) {
        if simple
            .iter()
            .all(|job| job.model.keys.to_string() != model.keys.to_string())
        {
            simple.push(Job { model, place: None });
        }
    }
    let run = |job: &Job, members: &[Member]| {
        let task = Task {
            name: &job.model.name,
            members,
            ..*task
        };
        let model = make(job.model, &task);
        Done {
            place: job.place,
            forecaster: model
                .as_ref()
                .map(|model| model.forecaster.clone())
                .map_err(first_line),
            result: job.place.map(|place| on_fit(place, model)),
        }
    };
    let mut done = parallel::map(&simple, |job| run(job, &[]));

    let fitted = simple
        .iter()
        .zip(&done)
        .map(|(job, done)| (job.model.keys.to_string(), done.forecaster.clone()));
    let fitted: IndexMap<String, _> = fitted.collect();
    done.extend(parallel::map(&combined, |job| {
        let members = job.model.members.iter().map(|model| Member {
            model,
            fitted: fitted[&model.keys.to_string()].clone(),
        });
        run(job, &members.collect::<Vec<_>>())
    }));
    sorting::by_key(&mut done, |done| done.place);
    done.into_iter().filter_map(|done| done.result).collect()
}

fn fit(model: &ModelSpec, training: &Panel, task: &Task) -> Result<Model> {
    ensure_feasible(model, training, task)?;
    let fit = model.spec.fit(training, task)?;
    let calibration = calibrate(&fit, training, task)?;
    assemble(model, fit.forecaster, calibration, training, task)
}

/// The judged model's errors on the rows that it never saw are the best guide to the new one's.
fn refit(model: &ModelSpec, judged: &Model, rows: &Panel, task: &Task) -> Result<Model> {
    let season = Some(judged.calibration.volatility.lag).filter(|&lag| lag > 1);
    let task = &Task {
        seasons: Seasons {
            main: season,
            ..task.seasons
        },
        ..*task
    };
    let mut unseen = judged.forecaster.origins_with_outcomes(rows);
    unseen.retain(|origin| origin.row + 1 >= judged.rows_seen(rows, origin.series));
    let origins = sample_origins(&unseen, rows, task.horizon, task.seasons);
    let tested = judged
        .forecaster
        .out_of_sample(rows, origins, task.horizon)?;
    let mut calibration = Calibration::fit(rows, &tested, task.seasons);
    calibration
        .errors
        .splice(0..0, judged.calibration.errors.iter().cloned());
    calibration.has_own_quantiles |= judged.calibration.has_own_quantiles;
    let forecaster = model.spec.refit(&*judged.forecaster, rows, task)?;
    assemble(model, forecaster, calibration, rows, task)
}

fn assemble(
    model: &ModelSpec,
    forecaster: Arc<dyn Forecaster>,
    calibration: Calibration,
    training: &Panel,
    task: &Task,
) -> Result<Model> {
    let settings = Settings::new(model, training, task)?;
    Ok(Model {
        kind: model.kind,
        history: History::of(training, &settings.columns(training)?),
        making: Making::default(),
        settings,
        calibration,
        forecaster,
    })
}

fn calibrate(fit: &Fit, training: &Panel, task: &Task) -> Result<Calibration> {
    if !fit.out_of_sample.origins.is_empty() {
        return Ok(Calibration::fit(training, &fit.out_of_sample, task.seasons));
    }
    // With no rows held out, the errors on its own training rows show a model's bias and skew. They
    // may flatter its accuracy, so they are taken to be no smaller than the strongest baseline's.
    let origins = sample_origins(
        &fit.forecaster.origins_with_outcomes(training),
        training,
        task.horizon,
        task.seasons,
    );
    let in_sample = fit
        .forecaster
        .out_of_sample(training, origins, task.horizon)?;
    let mut calibration = Calibration::fit(training, &in_sample, task.seasons);
    let baselines = registry::baselines(training, task.seasons)?;
    let fits = baselines
        .iter()
        .flat_map(|baseline| baseline.spec.fit(training, task));
    let sizes =
        fits.map(|fit| Calibration::fit(training, &fit.out_of_sample, task.seasons).median_size());
    calibration.widen_to(sizes.fold(f64::NAN, f64::min));
    Ok(calibration)
}

//! Fits several models at once.

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use super::combination::Combination;
use super::predictor::{Fit, Predictor, Task};
use super::{Model, Spec};
use crate::data::Panel;

/// Fits the models side by side, and hands each to `on_fit` as it is done. A combination takes
/// its fitted members from the others where it can.
pub(crate) fn fit_all<T: Send>(
    specs: &[(String, Spec)],
    training: &Panel,
    task: &Task,
    on_fit: impl Fn(usize, Result<&Model>) -> T + Sync,
) -> Vec<T> {
    let (combined, mut simple): (Vec<_>, Vec<_>) = specs
        .iter()
        .enumerate()
        .map(|(index, named)| (Some(index), named))
        .partition(|(_, (_, spec))| !spec.members().is_empty());
    for member in combined.iter().flat_map(|(_, (_, spec))| spec.members()) {
        if simple.iter().all(|(_, known)| known.1 != member.1) {
            simple.push((None, member));
        }
    }
    let finish = |index: Option<usize>, spec: &Spec, task: &Task, fit: Result<Fit>| match fit
        .and_then(|fit| Model::new(spec, fit, training, task))
    {
        Ok(model) => (
            index.map(|index| (index, on_fit(index, Ok(&model)))),
            Some(model.predictor),
        ),
        Err(error) => (index.map(|index| (index, on_fit(index, Err(error)))), None),
    };
    let first = simple
        .par_iter()
        .with_max_len(1)
        .map(|&(index, (name, spec))| {
            let task = Task { name, ..*task };
            finish(index, spec, &task, Predictor::fit(spec, training, &task))
        });
    let (mut results, predictors): (Vec<_>, Vec<_>) = first.unzip();
    results.par_extend(
        combined
            .par_iter()
            .with_max_len(1)
            .map(|&(index, (name, spec))| {
                let fitted = spec.members().iter().map(|(name, member)| {
                    let found = simple
                        .iter()
                        .position(|(_, known)| known.1 == *member)
                        .and_then(|at| predictors[at].clone());
                    found.ok_or_else(|| anyhow!("its member `{name}` could not be fitted"))
                });
                let task = Task { name, ..*task };
                let fit = fitted
                    .collect::<Result<_>>()
                    .and_then(|fitted| Combination::fit(spec.members(), fitted, training, &task));
                finish(index, spec, &task, fit).0
            }),
    );
    let mut results: Vec<(usize, T)> = results.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

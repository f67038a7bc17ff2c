//! A weighted average of other models, with the weights of Fréchet model averaging.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::data::Panel;
use crate::forecast::{Forecasts, Origin, Request};
use crate::keys::Section;
use crate::models::contract::{
    Fit, Forecaster, Kind, Loader, Member, Needs, Spec, Stored, Summary, Task,
};
use crate::nn::Tensors;
use crate::parallel;
use crate::validation::{Holdout, Volatility, Weighing, spread_of_latest, weigh};
use crate::words::first_line;

pub(crate) const KIND: Kind = Kind {
    name: "combination",
    is_baseline: false,
    read,
    load,
};

/// The share of the training rows on which the members are compared.
const COMPARED_SHARE: f64 = 0.25;

/// More origins would barely move the weights.
const MOST_ORIGINS: usize = 5_000;

#[derive(Debug)]
struct CombinationSpec {
    members: Vec<String>,
}

#[derive(Debug)]
struct Combination {
    terms: Vec<Term>,
    /// Why a member was left out.
    failures: IndexMap<String, String>,
}

#[derive(Debug)]
struct Term {
    name: String,
    weight: f64,
    forecaster: Arc<dyn Forecaster>,
}

/// A member, and its understudy that never saw the compared rows, not even to stop early.
struct Candidate {
    name: String,
    forecaster: Arc<dyn Forecaster>,
    understudy: Arc<dyn Forecaster>,
}

fn read(keys: &Section) -> Result<Arc<dyn Spec>> {
    let members = keys.names("members")?;
    keys.finish()?;
    Ok(Arc::new(CombinationSpec {
        members: keys.required("members", members)?,
    }))
}

impl Spec for CombinationSpec {
    fn fit(&self, training: &Panel, task: &Task) -> Result<Fit> {
        let fitted = task
            .members
            .iter()
            .filter_map(|member| member.fitted.as_ref().ok());
        let first_origin = |series| latest_start(fitted.clone(), training, series);
        let holdout = Holdout::new(training, task.horizon, COMPARED_SHARE, first_origin);
        let early_rows = holdout.early_rows(training);
        let attempts = parallel::map(task.members, |member| {
            Candidate::of(member, &early_rows, task)
        });

        let mut candidates = Vec::new();
        let mut failures = IndexMap::new();
        for (member, attempt) in task.members.iter().zip(attempts) {
            match attempt {
                Ok(candidate) => candidates.push(candidate),
                Err(cause) => drop(failures.insert(member.model.name.clone(), cause)),
            }
        }
        if let (true, Some((name, cause))) = (candidates.is_empty(), failures.first()) {
            bail!("none of its members could be fitted; `{name}`: {cause}");
        }
        let Weighing {
            weights,
            out_of_sample,
        } = compare(&candidates, &holdout.late, training, task)?;
        let terms = candidates
            .into_iter()
            .zip(weights)
            .map(|(candidate, weight)| Term {
                name: candidate.name,
                forecaster: candidate.forecaster,
                weight,
            });
        Ok(Fit {
            forecaster: Arc::new(Combination {
                terms: terms.collect(),
                failures,
            }),
            out_of_sample,
        })
    }

    /// The weights stay. A member that fails now hands its weight to the others.
    fn refit(
        &self,
        judged: &dyn Forecaster,
        _: &Panel,
        task: &Task,
    ) -> Result<Arc<dyn Forecaster>> {
        let judged = judged.as_kind::<Combination>()?;
        let mut terms = Vec::new();
        let mut failures = judged.failures.clone();
        for member in task.members {
            let name = member.model.name.clone();
            let Some(term) = judged.terms.iter().find(|term| term.name == name) else {
                continue;
            };
            match member.fitted.clone() {
                Ok(forecaster) => terms.push(Term {
                    name,
                    forecaster,
                    weight: term.weight,
                }),
                Err(cause) => drop(failures.insert(name, cause)),
            }
        }
        let total: f64 = terms.iter().map(|term| term.weight).sum();
        ensure!(
            total > 0.0,
            "none of the members that it rests on could be fitted"
        );
        if terms.len() < judged.terms.len() {
            terms.iter_mut().for_each(|term| term.weight /= total);
        }
        Ok(Arc::new(Combination { terms, failures }))
    }

    /// One horizon for the members to train on, and one to compare them on.
    fn needs(&self, horizon: usize, _: Option<usize>) -> Needs {
        Needs {
            window: 1,
            outcomes: 2 * horizon,
        }
    }

    fn members(&self) -> &[String] {
        &self.members
    }
}

impl Candidate {
    fn of(member: &Member, early_rows: &Panel, task: &Task) -> Result<Self, String> {
        let forecaster = member.fitted.clone()?;
        let early = member.model.spec.fit(early_rows, &task.inner());
        let early =
            early.map_err(|error| format!("without its last rows, {}", first_line(&error)))?;
        Ok(Self {
            name: member.model.name.clone(),
            forecaster,
            understudy: early.forecaster,
        })
    }
}

fn compare(
    candidates: &[Candidate],
    held_out: &[Origin],
    training: &Panel,
    task: &Task,
) -> Result<Weighing> {
    let understudies = candidates.iter().map(|candidate| &candidate.understudy);
    let mut origins = spread_of_latest(held_out, MOST_ORIGINS, MOST_ORIGINS);
    origins.retain(|origin| {
        latest_start(understudies.clone(), training, origin.series)
            .is_some_and(|first| first <= origin.row)
    });
    ensure!(
        !origins.is_empty(),
        "there are too few training rows to compare its members\n\
         help: lower `split.test`, or use a longer file"
    );
    let made = understudies
        .map(|understudy| understudy.out_of_sample(training, origins.clone(), task.horizon));
    let made = made.collect::<Result<Vec<_>>>()?;
    // Errors count relative to the volatility of their time, so that one crash does not decide.
    let volatility = Volatility::fit(training, task.seasons);
    Ok(weigh(&made, training, |origin| {
        volatility.at(&training.series[origin.series], origin.row)
    }))
}

fn latest_start<'a>(
    mut forecasters: impl Iterator<Item = &'a Arc<dyn Forecaster>>,
    panel: &Panel,
    series: usize,
) -> Option<usize> {
    forecasters.try_fold(0, |latest, forecaster| {
        Some(forecaster.first_origin(panel, series)?.max(latest))
    })
}

impl Forecaster for Combination {
    fn first_origin(&self, panel: &Panel, series: usize) -> Option<usize> {
        latest_start(
            self.terms.iter().map(|term| &term.forecaster),
            panel,
            series,
        )
    }

    fn forecast(&self, request: &Request) -> Result<Forecasts> {
        let mut average = vec![0.0; request.origins.len() * request.horizon];
        for term in self.terms.iter().filter(|term| term.weight > 0.0) {
            for (sum, point) in average
                .iter_mut()
                .zip(term.forecaster.forecast(request)?.points)
            {
                *sum += term.weight * point;
            }
        }
        Ok(Forecasts::of_points(average))
    }

    fn summary(&self) -> Summary {
        let terms: Vec<String> = self
            .terms
            .iter()
            .map(|term| format!("{:.2} × {}", term.weight, term.name))
            .collect();
        let warnings = self.failures.iter().map(|(name, cause)| {
            format!("it leaves out its member `{name}`, which failed: {cause}")
        });
        Summary {
            weights: self
                .terms
                .iter()
                .map(|term| (term.name.clone(), term.weight))
                .collect(),
            warnings: warnings.collect(),
            ..Summary::new(terms.join(" + "))
        }
    }

    fn store(&self, prefix: &str, tensors: &mut Tensors) -> Result<Stored> {
        let mut members = Vec::new();
        for Term {
            name,
            weight,
            forecaster,
        } in &self.terms
        {
            members.push(StoredMember {
                name: name.clone(),
                weight: *weight,
                forecaster: forecaster.store(&format!("{prefix}members.{name}."), tensors)?,
            });
        }
        Stored::new(
            KIND.name,
            StoredCombination {
                members,
                failures: self.failures.clone(),
            },
        )
    }
}

#[derive(Serialize, Deserialize)]
struct StoredCombination {
    members: Vec<StoredMember>,
    failures: IndexMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct StoredMember {
    name: String,
    weight: f64,
    forecaster: Stored,
}

fn load(state: Value, loader: &Loader) -> Result<Arc<dyn Forecaster>> {
    let stored: StoredCombination = serde_json::from_value(state)?;
    let mut terms = Vec::new();
    for member in stored.members {
        terms.push(Term {
            forecaster: loader.nested(&format!("members.{}.", member.name), member.forecaster)?,
            name: member.name,
            weight: member.weight,
        });
    }
    Ok(Arc::new(Combination {
        terms,
        failures: stored.failures,
    }))
}

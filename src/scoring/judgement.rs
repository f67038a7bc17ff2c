//! Who is measured against whom in the verdict's loss, and which model is best.

use anyhow::{Context, Result, ensure};
use indexmap::{IndexMap, IndexSet};

use super::comparison::{Comparison, compare};
use super::{Losses, Outcome, TestLoss, TestOptions};
use crate::forecast::ForecastTable;
use crate::words::{matching, suggestion};

pub(super) struct Judgement {
    pub losses: Losses,
    pub baselines: Vec<usize>,
    pub strongest: Option<usize>,
    /// By model, then by baseline with the strongest first. A baseline has none.
    pub against: Vec<IndexMap<usize, Comparison>>,
    /// The model with the lowest loss.
    pub best: usize,
    /// Those that are not clearly worse than it.
    pub contenders: Vec<usize>,
}

/// The model that `--baseline` names.
pub(crate) fn find_baseline(name: &str, models: &[&str]) -> Result<usize> {
    let found = matching(name, models, |_| false).first().copied();
    found.with_context(|| {
        format!(
            "--baseline `{name}` is no model here\nhelp: {}",
            suggestion(name, models)
        )
    })
}

impl Judgement {
    pub(super) fn of(table: &ForecastTable, options: &TestOptions) -> Result<Self> {
        let names: Vec<&str> = table
            .models
            .iter()
            .map(|model| model.name.as_str())
            .collect();
        let named = options
            .baselines
            .iter()
            .map(|name| find_baseline(name, &names))
            .collect::<Result<Vec<_>>>()?;
        let (baselines, own): (Vec<usize>, Vec<usize>) = (0..names.len())
            .partition(|model| table.models[*model].is_baseline || named.contains(model));
        let losses = Losses::of(table, options.loss, table.series.len() > 1);
        if options.loss == TestLoss::Pinball {
            let are_whole = (0..names.len()).all(|model| losses.mean(model).is_finite());
            ensure!(
                are_whole && !table.common_levels().is_empty(),
                "--loss pinball needs an interval of the same level from every model, on every \
                 row\n\
                 help: give each model columns such as NAME-lo-80 and NAME-hi-80, or choose \
                 another loss"
            );
        }
        let lowest = |models: &[usize]| {
            models
                .iter()
                .copied()
                .min_by(|&a, &b| losses.mean(a).total_cmp(&losses.mean(b)))
        };
        let strongest = lowest(&baselines);
        let rivals: IndexSet<usize> = strongest
            .into_iter()
            .chain(table.naive())
            .chain(named)
            .collect();
        let mut against = vec![IndexMap::new(); names.len()];
        for rival in rivals {
            for (&model, comparison) in own.iter().zip(compare(&losses, &own, rival, options)) {
                against[model].insert(rival, comparison);
            }
        }
        // In a tie the baseline is the simpler, and so the better.
        let best = lowest(&[&baselines[..], &own].concat()).context("there is no model")?;
        let mut judgement = Self {
            losses,
            baselines,
            strongest,
            against,
            best,
            contenders: Vec::new(),
        };
        judgement.contenders = (0..names.len())
            .filter(|&model| model != best && !judgement.trails_best(model, options))
            .collect();
        Ok(judgement)
    }

    pub(super) fn recommended(&self) -> usize {
        let own = (0..self.against.len()).filter(|model| !self.baselines.contains(model));
        let best_own = own.min_by(|&a, &b| self.losses.mean(a).total_cmp(&self.losses.mean(b)));
        let is_worse = |model: &usize| {
            self.against[*model]
                .values()
                .any(|result| result.outcome == Outcome::Worse)
        };
        best_own
            .filter(|model| !is_worse(model))
            .unwrap_or(self.best)
    }

    /// Where a verdict has compared the two, it decides, so that no two sentences disagree.
    fn trails_best(&self, model: usize, options: &TestOptions) -> bool {
        let judged = self.against[self.best]
            .get(&model)
            .or(self.against[model].get(&self.best));
        let outcome = match judged {
            Some(comparison) => comparison.outcome,
            None => compare(&self.losses, &[self.best], model, options)[0].outcome,
        };
        matches!(outcome, Outcome::Beats | Outcome::Worse)
    }
}

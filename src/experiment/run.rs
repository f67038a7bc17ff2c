//! One model's forecasts on one fold.

use anyhow::Result;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::Experiment;
use crate::data::Fold;
use crate::forecast::{Forecasts, Margins};
use crate::models::{Model, Summary};
use crate::parallel;
use crate::validation::Importance;

#[derive(Serialize, Deserialize)]
pub(super) struct Run {
    /// By series; `None` for one that the model cannot forecast.
    pub forecasts: Vec<Option<Forecasts>>,
    /// Of the totals.
    pub margins: Vec<Margins>,
    pub importance: Importance,
    pub summary: Summary,
}

/// A model's runs, one a fold.
pub(super) struct Entry {
    pub name: String,
    pub is_baseline: bool,
    pub runs: Vec<Run>,
}

impl Experiment<'_> {
    pub(super) fn run(&self, model: &Model, fold: &Fold) -> Result<Run> {
        let panel = fold.span(self.panel());
        let origins = fold.within_span().origins(&self.config.split);
        let sums = self.config.totals.sums(&self.data);
        let wants_means = !sums.is_empty();
        let made = model.out_of_sample(&panel, &origins, wants_means)?;
        let (forecasts, importance) = parallel::join(
            || model.calibrated(&panel, &made, &origins, &self.config.levels),
            || {
                if fold.looks_ahead {
                    Ok(Importance::default())
                } else {
                    model.importance(&panel, &made, wants_means)
                }
            },
        );
        Ok(Run {
            forecasts,
            margins: model.margins(&panel, &origins, &sums, &self.config.levels)?,
            importance: importance?,
            summary: model.summary(),
        })
    }

    /// A model's run on the only fold.
    pub(super) fn entry(&self, name: &str, model: &Model, fold: &Fold) -> Result<Entry> {
        Ok(Entry {
            name: name.to_owned(),
            is_baseline: model.kind.is_baseline,
            runs: vec![self.run(model, fold)?],
        })
    }
}

impl Entry {
    pub(super) fn forecast_count(&self) -> usize {
        self.runs
            .iter()
            .flat_map(|run| run.forecasts.iter().flatten())
            .map(Forecasts::len)
            .sum()
    }

    /// What failed within the model, in any fold.
    pub(super) fn notes(&self) -> IndexSet<String> {
        let warnings = self.runs.iter().flat_map(|run| &run.summary.warnings);
        warnings
            .map(|warning| format!("{}: {warning}.", self.name))
            .collect()
    }
}

//! The config that a search leaves: its best settings, and the rows that chose them.

use anyhow::Result;
use indexmap::IndexMap;
use toml::Value;

use super::Candidate;
use super::candidates::document_with;
use crate::config::TuneSpec;
use crate::data::{Fold, Source, SplitBy, Time};
use crate::experiment::Experiment;
use crate::experiment::data_keys::{absolute, holiday_values};

impl Experiment<'_> {
    /// Each series' last date that this search, or an earlier one whose settings stay, has seen.
    pub(super) fn tuned_dates(&self, latest: &Fold) -> IndexMap<&str, Time> {
        let mut dates = IndexMap::new();
        for (series, rows) in self.panel().series.iter().zip(&latest.test) {
            let seen = series.times()[..rows.end].last().copied();
            dates.extend(
                seen.max(self.config.tuned_until(&series.name))
                    .map(|date| (&*series.name, date)),
            );
        }
        dates
    }

    pub(super) fn best_config(
        &self,
        plan: &TuneSpec,
        best: &Candidate,
        until: Time,
        dates: &IndexMap<&str, Time>,
    ) -> Result<String> {
        let mut document = document_with(&self.config, plan, &best.settings)?;
        if let Source::File(path) = &self.config.data.source {
            document.set(&["data", "path"], absolute(path)?, "")?;
        }
        for covariate in &self.config.data.covariates {
            document.set(
                &["covariates", &covariate.name, "path"],
                absolute(&covariate.path)?,
                "",
            )?;
        }
        if !self.config.data.holidays.is_empty() {
            document.set(
                &["data", "holidays"],
                holiday_values(&self.config.data)?.into(),
                "",
            )?;
        }
        let has_own_cutoffs = self.config.split.by(self.panel()) == SplitBy::Series
            && dates.values().any(|&date| date != until);
        let tuned_until = if has_own_cutoffs {
            Value::try_from(dates)?
        } else {
            Value::from(until.to_string())
        };
        document.set(&["split", "tuned_until"], tuned_until, "")?;
        Ok(format!(
            "# The best settings found for `{}`. Rows up to `split.tuned_until` chose them, and \
             are never scored.\n\n{}",
            plan.model, document.table
        ))
    }
}

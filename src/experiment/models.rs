//! An experiment's models: those that are usable, and why the others are not.

use anyhow::{Error, Result, anyhow, ensure};
use indexmap::{IndexMap, IndexSet};

use super::run::Entry;
use crate::models::Model;
use crate::parallel;
use crate::words::{first_line, left_out};

#[derive(Default)]
pub(crate) struct Models {
    pub fitted: IndexMap<String, Model>,
    pub failures: Vec<Failure>,
    /// Those that were fitted on all rows.
    pub finals: IndexSet<String>,
}

pub(crate) struct Failure {
    pub model: String,
    pub error: Error,
}

impl Failure {
    /// Fails with the first, if there is one.
    pub(crate) fn ensure_none(failures: &[Self]) -> Result<()> {
        failures
            .first()
            .map_or(Ok(()), |failure| Err(failure.to_error()))
    }

    pub(crate) fn to_error(&self) -> Error {
        anyhow!("model `{}`: {:#}", self.model, self.error)
    }

    pub(super) fn cause(&self) -> String {
        first_line(&self.error)
    }

    pub(super) fn note(&self) -> String {
        left_out(&self.model, &self.cause())
    }
}

impl Models {
    pub(super) fn add(&mut self, name: &str, result: Result<Model>) {
        match result {
            Ok(model) => drop(self.fitted.insert(name.to_owned(), model)),
            Err(error) => self.fail(name, error),
        }
    }

    fn fail(&mut self, name: &str, error: Error) {
        self.fitted.shift_remove(name);
        self.failures.push(Failure {
            model: name.to_owned(),
            error,
        });
    }

    /// Each model's entry. One that fails joins the failures; the call fails if none is left.
    pub(super) fn entries(
        &mut self,
        run: impl Fn(&str, &Model) -> Result<Entry> + Sync,
    ) -> Result<Vec<Entry>> {
        let results = parallel::map(&self.fitted, |(name, model)| {
            (name.clone(), run(name, model))
        });
        let mut entries = Vec::new();
        for (name, result) in results {
            match result {
                Ok(entry) => entries.push(entry),
                Err(error) => self.fail(&name, error),
            }
        }
        ensure!(!entries.is_empty(), "no model is left");
        Ok(entries)
    }
}

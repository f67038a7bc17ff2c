//! The error of a call in which some model failed.

use std::fmt;

use anyhow::Result;

use crate::experiment::Failure;

/// Says which models failed, and keeps what the others gave. `T` is what the call returns when
/// none fails, so that of [`train`](crate::Experiment::train) is taken out by
/// `error.downcast::<Partial<Trained>>()`.
#[non_exhaustive]
pub struct Partial<T> {
    /// The result without the models that failed.
    pub rest: T,
    /// Their names.
    pub failed: Vec<String>,
    /// Why each did, a model a line.
    causes: String,
}

/// `rest`, if no model failed.
pub(super) fn unless_any_failed<T: Send + Sync + 'static>(
    rest: T,
    failures: &[Failure],
) -> Result<T> {
    if failures.is_empty() {
        return Ok(rest);
    }
    let causes: Vec<String> = failures
        .iter()
        .map(|failure| failure.to_error().to_string())
        .collect();
    let partial = Partial {
        rest,
        failed: failures.iter().map(|own| own.model.clone()).collect(),
        causes: causes.join("\n"),
    };
    Err(partial.into())
}

impl<T> fmt::Display for Partial<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.causes)
    }
}

impl<T> fmt::Debug for Partial<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Partial")
            .field("causes", &self.causes)
            .finish_non_exhaustive()
    }
}

impl<T> std::error::Error for Partial<T> {}

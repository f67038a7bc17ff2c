//! How long work tells its caller what is going on.

use std::sync::{Mutex, PoisonError};

/// Receives notes, warnings and progress. Every method ignores its message by default.
pub(crate) trait Observer: Sync {
    fn note(&self, _text: &str) {}

    fn warn(&self, _text: &str) {}

    /// Starts a task of `total` steps, which ends when the result is dropped.
    fn begin(&self, _task: &str, _total: usize) -> Box<dyn Progress> {
        Box::new(Silent)
    }
}

pub(crate) trait Progress: Sync {
    fn advance(&self, _steps: usize, _loss: Option<f32>) {}
}

pub(crate) struct Silent;

impl Observer for Silent {}

impl Progress for Silent {}

/// Keeps the warnings, for a caller to read afterwards.
#[derive(Default)]
pub(crate) struct Warnings(Mutex<Vec<String>>);

impl Warnings {
    pub(crate) fn into_inner(self) -> Vec<String> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Warnings {
    fn warn(&self, text: &str) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(text.to_owned());
    }
}

//! How long work tells its caller what is going on.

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

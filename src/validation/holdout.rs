//! How training rows are held out.

use crate::data::Panel;
use crate::forecast::Origin;

/// The share of the training rows that is held out, unless a model says otherwise.
pub(crate) const HELD_OUT_SHARE: f64 = 0.15;

/// Training rows cut in two. No outcome of an early origin lies in the late rows.
pub(crate) struct Holdout {
    /// Each series' number of early rows.
    cuts: Vec<usize>,
    pub early: Vec<Origin>,
    /// Their whole horizon lies in the late rows.
    pub late: Vec<Origin>,
    /// The late origins, and those after them that still have an outcome.
    pub tried: Vec<Origin>,
}

impl Holdout {
    /// Holds out the last `share` of each series' usable rows, and at least one horizon, where that
    /// leaves something to train on. `first_origin` gives a series' earliest origin.
    pub(crate) fn new(
        training: &Panel,
        horizon: usize,
        share: f64,
        first_origin: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let mut cuts = Vec::new();
        let mut early = Vec::new();
        let mut late = Vec::new();
        let mut tried = Vec::new();
        for (index, series) in training.series.iter().enumerate() {
            let rows = series.len();
            let first = first_origin(index).unwrap_or(rows);
            let cut = Self::cut(rows, first, horizon, share);
            cuts.push(cut);
            early.push(first..cut.saturating_sub(horizon));
            late.push(if cut < rows {
                cut - 1..rows - horizon
            } else {
                0..0
            });
            tried.push(if cut < rows { cut - 1..rows - 1 } else { 0..0 });
        }
        let with_outcomes = |rows| {
            let mut origins = Origin::list(rows);
            origins.retain(|origin| {
                origin
                    .outcomes(training)
                    .iter()
                    .take(horizon)
                    .any(|outcome| !outcome.is_nan())
            });
            origins
        };
        Self {
            cuts,
            early: with_outcomes(early),
            late: with_outcomes(late),
            tried: with_outcomes(tried),
        }
    }

    /// The number of early rows of a series whose earliest origin is `first`.
    pub(crate) fn cut(rows: usize, first: usize, horizon: usize, share: f64) -> usize {
        let spare = rows.saturating_sub(first + 1 + horizon);
        let wanted = (share * rows.saturating_sub(first) as f64).round() as usize;
        let held = wanted.max(horizon).min(spare);
        if share > 0.0 && held >= horizon {
            rows - held
        } else {
            rows
        }
    }

    pub(crate) fn early_rows(&self, training: &Panel) -> Panel {
        training.slice(|series| 0..self.cuts[series])
    }
}

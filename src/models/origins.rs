//! The rows that forecasts are made from, and how training rows are held out.

use std::ops::Range;

use crate::data::Panel;
use crate::statistics::spread_sample;

/// The last row that a forecast may see.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Origin {
    pub series: usize,
    pub row: usize,
}

pub(super) fn origins(rows: impl IntoIterator<Item = Range<usize>>) -> Vec<Origin> {
    rows.into_iter()
        .enumerate()
        .flat_map(|(series, rows)| rows.map(move |row| Origin { series, row }))
        .collect()
}

/// At most `most` of `origins`, from each series' latest.
pub(super) fn latest(origins: &[Origin], most: usize) -> Vec<Origin> {
    let by_series = origins.chunk_by(|a, b| a.series == b.series);
    let recent: Vec<Origin> = by_series
        .flat_map(|own| &own[own.len().saturating_sub(most)..])
        .copied()
        .collect();
    spread_sample(&recent, most).copied().collect()
}

/// Training rows cut in two. No outcome of an early origin lies in the late rows.
pub(super) struct Holdout {
    /// Each series' number of early rows.
    pub cuts: Vec<usize>,
    pub early: Vec<Origin>,
    pub late: Vec<Origin>,
}

impl Holdout {
    /// Holds out the last `share` of each series' usable rows, and at least one horizon, where that
    /// leaves something to train on. `first_origin` gives a series' earliest origin.
    pub(super) fn new(
        training: &Panel,
        horizon: usize,
        share: f64,
        first_origin: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let mut cuts = Vec::new();
        let mut early = Vec::new();
        let mut late = Vec::new();
        for (index, series) in training.series.iter().enumerate() {
            let rows = series.len();
            let first = first_origin(index).unwrap_or(series.len());
            let spare = rows.saturating_sub(first + 1 + horizon);
            let wanted = ((share * rows.saturating_sub(first) as f64).round() as usize)
                .max(horizon)
                .min(spare);
            let cut = if share > 0.0 && wanted >= horizon {
                rows - wanted
            } else {
                rows
            };
            cuts.push(cut);
            early.push(first..cut.saturating_sub(horizon));
            late.push(if cut < rows {
                cut - 1..rows - horizon
            } else {
                0..0
            });
        }
        Self {
            cuts,
            early: origins(early),
            late: origins(late),
        }
    }

    pub(super) fn early_rows(&self, training: &Panel) -> Panel {
        training.slice(|series| 0..self.cuts[series])
    }
}

//! How well totals were forecast.

use indexmap::IndexMap;
use serde::Serialize;

use super::metrics::share_covered;
use crate::forecast::{Interval, Totals};
use crate::statistics::mean;

/// One model's totals of one kind.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct TotalScores {
    pub by: String,
    pub model: String,
    pub n: usize,
    pub mae: f64,
    /// By level: the share of the outcomes within the interval.
    pub coverage: IndexMap<String, f64>,
}

impl TotalScores {
    pub(crate) fn of(totals: &Totals) -> Vec<Self> {
        let rows = Vec::from_iter(0..totals.rows.len());
        let actual = |row: usize| totals.rows[row].actual;
        let mut scores = Vec::new();
        for rows in rows.chunk_by(|&a, &b| totals.rows[a].by == totals.rows[b].by) {
            let coverage = |interval: &Interval| {
                let outcomes = rows.iter().map(|&row| (actual(row), interval.bounds[row]));
                (interval.level.to_string(), share_covered(outcomes))
            };
            scores.extend(totals.models.iter().map(|model| {
                Self {
                    by: totals.rows[rows[0]].by.clone(),
                    model: model.name.clone(),
                    n: rows.len(),
                    mae: mean(
                        rows.iter()
                            .map(|&row| (model.values[row] - actual(row)).abs()),
                    ),
                    coverage: model.intervals.iter().map(coverage).collect(),
                }
            }));
        }
        scores
    }
}

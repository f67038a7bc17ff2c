//! Whether changes correlate with those a season before. This finds a season that drifts, and one
//! of any length.

use crate::data::Panel;
use crate::limits;
use crate::statistics::{autocovariance, changes, deviation, mean, quantile, thin};

/// The latest rows of a series that are examined; more would not change the answer.
pub(super) const RECENT_ROWS: usize = 20_000;

/// The series of a panel that are examined, for the same reason.
pub(crate) const SERIES_EXAMINED: usize = 20;

/// The longest season that is looked for where rows are only numbered: a year of days, and a bit.
const LONGEST_SEARCHED: usize = 400;

/// A window must be able to hold a few seasons.
pub(super) const LONGEST_SEASON: usize = limits::WINDOW / 4;

/// A weaker season is not worth a longer window, however sure.
const LEAST_CORRELATION: f64 = 0.1;

// Standard errors by which a correlation must exceed chance. The more lags are tried, the more.

const CALENDAR_EVIDENCE: f64 = 3.5;
const SEARCH_EVIDENCE: f64 = 5.0;

/// A lag that divides the strongest one is the season itself if it has this share of its strength.
const FUNDAMENTAL_SHARE: f64 = 0.7;

/// Changes are capped at this quantile of their size, so that a few crashes cannot pass for a season.
const CAPPED_AT: f64 = 0.9;

/// For a stationary series the changes' deviation over the values' is √(2 - 2ρ), so this asks for
/// an autocorrelation ρ above about 0.8.
const WANDERING_RATIO: f64 = 0.6;

/// The tamed changes of some of a panel's series.
pub(super) struct Moves {
    by_series: Vec<Vec<f64>>,
    /// Of the longest.
    rows: usize,
}

impl Moves {
    pub(super) fn of(panel: &Panel) -> Self {
        let examined = thin(&panel.series, SERIES_EXAMINED);
        let by_series: Vec<Vec<f64>> = examined
            .map(|series| tamed_changes(series.target()))
            .collect();
        Self {
            rows: by_series.iter().map(Vec::len).max().unwrap_or(0),
            by_series,
        }
    }

    fn correlation(&self, lag: usize) -> f64 {
        let own =
            |moves: &Vec<f64>| autocovariance(moves, 0.0, lag) / autocovariance(moves, 0.0, 0);
        mean(
            self.by_series
                .iter()
                .map(own)
                .filter(|value| value.is_finite()),
        )
    }

    /// Chance gives a correlation of about 1/√rows.
    fn least_correlation(&self, evidence: f64) -> f64 {
        (evidence / (self.rows as f64).sqrt()).max(LEAST_CORRELATION)
    }

    fn have_room_for(&self, lag: usize) -> bool {
        2 * lag < self.rows && lag <= LONGEST_SEASON
    }

    pub(super) fn repeat(&self, lag: usize) -> bool {
        // Smooth series correlate at every short lag; a season stands out from half a season.
        let least = self
            .least_correlation(CALENDAR_EVIDENCE)
            .max(self.correlation(lag.div_ceil(2)));
        self.have_room_for(lag) && self.correlation(lag) > least
    }

    /// Whether `lag` tells clearly more than the `shorter` season within it, as a week does where
    /// only the shape of its days differs.
    pub(super) fn repeat_beyond(&self, lag: usize, shorter: usize) -> bool {
        let gain = self.correlation(lag) - self.correlation(shorter);
        self.have_room_for(lag) && gain > self.least_correlation(CALENDAR_EVIDENCE)
    }

    pub(super) fn search(&self) -> Option<usize> {
        let longest = LONGEST_SEARCHED.min(self.rows / 3);
        let profile: Vec<f64> = (0..=longest + 1).map(|lag| self.correlation(lag)).collect();
        let least = self.least_correlation(SEARCH_EVIDENCE);
        let is_peak = |&lag: &usize| {
            profile[lag] > profile[lag - 1].max(least) && profile[lag] >= profile[lag + 1]
        };
        let peaks: Vec<usize> = (2..=longest).filter(is_peak).collect();
        let strongest = *peaks
            .iter()
            .max_by(|&&a, &&b| profile[a].total_cmp(&profile[b]))?;
        // Multiples of the season repeat too.
        peaks.into_iter().find(|&lag| {
            strongest % lag == 0 && profile[lag] > FUNDAMENTAL_SHARE * profile[strongest]
        })
    }
}

/// Whether the last value is a better guess of the next than the mean is.
pub(crate) fn wanders(values: &[f64]) -> bool {
    let moves: Vec<f64> = changes(values, 1).collect();
    deviation(&moves) <= WANDERING_RATIO * deviation(values)
}

/// Centred and capped changes.
fn tamed_changes(values: &[f64]) -> Vec<f64> {
    let recent = &values[values.len().saturating_sub(RECENT_ROWS)..];
    let moves = centred(changes(recent, 1).collect());
    let cap = quantile(moves.iter().map(|value| value.abs()).collect(), CAPPED_AT);
    centred(moves.iter().map(|value| value.max(-cap).min(cap)).collect())
}

fn centred(values: Vec<f64>) -> Vec<f64> {
    let centre = mean(values.iter().copied());
    values.into_iter().map(|value| value - centre).collect()
}

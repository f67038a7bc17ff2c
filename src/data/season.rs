//! A series' character, judged from the rows given: whether it repeats, and whether it wanders.

use super::{Panel, Spacing};
use crate::statistics::{autocovariance, changes, deviation, mean, quantile, spread_sample};

/// The latest rows of a series that are examined.
const RECENT: usize = 20_000;

/// The longest season that is looked for where rows are only numbered.
const LONGEST_SEARCHED: usize = 400;

/// The season in rows, if changes in the target clearly repeat. A `declared` season is the only
/// one tried, and needs less evidence.
pub(crate) fn find_season(panel: &Panel, declared: Option<usize>) -> Option<usize> {
    let moves: Vec<Vec<f64>> = spread_sample(&panel.series, 20)
        .map(|series| tamed_changes(series.target()))
        .collect();
    let rows = moves.iter().map(Vec::len).max()?;
    let correlation = |lag: usize| {
        let each = moves
            .iter()
            .map(|moves| autocovariance(moves, 0.0, lag) / autocovariance(moves, 0.0, 0));
        mean(each.filter(|value| value.is_finite()))
    };
    // Chance gives about 1/√rows; a weak season is also not worth a longer window.
    let least = |sigmas: f64| (sigmas / (rows as f64).sqrt()).max(0.1);
    let fits = |lag: &usize| 2 * lag < rows && *lag <= crate::limits::WINDOW / 4;
    let strongest = |lags: Vec<usize>| {
        let scored = lags
            .into_iter()
            .filter(fits)
            .map(|lag| (correlation(lag), lag));
        scored.max_by(|a, b| a.0.total_cmp(&b.0))
    };
    if declared.is_some() {
        return declared.filter(|lag| *lag > 1 && fits(lag) && correlation(*lag) > least(2.0));
    }
    let calendar = strongest(panel.spacing.cycles()).filter(|&(strength, lag)| {
        // Smooth series correlate at every short lag; a season stands out from half a season.
        strength > least(3.5) && strength > correlation(lag.div_ceil(2))
    });
    if calendar.is_some() || !matches!(panel.spacing, Spacing::Steps(_)) {
        return calendar.map(|(_, lag)| lag);
    }
    let profile: Vec<f64> = (0..=LONGEST_SEARCHED.min(rows / 3) + 1)
        .map(correlation)
        .collect();
    let peaks = (2..profile.len() - 1)
        .filter(|&lag| profile[lag] > profile[lag - 1] && profile[lag] >= profile[lag + 1]);
    let peaks: Vec<usize> = peaks.filter(|&lag| profile[lag] > least(5.0)).collect();
    let best = strongest(peaks.clone())?;
    // Multiples of the season repeat too.
    peaks
        .into_iter()
        .find(|lag| best.1 % lag == 0 && profile[*lag] > 0.7 * best.0)
}

/// Whether the last value is a better guess of the next than the mean is.
pub(crate) fn wanders(values: &[f64]) -> bool {
    let moves: Vec<f64> = changes(values, 1).collect();
    // For a stationary series the ratio is √(2 - 2ρ), so this asks for ρ above about 0.8.
    deviation(&moves) <= 0.6 * deviation(values)
}

/// Centred changes, capped so that a few crashes cannot pass for a season.
fn tamed_changes(values: &[f64]) -> Vec<f64> {
    let moves: Vec<f64> = changes(&values[values.len().saturating_sub(RECENT)..], 1).collect();
    let centre = mean(moves.iter().copied());
    let cap = quantile(
        moves.iter().map(|value| (value - centre).abs()).collect(),
        0.9,
    );
    let capped: Vec<f64> = moves
        .iter()
        .map(|value| (value - centre).max(-cap).min(cap))
        .collect();
    let centre = mean(capped.iter().copied());
    capped.iter().map(|value| value - centre).collect()
}

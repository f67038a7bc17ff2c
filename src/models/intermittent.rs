//! Series that are often zero.

use crate::data::{Panel, SERIES_EXAMINED};
use crate::statistics::{mean, running_mean, thin};

/// A series is intermittent if at least this share of its recent rows is zero, and none negative.
const INTERMITTENT_SHARE: f64 = 0.3;
const INTERMITTENT_ROWS: usize = 200;

/// The weights on the newest value that are tried for its rate, beside the plain mean.
const WEIGHTS: [f64; 4] = [0.01, 0.03, 0.1, 0.3];
const RATE_ROWS: usize = 1_000;

/// A moving rate must beat the plain mean in a likelihood-ratio test at 5%.
const EVIDENCE: f64 = 3.84;

// A series has stopped after this many zeros, if they are so many times its longest earlier pause.
const LEAST_STOPPED_ROWS: usize = 12;
const STOPPED_PAUSES: usize = 3;

/// Whether it ends in a run of zeros that nothing before it explains, as a closed shop's sales do.
pub(super) fn has_stopped(values: &[f64]) -> bool {
    let recent = &values[values.len().saturating_sub(RATE_ROWS)..];
    let mut pauses = recent.rsplit(|&value| value != 0.0).map(<[f64]>::len);
    let last = pauses.next().unwrap_or(0);
    last >= LEAST_STOPPED_ROWS && pauses.all(|pause| STOPPED_PAUSES * pause <= last)
}

pub(super) fn is_intermittent(values: &[f64]) -> bool {
    let recent = &values[values.len().saturating_sub(INTERMITTENT_ROWS)..];
    let zeros = recent.iter().filter(|&&value| value == 0.0).count();
    zeros as f64 >= INTERMITTENT_SHARE * recent.len() as f64
        && recent.iter().all(|&value| value >= 0.0)
}

pub(super) fn are_mostly_intermittent(panel: &Panel) -> bool {
    mean(
        thin(&panel.series, SERIES_EXAMINED)
            .map(|series| f64::from(is_intermittent(series.target()))),
    ) >= 0.5
}

/// The running mean whose own record is best. A rare demand needs a longer memory than the
/// network has, unless that record shows the rate to move.
pub(super) fn rate(values: &[f64]) -> f64 {
    let values = &values[values.len().saturating_sub(RATE_ROWS)..];
    let error = |levels: &Vec<f64>| -> f64 {
        levels
            .iter()
            .zip(&values[1..])
            .map(|(level, next)| (level - next).powi(2))
            .sum()
    };
    let plain = running_mean(values, 0.0);
    let to_beat = error(&plain) * (-EVIDENCE / values.len() as f64).exp();
    let tried = WEIGHTS.map(|weight| running_mean(values, weight));
    let best = tried
        .iter()
        .filter(|levels| error(levels) < to_beat)
        .min_by(|a, b| error(a).total_cmp(&error(b)));
    best.unwrap_or(&plain)[values.len() - 1]
}

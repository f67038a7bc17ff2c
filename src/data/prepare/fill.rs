//! Fills a gap with the simple forecast that has done best of late.

use crate::statistics::{any, mean};

/// The latest rows that choose among the forecasts.
const JUDGED_ROWS: usize = 100;

/// A season must have been tried on this many rows to be chosen.
const LEAST_JUDGED: usize = 3;

#[derive(Clone, Copy)]
enum Rule {
    Last,
    /// The value so many rows before.
    Seasonal(usize),
    /// That, moved as far as the last value is from its own.
    Shifted(usize),
}

impl Rule {
    fn forecast(self, past: &[f64]) -> Option<f64> {
        let back = |rows: usize| {
            Some(past[past.len().checked_sub(rows)?]).filter(|value| value.is_finite())
        };
        match self {
            Self::Last => back(1),
            Self::Seasonal(season) => back(season),
            Self::Shifted(season) => Some(back(season)? + back(1)? - back(season + 1)?),
        }
    }
}

/// Only earlier rows decide a filled value, so those before the first value stay NaN.
pub(super) fn fill(values: &mut [f64], cycles: &[usize]) {
    if !any(values, f64::is_nan) {
        return;
    }
    let is_known: Vec<bool> = values.iter().map(|value| !value.is_nan()).collect();
    let mut rule = Rule::Last;
    let mut gap_start = 0;
    let mut is_never_negative = true;
    for row in 1..values.len() {
        is_never_negative &= values[row - 1] >= 0.0 || values[row - 1].is_nan();
        if is_known[row] {
            continue;
        }
        if is_known[row - 1] {
            rule = best_rule(&values[..row], &is_known, cycles);
            gap_start = row;
        }
        // A shift that was repeated each season would become a trend.
        if let Rule::Shifted(season) = rule
            && row - gap_start >= season
        {
            rule = Rule::Seasonal(season);
        }
        let value = rule.forecast(&values[..row]).unwrap_or(values[row - 1]);
        values[row] = if is_never_negative && value < 0.0 {
            0.0
        } else {
            value
        };
    }
}

fn best_rule(past: &[f64], is_known: &[bool], cycles: &[usize]) -> Rule {
    let error = |rule: Rule| {
        let judged =
            (past.len().saturating_sub(JUDGED_ROWS)..past.len()).filter(|&row| is_known[row]);
        let errors: Vec<f64> = judged
            .filter_map(|row| Some((rule.forecast(&past[..row])? - past[row]).abs()))
            .collect();
        if errors.len() < LEAST_JUDGED {
            f64::INFINITY
        } else {
            mean(errors)
        }
    };
    let usable = cycles.iter().filter(|&&season| season < past.len());
    let seasonal = usable.flat_map(|&season| [Rule::Seasonal(season), Rule::Shifted(season)]);
    if cycles.is_empty() {
        return Rule::Last;
    }
    let tried = std::iter::once(Rule::Last)
        .chain(seasonal)
        .map(|rule| (rule, error(rule)));
    tried
        .min_by(|(_, a), (_, b)| a.total_cmp(b))
        .map_or(Rule::Last, |(rule, _)| rule)
}

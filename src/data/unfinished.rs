//! Last rows that look unfinished: a month that has only begun, or a template's zeros.

use super::{Panel, Series};
use crate::words::list;

/// The rows before them that show what is usual: at least so many, and at most two years of days.
const LEAST_ROWS: usize = 12;
const MOST_ROWS: usize = 731;

/// A value under this share of the least before it is out of the ordinary.
const LEAST_SHARE: f64 = 0.7;

impl Panel {
    pub(crate) fn warning_on_unfinished_rows(&self) -> Option<String> {
        let named = |series: &Series| {
            let time = series.times()[first_unfinished_row(series)?];
            Some(time.in_series(&series.name))
        };
        let starts = list(self.series.iter().filter_map(named), 3);
        (!self.is_market && !starts.is_empty()).then(|| {
            format!(
                "the last values, from {starts}, lie far below all before them; if those periods \
                 are not over yet, remove or blank them, since the forecast follows them"
            )
        })
    }
}

/// The first of the zeros with which it ends, or else its last row, if that is far too low.
fn first_unfinished_row(series: &Series) -> Option<usize> {
    let values = series.actuals();
    let zeros = values
        .iter()
        .rev()
        .take_while(|&&value| value == 0.0)
        .count();
    let first = values.len().checked_sub(zeros.max(1))?;
    let before = &values[first.saturating_sub(MOST_ROWS)..first];
    let least = before.iter().copied().fold(f64::INFINITY, f64::min);
    (before.len() >= LEAST_ROWS && least > 0.0 && values[first] < LEAST_SHARE * least)
        .then_some(first)
}

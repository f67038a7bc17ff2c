//! Series that are totals of a file's other series.

use std::collections::HashMap;

use super::roles::names_total;
use super::{Panel, Series};
use crate::words::list;

const MOST_NAMED: usize = 10;

/// The latest rows that must add up, and the fewest that show it.
const ROWS_COMPARED: usize = 50;
const LEAST_ROWS: usize = 4;

/// The share by which rounded parts may miss their total.
const ROUNDING: f64 = 0.002;

/// The values of one time, over all series.
#[derive(Default)]
struct Sum {
    value: f64,
    nonzero_parts: usize,
}

impl Panel {
    /// For each series, whether it is named as a total, or is the sum of all that are not.
    pub(crate) fn own_totals(&self) -> Vec<bool> {
        let is_named = |series: &Series| series.name.split('/').any(names_total);
        let mut sums = HashMap::<i64, Sum>::new();
        for series in self.series.iter().filter(|series| !is_named(series)) {
            for (time, value) in latest_values(series) {
                let sum = sums.entry(time).or_default();
                sum.value += value;
                sum.nonzero_parts += 1;
            }
        }
        let is_sum = |series: &Series| {
            let adds_up = |(time, value): (i64, f64)| {
                let others = sums[&time].value - value;
                (value - others).abs() <= ROUNDING * value.abs()
            };
            // Two equal series are no total and its part.
            let telling = latest_values(series).filter(|(time, _)| sums[time].nonzero_parts > 2);
            telling.count() >= LEAST_ROWS && latest_values(series).all(adds_up)
        };
        self.series
            .iter()
            .map(|series| is_named(series) || is_sum(series))
            .collect()
    }

    pub(crate) fn warning_on_own_totals(&self) -> Option<String> {
        let marked = self.series.iter().zip(self.own_totals());
        let totals = marked.filter(|(_, is_total)| *is_total);
        let names = list(
            totals.map(|(series, _)| format!("`{}`", series.name)),
            MOST_NAMED,
        );
        (!names.is_empty())
            .then(|| format!("totals over series leave out what is a total already: {names}"))
    }
}

/// With their ticks, and without zeros and gaps.
fn latest_values(series: &Series) -> impl Iterator<Item = (i64, f64)> {
    let rows = series
        .times()
        .iter()
        .zip(series.actuals())
        .rev()
        .take(ROWS_COMPARED);
    rows.map(|(time, &value)| (time.ticks(), value))
        .filter(|(_, value)| value.abs() > 0.0)
}

//! A known column that is the target in another guise would make any test perfect.

use anyhow::{Result, bail};

use super::panel::{Panel, Series};
use super::roles::Role;
use crate::statistics::{changes, correlation, thin};
use crate::words::count;

const SERIES_TRIED: usize = 5;
const ROWS_TRIED: usize = 400;

/// Fewer rows may line up by chance.
const LEAST_ROWS: usize = 12;

/// The furthest that a copy is looked for, in rows later or earlier.
const LONGEST_SHIFT: usize = 60;
const LONGEST_LEAD: usize = 3;

// Rank correlations that only a copy has, be it rescaled or rounded. A trend gives the first alone.
const OF_LEVELS: f64 = 0.998;
const OF_CHANGES: f64 = 0.98;

/// A plan with so few distinct values may well decide a target that has no noise.
const FEW_VALUES: usize = 10;

impl Panel {
    /// A copy that lags by a whole `horizon` is truly known, and passes.
    pub(crate) fn ensure_nothing_restates_target(&self, horizon: usize) -> Result<()> {
        for column in self
            .known()
            .filter(|&column| self.columns[column].role == Role::Known)
        {
            let lags = 0..horizon.min(LONGEST_SHIFT) as isize;
            for lag in lags.chain(-(LONGEST_LEAD as isize)..0) {
                let tried = thin(&self.series, SERIES_TRIED);
                let copies = tried
                    .clone()
                    .filter(|series| restates(series, column, lag))
                    .count();
                if 2 * copies > tried.count() {
                    let rows = count(lag.unsigned_abs(), "row");
                    let when = match lag {
                        0 => String::new(),
                        1.. => format!(" of {rows} before"),
                        _ => format!(" of {rows} later"),
                    };
                    bail!(
                        "the known column `{}` merely restates the target `{}`{when}, so it is \
                         not known in advance\n\
                         help: leave it out of `data.known` (--known)",
                        self.columns[column].label,
                        self.columns[0].label
                    );
                }
            }
        }
        Ok(())
    }
}

fn restates(series: &Series, column: usize, lag: isize) -> bool {
    let mut own = Vec::new();
    let mut target = Vec::new();
    for row in series.len().saturating_sub(ROWS_TRIED)..series.len() {
        let value = series.column(column)[row];
        let actual = row
            .checked_add_signed(-lag)
            .and_then(|row| series.actuals().get(row));
        if let Some(&actual) = actual.filter(|actual| actual.is_finite() && value.is_finite()) {
            own.push(value);
            target.push(actual);
        }
    }
    let agree = |own: &[f64], target: &[f64], least: f64| {
        correlation(&ranks(own), &ranks(target)).abs() >= least
    };
    if own.len() < LEAST_ROWS || !agree(&own, &target, OF_LEVELS) {
        return false;
    }
    let mut distinct = ranks(&own);
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let moves = |values: &[f64]| Vec::from_iter(changes(&ranks(values), 1));
    let is_in_proportion = || {
        let ratios = own
            .iter()
            .zip(&target)
            .map(|(own, target)| own / target)
            .filter(|ratio| !ratio.is_nan());
        ratios
            .clone()
            .zip(ratios.skip(1))
            .all(|(first, second)| (first / second - 1.0).abs() < 0.01)
    };
    if distinct.len() <= FEW_VALUES {
        is_in_proportion()
    } else {
        agree(&moves(&own), &moves(&target), OF_CHANGES)
    }
}

/// Equal values share their rank.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    values
        .iter()
        .map(|value| sorted.partition_point(|other| other < value) as f64)
        .collect()
}

//! Running totals, such as a meter's readings, and what each period adds to them.

use crate::statistics::changes;

/// Fewer changes may all be rises in any series that grows.
const LEAST_CHANGES: usize = 40;

/// A solar panel's meter stands still at night; a policy rate stands still for longer.
const LEAST_RISING_SHARE: f64 = 0.25;

/// Corrections and new meters make a few falls, as a share of the rises.
const MOST_FALLS: f64 = 0.02;

/// A total that falls under this share of itself has been started again.
const RESET_SHARE: f64 = 0.5;

/// A fall then has a chance of about 1% a row.
const UNFALLEN_ROWS: usize = 100;

/// Whether the values keep rising, and all but never fall. NaN is a gap.
pub(crate) fn is_running_total(values: &[f64]) -> bool {
    let mut known = 0;
    let mut rises = 0.0;
    let mut falls = 0.0;
    for change in changes(values, 1).filter(|change| !change.is_nan()) {
        known += 1;
        rises += f64::from(change > 0.0);
        falls += f64::from(change < 0.0);
    }
    known >= LEAST_CHANGES
        && rises >= LEAST_RISING_SHARE * known as f64
        && falls <= MOST_FALLS * rises
}

/// The last value, if so many rows have passed without a fall that none is to be expected.
pub(crate) fn floor_of_total(values: &[f64]) -> Option<f64> {
    let recent = values.last_chunk::<UNFALLEN_ROWS>()?;
    let has_fallen = changes(recent, 1).any(|change| change < 0.0);
    (!has_fallen && is_running_total(recent)).then_some(recent[UNFALLEN_ROWS - 1])
}

/// What each row added to the total. NaN on the first, beside a gap, and at a reset.
pub(crate) fn increments(totals: &[f64]) -> Vec<f64> {
    let increment = |row: usize| {
        let before = totals[row.checked_sub(1)?];
        let is_reset = totals[row] < before && totals[row] < RESET_SHARE * before;
        (!is_reset).then_some(totals[row] - before)
    };
    (0..totals.len())
        .map(|row| increment(row).unwrap_or(f64::NAN))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_total(value: impl Fn(usize) -> usize) -> bool {
        is_running_total(&Vec::from_iter((0..200).map(|row| value(row) as f64)))
    }

    #[test]
    fn a_meter_is_a_running_total_though_it_rests_or_is_replaced() {
        assert!(is_total(|row| row / 2));
        assert!(is_total(|row| row % 150));
    }

    #[test]
    fn growth_with_a_season_and_a_rate_that_seldom_moves_are_not() {
        assert!(!is_total(|row| row + 10 * (row % 12)));
        assert!(!is_total(|row| row / 30));
    }

    #[test]
    fn a_reset_has_no_increment_but_a_correction_has() {
        let found = increments(&[90.0, 95.0, 94.0, 2.0, 6.0]);
        assert_eq!(format!("{found:?}"), "[NaN, 5.0, -1.0, NaN, 4.0]");
    }
}

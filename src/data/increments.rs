//! Running totals, such as a meter's readings, and what each period adds to them.

use serde::{Deserialize, Serialize};

use super::Time;
use crate::statistics::changes;

/// Fewer changes may all be rises by chance.
const LEAST_CHANGES: usize = 12;

/// A solar panel's meter stands still at night; a policy rate stands still for longer.
const LEAST_RISING_SHARE: f64 = 0.25;

/// Corrections and new meters make a few falls, as a share of the rises.
const MOST_FALLS: f64 = 0.02;

/// A total that falls under this share of itself has been reset.
const RESET_SHARE: f64 = 0.5;

/// More resets than this are a pattern, which adding up would run through.
const MOST_RESETS: usize = 1;

/// A fall then has a chance of about 1% a row.
const UNFALLEN_ROWS: usize = 100;

/// A total to date is of the month, the quarter or the year.
const TERM_MONTHS: [i64; 3] = [1, 3, 12];

/// What a series' values are. This is part of the model file format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Counting {
    /// No running total.
    Level,
    Total,
    /// A total that starts again with each term.
    ToDate(Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    months: i64,
    /// Of the first term of a year, from 0.
    first_month: i64,
}

impl Term {
    fn all() -> impl Iterator<Item = Self> {
        TERM_MONTHS.into_iter().flat_map(|months| {
            (0..months).map(move |first_month| Self {
                months,
                first_month,
            })
        })
    }

    fn number(self, time: Time) -> i64 {
        (time.month_number() - self.first_month).div_euclid(self.months)
    }

    /// Whether the values fall as each term starts. One start shows that only if it is a January.
    fn suits(self, times: &[Time], values: &[f64]) -> bool {
        let starts =
            (1..times.len()).filter(|&row| self.number(times[row - 1]) != self.number(times[row]));
        let mut falls = 0;
        for row in starts {
            if values[row] >= values[row - 1] {
                return false;
            }
            falls += usize::from(values[row] < values[row - 1]);
        }
        falls > usize::from(self.first_month > 0 || self.months < 12)
    }
}

impl Counting {
    /// `None` for too few values to tell. NaN is a gap.
    pub(crate) fn of(times: &[Time], values: &[f64]) -> Option<Self> {
        changes(values, 1)
            .filter(|change| !change.is_nan())
            .nth(LEAST_CHANGES - 1)?;
        if !keeps_rising(Self::Total.amounts(times, values)) {
            return Some(Self::Level);
        }
        let terms = Term::all().filter(|term| !times[0].is_step() && term.suits(times, values));
        let explains_resets = |counting: &Self| {
            let is_unexplained = |&row: &usize| {
                is_reset(values[row - 1], values[row])
                    && counting.carries_on(times[row - 1], times[row])
            };
            (1..values.len())
                .filter(is_unexplained)
                .nth(MOST_RESETS)
                .is_none()
        };
        let mut candidates = terms.map(Self::ToDate).chain([Self::Total]);
        Some(candidates.find(explains_resets).unwrap_or(Self::Level))
    }

    /// Whether the value at `time` builds on that of the row `before`.
    pub(crate) fn carries_on(self, before: Time, time: Time) -> bool {
        match self {
            Self::Level => false,
            Self::Total => true,
            Self::ToDate(term) => term.number(before) == term.number(time),
        }
    }

    /// What each row after the first brought. NaN beside a gap, and at a reset.
    pub(crate) fn amounts(self, times: &[Time], values: &[f64]) -> impl Iterator<Item = f64> {
        (1..values.len()).map(move |row| {
            if !self.carries_on(times[row - 1], times[row]) {
                values[row]
            } else if is_reset(values[row - 1], values[row]) {
                f64::NAN
            } else {
                values[row] - values[row - 1]
            }
        })
    }
}

fn is_reset(before: f64, after: f64) -> bool {
    (0.0..RESET_SHARE * before).contains(&after)
}

fn keeps_rising(changes: impl Iterator<Item = f64>) -> bool {
    let mut known = 0;
    let mut rises = 0.0;
    let mut falls = 0.0;
    for change in changes.filter(|change| !change.is_nan()) {
        known += 1;
        rises += f64::from(change > 0.0);
        falls += f64::from(change < 0.0);
    }
    known >= LEAST_CHANGES
        && rises >= LEAST_RISING_SHARE * known as f64
        && falls <= MOST_FALLS * rises
}

/// Whether the values keep rising, and all but never fall.
pub(crate) fn is_running_total(values: &[f64]) -> bool {
    keeps_rising(changes(values, 1))
}

/// The last value, if so many rows have passed without a fall that none is to be expected.
pub(crate) fn floor_of_total(values: &[f64]) -> Option<f64> {
    let recent = values.last_chunk::<UNFALLEN_ROWS>()?;
    let has_fallen = changes(recent, 1).any(|change| change < 0.0);
    (!has_fallen && is_running_total(recent)).then_some(recent[UNFALLEN_ROWS - 1])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::DAY;

    /// Of 800 days from 1 January 2021.
    fn counting(value: impl Fn(usize) -> usize) -> Option<Counting> {
        let start: Time = "2021-01-01".parse().unwrap();
        let times = Vec::from_iter((0..800).map(|row| start.shifted(row * DAY)));
        Counting::of(
            &times,
            &Vec::from_iter((0..800).map(|row| value(row) as f64)),
        )
    }

    #[test]
    fn a_meter_is_a_total_though_it_rests_or_is_replaced() {
        assert_eq!(counting(|row| row / 2), Some(Counting::Total));
        assert_eq!(counting(|row| row % 500), Some(Counting::Total));
    }

    #[test]
    fn seasonal_growth_a_rate_that_seldom_moves_and_a_sawtooth_are_not() {
        assert_eq!(counting(|row| row + 10 * (row % 12)), Some(Counting::Level));
        assert_eq!(counting(|row| row / 30), Some(Counting::Level));
        assert_eq!(counting(|row| row % 100), Some(Counting::Level));
    }

    #[test]
    fn a_fiscal_year_to_date_starts_again_each_april() {
        let from_april = Term {
            months: 12,
            first_month: 3,
        };
        assert_eq!(
            counting(|row| (row + 275) % 365),
            Some(Counting::ToDate(from_april))
        );
    }

    #[test]
    fn a_reset_has_no_amount_but_a_correction_has() {
        let times = Vec::from_iter((1..=5).map(Time::step));
        let found = Counting::Total.amounts(&times, &[90.0, 95.0, 94.0, 2.0, 6.0]);
        assert_eq!(
            format!("{:?}", Vec::from_iter(found)),
            "[5.0, -1.0, NaN, 4.0]"
        );
    }
}

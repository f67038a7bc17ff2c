//! Numbers such as -999 that stand for a missing value.

use super::Table;
use crate::data::roles::Role;
use crate::parallel;
use crate::statistics::thin;
use crate::words::{count, list};

/// A column may have a code or two at each end.
const MOST_CODES: usize = 4;

/// A value that comes this often is no accident.
const LEAST_REPEATS: usize = 3;

/// Values that show where most lie.
const SAMPLED: usize = 1_000;

/// Turns the codes into missing values, and notes that on each column.
pub(super) fn blank_all(table: &mut Table) {
    let Table {
        columns,
        name,
        times,
        ..
    } = table;
    let measured = columns
        .iter_mut()
        .filter(|numbers| !numbers.is_index && numbers.column.role != Role::Category);
    parallel::for_each(measured, |numbers| {
        for _ in 0..MOST_CODES {
            let Some(code) = find(&numbers.values) else {
                break;
            };
            let rows: Vec<usize> = (0..times.len())
                .filter(|&row| numbers.values[row] == code)
                .collect();
            for &row in &rows {
                numbers.values[row] = f64::NAN;
            }
            numbers.remarks.push(format!(
                "{name}: `{}` is {code} on {} ({}), far from its other values; that is taken \
                     as a code for missing",
                numbers.column.label,
                count(rows.len(), "row"),
                list(rows.iter().map(|&row| times[row]), 3)
            ));
        }
    });
}

/// The least and the greatest of some values.
#[derive(Clone, Copy)]
struct Extent {
    least: f64,
    greatest: f64,
}

impl Extent {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let none = Self {
            least: f64::INFINITY,
            greatest: f64::NEG_INFINITY,
        };
        values.fold(none, |extent, value| Self {
            least: if value < extent.least {
                value
            } else {
                extent.least
            },
            greatest: if value > extent.greatest {
                value
            } else {
                extent.greatest
            },
        })
    }
}

fn find(values: &[f64]) -> Option<f64> {
    let all = Extent::of(values.iter().copied());
    let suspects = [all.least, all.greatest]
        .map(|value| (is_sentinel(value) || is_round_negative(value)).then_some(value));
    // Most suspects are plain extremes, with many values close by.
    let sample = Extent::of(
        thin(values, SAMPLED)
            .copied()
            .filter(|value| !suspects.contains(&Some(*value)) && !is_sentinel(*value)),
    );
    let is_plain = |code: f64| {
        code > 0.0
            && (code - sample.greatest).max(sample.least - code) <= sample.greatest - sample.least
    };
    suspects
        .into_iter()
        .flatten()
        .filter(|&code| !is_plain(code))
        .find(|&code| {
            // Other codes must not hide this one.
            let others = values
                .iter()
                .copied()
                .filter(|&value| value != code && !(is_sentinel(value) && value.abs() >= 999.0));
            let rest = Extent::of(others);
            let repeats = values.iter().filter(|&&value| value == code).count() >= LEAST_REPEATS;
            let distance = (rest.least - code).max(code - rest.greatest);
            let is_far = distance > rest.greatest - rest.least && rest.least < rest.greatest;
            let is_impossible = code < 0.0 && rest.least >= 0.0 && rest.least.is_finite();
            if is_sentinel(code) {
                is_far || (is_impossible && (repeats || code <= -999.0))
            } else {
                (is_far && (repeats || is_impossible)) || (is_impossible && repeats)
            }
        })
}

/// All nines, as in -99.9 and 9999; the ends of a 16-bit integer; or a fill value such as 1e20.
fn is_sentinel(value: f64) -> bool {
    let is_all_nines = || {
        value
            .abs()
            .to_string()
            .bytes()
            .all(|digit| matches!(digit, b'9' | b'.'))
    };
    // Writing a number out is slow, so its last whole digits go first.
    let is_nines =
        (value <= -99.0 || value >= 99.9) && value.abs() as u64 % 100 == 99 && is_all_nines();
    value.is_finite()
        && (is_nines || [32_767.0, 32_768.0].contains(&value.abs()) || value.abs() >= 1e20)
}

fn is_round_negative(value: f64) -> bool {
    value < 0.0 && value % 100.0 == 0.0
}

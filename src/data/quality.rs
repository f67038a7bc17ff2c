//! Faults of price tables that would flatter or mislead a model.

use super::table::{Numbers, Table};
use super::{Role, Time};
use crate::words::{count, list};

/// Opens may equal a close now and then by chance; this share of the rows is no chance.
const COPIED_SHARE: f64 = 0.1;

/// Whether a zero in this column stands for a missing price.
pub(super) fn zero_is_missing(table: &Table, numbers: &Numbers) -> bool {
    let prices = table
        .columns
        .iter()
        .filter(|other| other.column.role.is_price())
        .count();
    prices > 1 && numbers.column.role.is_price() && !numbers.values.iter().any(|&value| value < 0.0)
}

/// What is suspect about one column.
pub(crate) fn warnings(table: &Table, numbers: &Numbers) -> Vec<String> {
    let file = &table.name;
    let label = &numbers.column.label;
    let values = &numbers.values;
    let rows = |dates: &[Time]| format!("{} ({})", count(dates.len(), "row"), list(dates, 3));
    let mut warnings = Vec::new();
    let zeros = dates_where(table, |row| values[row] == 0.0);
    if !zeros.is_empty() && zero_is_missing(table, numbers) {
        warnings.push(format!(
            "{file}: `{label}` is zero on {}; models take these as missing",
            rows(&zeros)
        ));
    }
    if let (Role::Open, Some(close)) = (numbers.column.role, table.with_role(Role::Close)) {
        for (lag, whose) in [(0, "the same row's"), (1, "the previous")] {
            let copies = dates_where(table, |row| {
                row >= lag && values[row] != 0.0 && values[row] == close.values[row - lag]
            });
            if copies.len() > 1 && copies.len() as f64 > COPIED_SHARE * values.len() as f64 {
                warnings.push(format!(
                    "{file}: `{label}` merely copies {whose} close on {}; it may not be a true open",
                    rows(&copies)
                ));
            }
        }
    }
    warnings
}

fn dates_where(table: &Table, test: impl Fn(usize) -> bool) -> Vec<Time> {
    (0..table.times.len())
        .filter(|&row| test(row))
        .map(|row| table.times[row])
        .collect()
}

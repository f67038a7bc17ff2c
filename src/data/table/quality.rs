//! Faults of price tables that would flatter or mislead a model.

use std::borrow::Cow;

use super::{Numbers, Table};
use crate::data::{Role, Time};
use crate::statistics::{any, quantile, spread};
use crate::words::{count, list, plain};

/// Opens may equal a close now and then by chance; this share of the rows is no chance.
const COPIED_SHARE: f64 = 0.1;

/// A true open lies about as far from its close as the last close does, not this share of it.
const NEAR_COPY: f64 = 0.1;

const ADJUSTED: [&str; 3] = ["adjclose", "adjustedclose", "調整後終値"];

/// A split of five for four moves the price further than this, and a usual dividend less far.
const LEAST_SPLIT: f64 = 1.2;

/// Enough for a median.
const SAMPLED_ROWS: usize = 10_000;

/// The rows on which the open is the close of `lag` rows before, if there are too many.
pub(crate) fn copied_opens(opens: &[f64], closes: &[f64], lag: usize) -> Option<Vec<usize>> {
    let pairs = opens.get(lag..)?.iter().zip(closes);
    let are_copies = pairs.map(|(&open, &close)| (open != 0.0) & (open == close));
    let copies: usize = are_copies.clone().map(usize::from).sum();
    let are_many = copies > 1 && copies as f64 > COPIED_SHARE * opens.len() as f64;
    let rows = (lag..)
        .zip(are_copies)
        .filter_map(|(row, is_copy)| is_copy.then_some(row));
    are_many.then(|| rows.collect())
}

impl Table {
    /// Whether this column has zeros that stand for missing prices.
    fn has_missing_zeros(&self, numbers: &Numbers) -> bool {
        let is_price = |own: &Numbers| own.column.role.is_price();
        is_price(numbers)
            && self.columns.iter().filter(|other| is_price(other)).count() > 1
            && self.has_prices()
            && any(&numbers.values, |value| value == 0.0)
            && !any(&numbers.values, |value| value < 0.0)
    }

    /// A column's values, NaN where it has none or a zero that stands for none.
    pub(crate) fn known_values<'a>(&self, numbers: &'a Numbers) -> Cow<'a, [f64]> {
        let values = &numbers.values;
        if !self.has_missing_zeros(numbers) {
            return values.into();
        }
        values
            .iter()
            .map(|&value| if value == 0.0 { f64::NAN } else { value })
            .collect()
    }

    /// Whether its open and close are one quote. The high and the low then run up to the next
    /// row's quote, and would give it away.
    pub(crate) fn bars_run_ahead(&self) -> bool {
        let Some((open, close)) = self.with_role(Role::Open).zip(self.with_role(Role::Close))
        else {
            return false;
        };
        let distance = |lag: usize| {
            let rows = spread(open.values.len().saturating_sub(lag), SAMPLED_ROWS);
            quantile(
                rows.map(|row| (open.values[row + lag] - close.values[row]).abs())
                    .filter(|size| size.is_finite())
                    .collect(),
                0.5,
            )
        };
        self.dates_of_copied_opens(0).is_some() || distance(0) < NEAR_COPY * distance(1)
    }

    fn dates_of_copied_opens(&self, lag: usize) -> Option<Vec<Time>> {
        let opens = &self.with_role(Role::Open)?.values;
        let closes = &self.with_role(Role::Close)?.values;
        let copies = copied_opens(opens, closes, lag)?;
        Some(copies.into_iter().map(|row| self.times[row]).collect())
    }

    /// What was done to one column, and what is suspect about it.
    pub(crate) fn warnings_on(&self, numbers: &Numbers) -> Vec<String> {
        let file = &self.name;
        let Numbers { column, values, .. } = numbers;
        let label = &column.label;
        let rows = |dates: &[Time]| format!("{} ({})", count(dates.len(), "row"), list(dates, 3));
        let mut warnings = numbers.remarks.clone();
        if self.has_missing_zeros(numbers) {
            let zeros = rows(&self.dates_where(|row| values[row] == 0.0));
            warnings.push(format!(
                "{file}: `{label}` is zero on {zeros}; models take these as missing"
            ));
        }
        for (lag, whose) in ["the same row's", "the previous"].into_iter().enumerate() {
            if let Some(copies) = (column.role == Role::Open)
                .then(|| self.dates_of_copied_opens(lag))
                .flatten()
            {
                warnings.push(format!(
                    "{file}: `{label}` merely copies {whose} close on {}; it may not be a true \
                     open",
                    rows(&copies)
                ));
            }
        }
        if let Some(adjusted) = self.adjusted_beside(numbers) {
            let factor = |row: usize| values[row] / adjusted.values[row];
            let is_first = |row: usize| {
                self.series
                    .binary_search_by_key(&row, |own| own.rows.start)
                    .is_ok()
            };
            let splits = self.dates_where(|row| {
                row > 0
                    && (factor(row) / factor(row - 1)).ln().abs() > LEAST_SPLIT.ln()
                    && !is_first(row)
            });
            if !splits.is_empty() {
                warnings.push(format!(
            "{file}: `{label}` jumps against `{0}` on {1}, as at a stock split; --target '{0}' \
             has no such jump",
            adjusted.column.label, rows(&splits)));
            }
        }
        warnings
    }

    /// The adjusted close, if `numbers` is the plain one.
    fn adjusted_beside(&self, numbers: &Numbers) -> Option<&Numbers> {
        let is_adjusted =
            |other: &&Numbers| ADJUSTED.contains(&plain(&other.column.label).as_str());
        (numbers.column.role == Role::Close).then(|| self.columns.iter().find(is_adjusted))?
    }

    pub(in crate::data) fn dates_where(&self, test: impl Fn(usize) -> bool) -> Vec<Time> {
        (0..self.times.len())
            .filter(|&row| test(row))
            .map(|row| self.times[row])
            .collect()
    }
}

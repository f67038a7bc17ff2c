//! Tells a market's bars where plain names do not: by a ticker, or by the high and low around them.

use super::Numbers;
use crate::data::tickers::Ticker;
use crate::data::{Column, Role};
use crate::statistics::{mean, spread};
use crate::words::matching;

/// Enough to tell a rule from an exception.
const SAMPLED_ROWS: usize = 1_000;

/// Four unnamed columns, of which the second and third bound the others, are prices.
pub(super) fn name_bare_prices(columns: &mut [Numbers]) {
    let [open, high, low, close, ..] = &*columns else {
        return;
    };
    let is_bar = |row: usize| {
        [open, close]
            .iter()
            .all(|inner| is_between(inner, low, high, row))
    };
    if (0..open.values.len()).all(is_bar) {
        for (numbers, role) in columns.iter_mut().zip(Role::PRICES) {
            numbers.column = Column::new(&numbers.column.label, role);
        }
    }
}

/// Gives their roles to the columns of a file's only ticker, or of the one that has the `targets`.
pub(super) fn name_tickers_prices(columns: &mut [Numbers], labels: &[&str], targets: &[String]) {
    let tickers = Ticker::all_in(labels);
    let is_alone = Ticker::other_columns(&tickers, labels.len()).all(|at| columns[at].is_index);
    let named: Vec<usize> = targets
        .iter()
        .flat_map(|target| matching(target, labels, |_| false))
        .collect();
    let has_targets = |ticker: &&Ticker| {
        let is_own = |&column: &usize| ticker.fields.iter().any(|field| field.column == column);
        !named.is_empty() && named.iter().all(is_own)
    };
    let chosen = match &tickers[..] {
        [only] if is_alone => Some(only),
        _ => tickers.iter().find(has_targets),
    };
    let Some(ticker) = chosen else { return };
    for (field, role) in ticker.fields.iter().zip(ticker.roles()) {
        let column = &mut columns[field.column].column;
        column.role = role;
        column.has_ticker = true;
    }
}

/// Tickets too are `open`, and of `high` or `low` priority. Where the open and the close mostly lie
/// outside those two, no column is a price.
pub(super) fn doubt_names(columns: &mut [Numbers]) {
    let with = |role: Role| columns.iter().find(|numbers| numbers.column.role == role);
    let Some((high, low)) = with(Role::High).zip(with(Role::Low)) else {
        return;
    };
    let is_outside = |inner: &&Numbers| {
        let rows = spread(inner.values.len(), SAMPLED_ROWS).filter(|&row| {
            [*inner, high, low]
                .iter()
                .all(|own| own.values[row].abs() > 0.0)
        });
        // The two may be swapped.
        let is_inside =
            |row| is_between(inner, low, high, row) || is_between(inner, high, low, row);
        mean(rows.map(|row| f64::from(is_inside(row)))) < 0.5
    };
    let traded: Vec<&Numbers> = [Role::Open, Role::Close]
        .into_iter()
        .filter_map(with)
        .collect();
    // A lone close may be adjusted for dividends, where the high and the low are not.
    let is_upside_down = || {
        high.values
            .iter()
            .zip(&low.values)
            .any(|(high, low)| high < low)
    };
    if !traded.is_empty() && traded.iter().all(is_outside) && is_upside_down() {
        for numbers in columns
            .iter_mut()
            .filter(|numbers| numbers.column.role.is_price())
        {
            numbers.column = Column::new(&numbers.column.label, Role::Other);
        }
    }
}

fn is_between(inner: &Numbers, low: &Numbers, high: &Numbers, row: usize) -> bool {
    (low.values[row]..=high.values[row]).contains(&inner.values[row])
}

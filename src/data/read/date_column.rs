//! Which of a sheet's columns says when each row is.

use std::collections::HashSet;

use super::{Kind, Sheet};
use crate::data::roles::{date_rank, names_series, names_steps};
use crate::statistics::mean;

/// Rows that show what a column holds.
const SAMPLED_ROWS: usize = 50;

/// Rows that show which of two date columns tells them apart.
const COMPARED_ROWS: usize = 1_000;

/// A rising column of larger numbers is of epoch times.
const LEAST_EPOCH: i64 = 100_000_000;

// A column is of years if it makes so many moves among these, and this share of them by one.
const LIKELY_YEARS: std::ops::Range<i32> = 1800..2100;
const LEAST_YEARS: usize = 4;
const YEARLY_SHARE: f64 = 0.8;

impl Sheet {
    pub(super) fn date_column(&self) -> Option<usize> {
        self.named_date_column().or_else(|| {
            self.of_kind(Kind::Number)
                .find(|&column| self.counts_rows(column) || self.counts_years(column))
        })
    }

    /// A column of dates, by its cells or its name; not one that merely counts.
    pub(super) fn named_date_column(&self) -> Option<usize> {
        let rank = |&column: &usize| date_rank(&self.labels[column]);
        let numbers = self.of_kind(Kind::Number);
        self.written_date_column()
            .or_else(|| {
                self.of_kind(Kind::Text)
                    .find(|&column| self.looks_dated(column))
            })
            .or_else(|| {
                numbers
                    .clone()
                    .filter(|column| rank(column).is_some())
                    .min_by_key(rank)
            })
            .or_else(|| {
                numbers.clone().find(|&column| {
                    ["%Y%m%d", "%Y%m%d%H"]
                        .iter()
                        .any(|pattern| self.fitting_format(column, pattern).is_some())
                })
            })
    }

    /// Of several, the best named among those that tell the rows apart. The date of a download, or
    /// the month beside the day, does not.
    fn written_date_column(&self) -> Option<usize> {
        let distinct = |column: usize| {
            self.sample(column, COMPARED_ROWS)
                .into_iter()
                .collect::<HashSet<_>>()
                .len()
        };
        let most = self.of_kind(Kind::Date).map(distinct).max()?;
        let telling = self
            .of_kind(Kind::Date)
            .filter(|&column| 2 * distinct(column) > most);
        telling.min_by_key(|&column| date_rank(&self.labels[column]).unwrap_or(usize::MAX))
    }

    /// Dates in a spelling that we do not know must be refused, not taken for row numbers.
    fn looks_dated(&self, column: usize) -> bool {
        let label = &self.labels[column];
        let is_year = |digits: &str| {
            digits.len() == 4 && (digits.starts_with("19") || digits.starts_with("20"))
        };
        let is_dated = |cell: &str| match date_rank(label) {
            Some(_) => cell.contains(char::is_numeric),
            None => cell.split(|c: char| !c.is_ascii_digit()).any(is_year) && !names_series(label),
        };
        self.sample(column, SAMPLED_ROWS)
            .iter()
            .all(|cell| is_dated(cell))
    }

    /// Whether a column steps through the years, up or down, whatever its name. In a panel they may
    /// repeat, or start again.
    pub(super) fn counts_years(&self, column: usize) -> bool {
        let year = |row| {
            self.key(row, column)
                .parse()
                .ok()
                .filter(|year| LIKELY_YEARS.contains(year))
        };
        let years: Vec<i32> = (0..self.len().min(COMPARED_ROWS)).map_while(year).collect();
        let moves = years
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .filter(|&by| by != 0);
        let moves: Vec<i32> = moves.collect();
        let is_usual =
            |step: i32| mean(moves.iter().map(|&by| f64::from(by == step))) >= YEARLY_SHARE;
        self.kinds.len() > 1 && moves.len() >= LEAST_YEARS && (is_usual(1) || is_usual(-1))
    }

    /// Whether an unnamed column holds row numbers, or epoch times.
    fn counts_rows(&self, column: usize) -> bool {
        let label = &self.labels[column];
        let is_unnamed = label == "column 1" || names_steps(label) || self.is_index(column);
        let numbers =
            (0..self.len().min(SAMPLED_ROWS)).map_while(|row| self.key(row, column).parse().ok());
        let numbers: Vec<i64> = numbers.collect();
        let rises = |pair: &[i64]| {
            pair[0].abs_diff(pair[1]) == 1 || (pair[0] < pair[1] && pair[0] > LEAST_EPOCH)
        };
        // Steps that are named as such may repeat, or start again, from series to series.
        let is_counted = numbers.windows(2).all(rises)
            || (names_steps(label)
                && !self.is_index(column)
                && numbers.windows(2).any(rises)
                && label.len() > 1);
        is_unnamed && self.kinds.len() > 1 && numbers.len() > 1 && is_counted
    }
}

//! The column to forecast when none is named.

use anyhow::{Context, Result};

use super::gather::COUNT;
use super::{Numbers, Table};
use crate::data::Role;
use crate::data::roles::{describes_rows, names_outcome, target_rank};
use crate::words::list;

/// A column of no more distinct whole numbers than this is a flag.
const FLAG_VALUES: usize = 3;

const MOST_NAMED: usize = 8;

impl Table {
    /// The column named; or else the close, the one with a target's likeliest name, or the first
    /// that measures something. A choice among several joins `notes`.
    pub(crate) fn target(&self, name: Option<&str>, notes: &mut Vec<String>) -> Result<&Numbers> {
        if let Some(name) = name {
            return self.column(name);
        }
        let is_filled = |numbers: &&Numbers| {
            !numbers.is_index && numbers.values.iter().any(|value| value.is_finite())
        };
        // A known column that is named as targets are stays a candidate, so that the slip is noticed.
        let is_planned = |numbers: &&Numbers| {
            numbers.column.role.is_known() && !names_outcome(&numbers.column.label)
        };
        let filled = self
            .columns
            .iter()
            .filter(is_filled)
            .filter(|numbers| !is_planned(numbers));
        let is_added_count = |numbers: &&Numbers| {
            numbers.column.label == COUNT && self.uses.iter().all(|own| own.label != COUNT)
        };
        let measures = filled
            .clone()
            .filter(|numbers| !describes_rows(&numbers.column.label));
        let rank = |numbers: &&Numbers| target_rank(&numbers.column.label);
        let chosen = filled
            .clone()
            .find(is_added_count)
            .or_else(|| {
                filled
                    .clone()
                    .find(|numbers| numbers.column.role == Role::Close)
            })
            .or_else(|| {
                measures
                    .clone()
                    .filter(|numbers| rank(numbers).is_some() && has_more_values_than(numbers, 1))
                    .min_by_key(rank)
            })
            .or_else(|| {
                measures
                    .clone()
                    .find(|numbers| !is_flag(numbers) && !counts_up(numbers))
            })
            .or_else(|| {
                measures
                    .clone()
                    .find(|numbers| has_more_values_than(numbers, 1))
            })
            .or_else(|| filled.clone().next_back())
            .or_else(|| self.columns.iter().find(is_filled))
            .with_context(|| format!("{} has no values", self.name))?;
        let others = filled.filter(|numbers| numbers.column != chosen.column);
        let others = list(
            others.map(|numbers| format!("`{}`", numbers.column.label)),
            MOST_NAMED,
        );
        if !others.is_empty() {
            notes.push(format!(
                "{}: took `{}` as the target; it also has {others}",
                self.name, chosen.column.label
            ));
        }
        self.usable(chosen)
    }
}

fn has_more_values_than(numbers: &Numbers, most: usize) -> bool {
    let mut seen = Vec::new();
    numbers
        .values
        .iter()
        .filter(|value| value.is_finite())
        .any(|value| {
            if !seen.contains(value) {
                seen.push(*value);
            }
            seen.len() > most
        })
}

fn is_flag(numbers: &Numbers) -> bool {
    let is_whole = || {
        numbers
            .values
            .iter()
            .all(|value| value.is_nan() || value.fract() == 0.0)
    };
    !has_more_values_than(numbers, 1) || (!has_more_values_than(numbers, FLAG_VALUES) && is_whole())
}

/// Whether it numbers the rows under a name of its own, as `No` or `instant`.
fn counts_up(numbers: &Numbers) -> bool {
    let steps = numbers
        .values
        .windows(2)
        .filter(|pair| (pair[1] - pair[0]).abs() == 1.0);
    10 * steps.count() >= 9 * numbers.values.len() && numbers.values[0].fract() == 0.0
}

//! Puts a table's rows in order, and marks where each series lies.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::Table;
use super::columns::Stretch;
use super::repeats::drop_repeats;
use crate::data::read::Groups;
use crate::data::{ReadOptions, Sheet};
use crate::statistics::any;
use crate::words::{excerpt, list};

const MOST_NAMED: usize = 5;

impl Table {
    /// Sorts the rows that have a value by series and time.
    pub(super) fn order_rows(
        &mut self,
        sheet: &Sheet,
        ids: &[usize],
        options: &ReadOptions,
        may_repeat: bool,
    ) -> Result<()> {
        let groups = &sheet.groups(ids);
        let groupings = options
            .groupings
            .iter()
            .map(|name| Grouping::of(sheet, name));
        let groupings = groupings.collect::<Result<Vec<_>>>()?;
        let mut rows = self.rows_with_values();
        self.empty_rows = sheet.len() - rows.len();
        let key = |row: usize| (groups.of_rows[row], self.times[row]);
        let is_in_order = rows.is_sorted_by(|&earlier, &later| key(earlier) < key(later));
        if !is_in_order {
            // Rows of one time stay in the order in which they happened.
            if self.is_newest_first(groups) {
                rows.reverse();
            }
            rows.sort_by_key(|&row| key(row));
        }
        if !may_repeat && !is_in_order {
            drop_repeats(self, sheet, groups, &mut rows, options.timezone)?;
        }
        let mut start = 0;
        while let Some(&first) = rows.get(start) {
            let group = groups.of_rows[first];
            let end = rows.partition_point(|&row| groups.of_rows[row] <= group);
            self.series.push(Stretch {
                name: groups.names[group as usize].clone(),
                rows: start..end,
                groups: groupings
                    .iter()
                    .map(|grouping| grouping.only_value(&sheet.name, &rows[start..end]))
                    .collect::<Result<_>>()?,
            });
            start = end;
        }
        self.warn_of_empty_series(groups);
        self.select(&rows);
        Ok(())
    }

    fn warn_of_empty_series(&mut self, groups: &Groups) {
        let kept: HashSet<&String> = self.series.iter().map(|own| &own.name).collect();
        let is_empty = |name: &&String| !name.is_empty() && !kept.contains(name);
        let empty = groups.names.iter().filter(is_empty);
        let names = list(empty.map(|name| format!("`{}`", excerpt(name))), MOST_NAMED);
        if !names.is_empty() {
            let warning = format!("{}: left out the series {names}, with no values", self.name);
            self.warnings.push(warning);
        }
    }

    fn rows_with_values(&self) -> Vec<usize> {
        let measured = self.columns.iter().filter(|numbers| !numbers.is_index);
        let columns = measured.map(|numbers| &numbers.values[..]);
        let has_gaps = |values: &[f64]| any(values, |value| !value.is_finite());
        let mut rows = Vec::from_iter(0..self.times.len());
        if columns.clone().all(has_gaps) {
            rows.retain(|&row| columns.clone().any(|values| values[row].is_finite()));
        }
        rows
    }

    /// Whether most steps from a series' row to its next go back in time.
    fn is_newest_first(&self, groups: &Groups) -> bool {
        let mut latest = vec![None; groups.names.len()];
        let mut balance = 0;
        for (&group, &time) in groups.of_rows.iter().zip(&self.times) {
            if let Some(before) = latest[group as usize].replace(time) {
                balance += time.cmp(&before) as i64;
            }
        }
        balance < 0
    }
}

/// A column that totals go by.
struct Grouping {
    label: String,
    groups: Groups,
}

impl Grouping {
    fn of(sheet: &Sheet, name: &str) -> Result<Self> {
        let column = sheet.column(name)?;
        Ok(Self {
            label: sheet.labels[column].clone(),
            groups: sheet.groups(&[column]),
        })
    }

    /// The cell that one series' `rows` have, where they have any.
    fn only_value(&self, file: &str, rows: &[usize]) -> Result<String> {
        let mut cells = rows
            .iter()
            .map(|&row| self.groups.names[self.groups.of_rows[row] as usize].as_str())
            .filter(|cell| !cell.is_empty());
        let first = cells.next().unwrap_or_default();
        if let Some(other) = cells.find(|&cell| cell != first) {
            bail!(
                "{file}: totals cannot go by `{}`, which is both `{}` and `{}` within one \
                 series\n\
                 help: name it among the id columns, with --series",
                self.label,
                excerpt(first),
                excerpt(other)
            );
        }
        Ok(first.to_owned())
    }
}

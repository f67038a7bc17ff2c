//! A table, and how its columns are found by name.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use chrono_tz::Tz;

use crate::data::read::Stray;
use crate::data::{Column, Role, Time};
use crate::parallel;
use crate::words::{count, suggestion};

pub(crate) struct Table {
    /// The file's name, for messages.
    pub name: String,
    pub worksheet: Option<String>,
    /// The clock that the user names, or else the file.
    pub zone: Option<Tz>,
    /// Every column of the file.
    pub uses: Vec<ColumnUse>,
    pub date_format: String,
    /// Sorted within each series.
    pub times: Vec<Time>,
    pub series: Vec<Stretch>,
    pub columns: Vec<Numbers>,
    pub empty_rows: usize,
    pub repeated_rows: usize,
    /// What was chosen or assumed.
    pub notes: Vec<String>,
    /// What was suspect or left out.
    pub warnings: Vec<String>,
}

pub(crate) struct ColumnUse {
    pub label: String,
    pub usage: Usage,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Usage {
    Date,
    Series,
    /// Its place among the table's columns of numbers.
    Numbers(usize),
    Unused,
}

/// One series' rows.
pub(crate) struct Stretch {
    /// Empty in a file of one series.
    pub name: String,
    pub rows: Range<usize>,
    /// Its value in each column that totals go by.
    pub groups: Vec<String>,
}

pub(crate) struct Numbers {
    pub column: Column,
    /// NaN where missing.
    pub values: Vec<f64>,
    pub stray: Option<Stray>,
    /// Whether it only numbers the rows.
    pub is_index: bool,
    /// What was done to its values, to be said if it is used.
    pub remarks: Vec<String>,
}

impl Table {
    pub(crate) fn id_columns(&self) -> Vec<String> {
        let ids = self.uses.iter().filter(|own| own.usage == Usage::Series);
        ids.map(|own| own.label.clone()).collect()
    }

    pub(crate) fn with_role(&self, role: Role) -> Option<&Numbers> {
        self.columns
            .iter()
            .find(|numbers| numbers.column.role == role)
    }

    /// Whether it holds a market's prices. A high and a low alone may be temperatures.
    pub(crate) fn has_prices(&self) -> bool {
        self.columns
            .iter()
            .any(|numbers| numbers.column.role.is_traded())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        !self.matching(name).is_empty()
    }

    fn matching(&self, name: &str) -> Vec<usize> {
        Column::matching(
            &Vec::from_iter(self.columns.iter().map(|numbers| &numbers.column)),
            name,
        )
    }

    /// The column that a user means by `name`. Stray text in it is an error.
    pub(crate) fn column(&self, name: &str) -> Result<&Numbers> {
        match self.matching(name)[..] {
            [at] => self.usable(&self.columns[at]),
            [] => {
                let labels: Vec<&str> = self
                    .columns
                    .iter()
                    .map(|numbers| numbers.column.label.as_str())
                    .collect();
                bail!(
                    "{} has no column of numbers named `{name}`\nhelp: {}",
                    self.name,
                    suggestion(name, &labels)
                )
            }
            ref several => bail!(
                "{} has {} that `{name}` may mean\n\
                 help: give the exact name, or rename the columns",
                self.name,
                count(several.len(), "column")
            ),
        }
    }

    pub(super) fn usable<'a>(&self, numbers: &'a Numbers) -> Result<&'a Numbers> {
        if let Some(stray) = &numbers.stray {
            bail!(stray.message(&self.name, &numbers.column.label));
        }
        ensure!(
            numbers.values.iter().any(|value| value.is_finite()),
            "{}: column `{}` has no values",
            self.name,
            numbers.column.label
        );
        Ok(numbers)
    }

    /// Keeps `rows`, in that order.
    pub(super) fn select(&mut self, rows: &[usize]) {
        if rows.len() < self.times.len() || !rows.is_sorted() {
            self.times = rows.iter().map(|&row| self.times[row]).collect();
            parallel::for_each(&mut self.columns, |numbers| {
                numbers.values = rows.iter().map(|&row| numbers.values[row]).collect()
            });
        }
    }
}

impl Numbers {
    pub(super) fn plain(label: &str, values: Vec<f64>) -> Self {
        Self {
            column: Column::new(label, Role::Other),
            values,
            stray: None,
            is_index: false,
            remarks: Vec::new(),
        }
    }
}

//! What each of a sheet's columns is used for.

use anyhow::{Result, bail};

use super::Usage;
use super::columns::ColumnUse;
use crate::data::{Kind, Sheet};

/// Columns by their places in the sheet, but for `known`.
pub(super) struct Uses {
    pub numeric: Vec<usize>,
    /// Known columns of text. In the table they follow the numeric ones.
    pub categories: Vec<usize>,
    /// Places among `numeric`.
    pub known: Vec<usize>,
    pub all: Vec<ColumnUse>,
}

impl Uses {
    pub(super) fn of(
        sheet: &Sheet,
        dates: &[usize],
        ids: &[usize],
        known: &[String],
    ) -> Result<Self> {
        let is_value = |at: &usize| !ids.contains(at) && !dates.contains(at);
        let known: Vec<usize> = known.iter().filter_map(|name| sheet.find(name)).collect();
        if let Some(&column) = known.iter().find(|&column| !is_value(column)) {
            bail!(
                "{}: `{}` dates its rows or tells its series apart, so it cannot be a known input",
                sheet.name,
                sheet.labels[column]
            );
        }
        let categories: Vec<usize> = known
            .iter()
            .copied()
            .filter(|&column| sheet.holds_text(column))
            .collect();
        let numeric: Vec<usize> = sheet
            .of_kind(Kind::Number)
            .filter(|at| is_value(at) && !categories.contains(at))
            .collect();
        let unused = |label: &String| ColumnUse {
            label: label.clone(),
            usage: Usage::Unused,
        };
        let mut all: Vec<ColumnUse> = sheet.labels.iter().map(unused).collect();
        for &column in ids {
            all[column].usage = Usage::Series;
        }
        for &column in dates {
            all[column].usage = Usage::Date;
        }
        for (index, &column) in numeric.iter().chain(&categories).enumerate() {
            all[column].usage = Usage::Numbers(index);
        }
        Ok(Self {
            known: known
                .iter()
                .filter_map(|column| numeric.binary_search(column).ok())
                .collect(),
            numeric,
            categories,
            all,
        })
    }
}

//! The cells of columns whose future is known.

use anyhow::{Result, ensure};

use super::columns::Numbers;
use crate::data::read::Sheet;
use crate::data::roles::{Role, category};
use crate::words::count;

impl Numbers {
    /// Where rows are to be gathered, one with two values becomes 0 and 1, whose mean is a share.
    pub(super) fn categories(sheet: &Sheet, column: usize, is_gathered: bool) -> Self {
        let groups = sheet.groups(&[column]);
        let is_flag = is_gathered && groups.names.len() == 2;
        let last = groups.names.iter().max();
        let code = |name: &String| {
            if is_flag {
                f64::from(Some(name) == last)
            } else {
                category(name)
            }
        };
        let codes: Vec<f64> = groups.names.iter().map(code).collect();
        let values = groups
            .of_rows
            .iter()
            .map(|&group| codes[group as usize])
            .collect();
        let mut numbers = Self::plain(&sheet.labels[column], values);
        numbers.column.role = if is_flag { Role::Known } else { Role::Category };
        numbers
    }

    /// Where it only marks some rows, as with a 1, the others are 0, which the result says.
    pub(super) fn make_known(&mut self, file: &str) -> Result<Option<String>> {
        self.column.role = Role::Known;
        let mut written = self.values.iter().filter(|value| value.is_finite());
        let is_sparse =
            2 * written.clone().count() < self.values.len() && !self.values.contains(&0.0);
        let is_flag = written.clone().all(|&value| value == 1.0);
        if let Some(first) = written.next().filter(|_| is_sparse || is_flag) {
            ensure!(
                written.all(|value| value == first),
                "{file}: the known column `{}` is empty on most rows, which may mean 0 or no \
                 change\n\
                 help: fill in its empty cells",
                self.column.label
            );
            let mut blanks = 0;
            for value in self.values.iter_mut().filter(|value| value.is_nan()) {
                *value = 0.0;
                blanks += 1;
            }
            return Ok((blanks > 0).then(|| {
                format!(
                    "{file}: `{}` is empty on {}, and is taken as 0 there",
                    self.column.label,
                    count(blanks, "row")
                )
            }));
        }
        Ok(None)
    }
}

//! A column of numbers as it was read, with what was no plain number in it.

pub(crate) struct Values {
    /// NaN where a cell is missing or stray.
    pub values: Vec<f64>,
    /// The first.
    pub stray: Option<Stray>,
    /// Whether a cell such as `<1` was taken as half its bound.
    pub has_bounds: bool,
}

impl From<Vec<f64>> for Values {
    fn from(values: Vec<f64>) -> Self {
        Self {
            values,
            stray: None,
            has_bounds: false,
        }
    }
}

/// Text in a column of numbers.
#[derive(Clone, Debug)]
pub(crate) struct Stray {
    pub line: usize,
    pub text: String,
}

impl Stray {
    pub(crate) fn message(&self, file: &str, column: &str) -> String {
        format!(
            "{file}, line {}: `{}` in column `{column}` is not a number\n\
             help: correct the cell, or empty it",
            self.line, self.text
        )
    }
}

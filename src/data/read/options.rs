//! What a user may have to say about how a file is read.

use chrono_tz::Tz;

use super::Mark;

#[derive(Clone, Debug, Default)]
pub(crate) struct ReadOptions {
    pub sheet: Option<String>,
    pub date: Option<String>,
    /// The id columns; `None` to look for them.
    pub series: Option<Vec<String>>,
    pub date_format: Option<String>,
    pub decimal: Option<Mark>,
    pub skip_rows: usize,
    pub timezone: Option<Tz>,
    /// The columns whose future is known. They are no ids, and their text is kept.
    pub known: Vec<String>,
    /// The columns that totals go by. Each has one value a series.
    pub groupings: Vec<String>,
}

//! Years and their parts, as statistics offices and R label them.

use chrono::NaiveDate;

use super::Sheet;
use super::written_dates::{Reading, SAMPLED_DATES};
use crate::data::Time;

const YEARS: std::ops::Range<i32> = 1500..2200;

/// A decimal year this close to a month's start or middle, in months, is that month.
const MONTH_TOLERANCE: f64 = 0.06;

struct Spelling {
    name: &'static str,
    read: fn(&str) -> Option<Time>,
}

const SPELLINGS: [Spelling; 4] = [
    Spelling {
        name: "years that span two, by the first",
        read: split_year,
    },
    Spelling {
        name: "years",
        read: marked_year,
    },
    Spelling {
        name: "half years",
        read: half_year,
    },
    Spelling {
        name: "decimal years",
        read: decimal_year,
    },
];

fn start(year: i32, month: u32) -> Option<Time> {
    NaiveDate::from_ymd_opt(year, month, 1)
        .filter(|_| YEARS.contains(&year))
        .map(Time::date)
}

/// What follows the four digits that `cell` starts with.
fn after_year(cell: &str) -> Option<&str> {
    cell.get(4..)
}

fn year_of(cell: &str) -> Option<i32> {
    cell.get(..4)?.parse().ok()
}

/// `2005/06` or `2005-2006`
pub(super) fn split_year(cell: &str) -> Option<Time> {
    let year = year_of(cell)?;
    let next = after_year(cell)?.strip_prefix(['/', '-', '–'])?;
    (next.len() >= 2 && (year + 1).to_string().ends_with(next)).then(|| start(year, 1))?
}

/// `2023`, `2023p`, `2022*`, `1980 [YR1980]` or `1980年`
pub(super) fn marked_year(cell: &str) -> Option<Time> {
    let mark = after_year(cell)?.trim();
    let is_mark = mark.starts_with(['[', '(', '*'])
        || (mark.chars().count() <= 1 && !mark.contains(char::is_numeric));
    is_mark.then(|| start(year_of(cell)?, 1))?
}

/// `2023-H2` or `2023 S1`
fn half_year(cell: &str) -> Option<Time> {
    let half = after_year(cell)?
        .trim_start_matches(['-', ' '])
        .strip_prefix(['H', 'S'])?;
    start(
        year_of(cell)?,
        [1, 7][["1", "2"].iter().position(|known| *known == half)?],
    )
}

/// `1949.0833` for February
fn decimal_year(cell: &str) -> Option<Time> {
    let value: f64 = cell.parse().ok()?;
    let months = 12.0 * value.fract() + MONTH_TOLERANCE;
    (months % 0.5 < 2.0 * MONTH_TOLERANCE).then(|| start(value as i32, months as u32 + 1))?
}

impl Sheet {
    /// The column's times, if all of it has one of these spellings, and not just plain years.
    pub(super) fn labelled_years(&self, column: usize) -> Option<Reading> {
        let mut sample = self.sample_keys(column, SAMPLED_DATES);
        sample.retain(|cell| cell.starts_with(char::is_numeric));
        let is_telling = sample.iter().any(|cell| cell.len() > 4)
            && sample.iter().any(|cell| *cell != sample[0]);
        let fits = |spelling: &&Spelling| {
            is_telling && sample.iter().all(|cell| (spelling.read)(cell).is_some())
        };
        let Spelling { name, read } = SPELLINGS.iter().find(fits)?;
        Some(Reading {
            times: (0..self.len())
                .map(|row| read(&self.key(row, column)))
                .collect(),
            format: (*name).to_owned(),
        })
    }
}

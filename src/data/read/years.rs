//! Years and their parts, as statistics offices and R label them.

use chrono::NaiveDate;

use crate::data::Time;
use crate::words::plain;

const YEARS: std::ops::Range<i32> = 1500..2200;

const LONG_PERIODS: &str = "q1 q2 q3 q4 h1 h2 m13 fy cy year annual total average 年 年度";

/// A decimal year this close to a month's start or middle, in months, is that month.
const MONTH_TOLERANCE: f64 = 0.06;

pub(super) struct Spelling {
    pub name: &'static str,
    pub read: fn(&str) -> Option<Time>,
}

pub(super) const SPELLINGS: [Spelling; 4] = [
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

/// The first month of a quarter written as `2` or `Q2`.
pub(super) fn quarter_start(cell: &str) -> Option<u32> {
    let number: u32 = cell.trim_start_matches(['Q', 'q']).parse().ok()?;
    (1..=4).contains(&number).then(|| 3 * number - 2)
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

/// Whether a row so labelled, among rows of shorter periods, sums those up, as `2023`, `Q1 2023` or
/// `Annual` does. American offices number a year's average as its month 13.
pub(super) fn names_long_period(cell: &str) -> bool {
    let label = plain(cell);
    let is_year = |digits: &str| marked_year(digits).is_some();
    let after = label.split_at_checked(4).filter(|(year, _)| is_year(year));
    let before = label
        .split_at_checked(label.len().saturating_sub(4))
        .filter(|(_, year)| is_year(year));
    let beside_year = after.map(|(_, rest)| rest).or(before.map(|(rest, _)| rest));
    let is_long = |word: &str| LONG_PERIODS.split(' ').any(|known| known == word);
    is_long(&label) || beside_year.is_some_and(|rest| ["", "13"].contains(&rest) || is_long(rest))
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

//! Dates that are spread over several columns: a year beside a month, week, quarter or day number.

use chrono::{Month, NaiveDate};

use super::weeks::{self, Week};
use super::{Kind, Sheet};
use crate::data::Time;

pub(super) const YEAR_NAMES: [&str; 4] = ["year", "yr", "yyyy", "年"];
pub(super) const QUARTER_NAMES: [&str; 3] = ["quarter", "qtr", "四半期"];

pub(super) struct Parts {
    pub times: Vec<Option<Time>>,
    /// The finest first.
    pub columns: Vec<usize>,
}

/// A month from its number, or from its English or Japanese name.
pub(super) fn month_number(cell: &str) -> Option<u32> {
    let named = || {
        cell.trim_end_matches('.')
            .parse::<Month>()
            .ok()
            .map(|month| month.number_from_month())
    };
    cell.trim_start_matches('M')
        .trim_end_matches('月')
        .parse()
        .ok()
        .filter(|number| (1..=12).contains(number))
        .or_else(named)
}

/// The first month of a quarter written as `2` or `Q2`.
pub(super) fn quarter_start(cell: &str) -> Option<u32> {
    let number: u32 = cell.trim_start_matches(['Q', 'q']).parse().ok()?;
    (1..=4).contains(&number).then(|| 3 * number - 2)
}

impl Sheet {
    pub(super) fn dates_in_parts(&self) -> Option<Parts> {
        let numeric = |names: &[&str]| {
            self.find_any(names)
                .filter(|&column| self.kinds[column] == Kind::Number)
        };
        let year = numeric(&YEAR_NAMES).filter(|_| !self.kinds.contains(&Kind::Date))?;
        let period = self
            .find("period")
            .filter(|&column| self.text(0, column).starts_with('M'));
        let month = self.find_any(&["month", "mo", "mm", "月"]).or(period);
        let day = numeric(&["day", "dy", "dd", "日"]);
        let number = |row: usize, column: usize| self.key(row, column).parse::<u32>().ok();
        // A pivot table writes each year once.
        let years = (0..self.len()).scan(None, |latest, row| {
            if !self.text(row, year).is_empty() {
                *latest = number(row, year);
            }
            Some(*latest)
        });
        let years: Vec<Option<u32>> = years.collect();
        let year_of = |row: usize| i32::try_from(years[row]?).ok();
        let by_row = |date: &dyn Fn(usize) -> Option<NaiveDate>| {
            (0..self.len())
                .map(|row| date(row).map(Time::date))
                .collect()
        };
        let parts = |times, columns: &[usize]| {
            Some(Parts {
                times,
                columns: [columns, &[year]].concat(),
            })
        };

        if let Some((month, day)) = month.zip(day) {
            let date = |row| {
                NaiveDate::from_ymd_opt(
                    year_of(row)?,
                    month_number(&self.key(row, month))?,
                    number(row, day)?,
                )
            };
            return parts(by_row(&date), &[day, month]);
        }
        if let Some(ordinal) = numeric(&["doy", "dayofyear", "yday", "julianday", "jday"]).or(day) {
            return parts(
                by_row(&|row| NaiveDate::from_yo_opt(year_of(row)?, number(row, ordinal)?)),
                &[ordinal],
            );
        }
        if let Some(column) = numeric(&["week", "weekofyear", "wk", "週"]) {
            let week = |row| {
                Some(Week {
                    year: year_of(row)?,
                    number: number(row, column)?,
                })
            };
            return parts(
                weeks::starts(&(0..self.len()).map(week).collect::<Vec<_>>()),
                &[column],
            );
        }
        let column = month.or(self.find_any(&QUARTER_NAMES))?;
        let first_month = if month.is_some() {
            month_number
        } else {
            quarter_start
        };
        parts(
            by_row(&|row| {
                NaiveDate::from_ymd_opt(year_of(row)?, first_month(&self.key(row, column))?, 1)
            }),
            &[column],
        )
    }
}

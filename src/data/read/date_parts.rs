//! Dates that are spread over several columns: a year beside a month, week, quarter or day number.

use chrono::{Datelike, Month, NaiveDate};

use super::fiscal::{LabelledMonth, YearStart};
use super::weeks::{self, Week};
use super::written_dates::SAMPLED_DATES;
use super::years::{quarter_start, split_year};
use super::{Kind, Sheet};
use crate::data::Time;

pub(super) const YEAR_NAMES: [&str; 4] = ["year", "yr", "yyyy", "年"];
pub(super) const MONTH_NAMES: [&str; 4] = ["month", "mo", "mm", "月"];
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

impl Sheet {
    pub(super) fn dates_in_parts(&self) -> Option<Parts> {
        let numeric = |names: &[&str]| {
            self.find_any(names)
                .filter(|&column| self.kinds[column] == Kind::Number)
        };
        let year = self.find_any(&YEAR_NAMES).filter(|&column| {
            self.kinds[column] == Kind::Number || self.holds_split_years(column)
        })?;
        if self.of_kind(Kind::Date).any(|column| column != year) {
            return None;
        }
        let period = self
            .find("period")
            .filter(|&column| self.text(0, column).starts_with('M'));
        let month = self.find_any(&MONTH_NAMES).or(period);
        let day = numeric(&["day", "dy", "dd", "日"]);
        let number = |row: usize, column: usize| self.key(row, column).parse::<u32>().ok();
        // A pivot table writes each year once.
        let years = (0..self.len()).scan(None, |latest, row| {
            if !self.text(row, year).is_empty() {
                let cell = self.key(row, year);
                *latest = cell
                    .parse()
                    .ok()
                    .or_else(|| Some(split_year(&cell)?.local().year()));
            }
            Some(*latest)
        });
        let years: Vec<Option<i32>> = years.collect();
        let year_of = |row: usize| years[row];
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
        let labelled = |row: usize| {
            Some(LabelledMonth {
                year: year_of(row)?,
                month: first_month(&self.key(row, column))?,
            })
        };
        let start = YearStart::of(&Vec::from_iter((0..self.len()).filter_map(labelled)));
        parts(by_row(&|row| start.date(labelled(row)?)), &[column])
    }

    /// As in `2019/20`.
    fn holds_split_years(&self, column: usize) -> bool {
        let mut sample = self.sample_keys(column, SAMPLED_DATES);
        sample.retain(|cell| cell.starts_with(char::is_numeric));
        !sample.is_empty() && sample.iter().all(|cell| split_year(cell).is_some())
    }
}

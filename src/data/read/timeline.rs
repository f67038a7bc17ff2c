//! Finds a sheet's date column and reads it, in one format throughout.

use anyhow::{Context, Result, ensure};
use chrono::NaiveTime;
use rayon::prelude::*;

use super::dates::{Format, is_clock, parse_clock};
use super::layout::Kind;
use super::sheet::{ReadOptions, Sheet};
use crate::data::roles::{date_rank, names_steps};
use crate::data::time::{DAY, HOUR, Time};
use crate::statistics::thin;
use crate::words::{excerpt, plain};

/// The times of a sheet's rows.
pub(crate) struct Timeline {
    pub times: Vec<Time>,
    /// The date column and any time-of-day column; none where rows are only counted.
    pub columns: Vec<usize>,
    pub format: String,
    /// Lines above or below the table that had numbers but no date, such as totals.
    pub undated_lines: Vec<usize>,
}

pub(super) type Reading = (Vec<Option<Time>>, String);

impl Sheet {
    /// Reads the rows' times, and drops the rows that have none: notes, totals, repeated headers.
    pub(crate) fn timeline(&mut self, options: &ReadOptions) -> Result<Timeline> {
        let named = options
            .date
            .as_deref()
            .map(|name| self.column(name))
            .transpose()?;
        let Some(column) = named.or_else(|| self.date_column()) else {
            let times = (1..=self.len() as i64).map(Time::step).collect();
            return Ok(Timeline {
                times,
                columns: Vec::new(),
                format: "row numbers".into(),
                undated_lines: Vec::new(),
            });
        };
        let ((mut times, format), mut columns) =
            match self.dates_in_parts().filter(|_| named.is_none()) {
                Some((times, columns)) => ((times, "a column a part".to_owned()), columns),
                None => (self.read_times(column, options)?, vec![column]),
            };
        let column = columns[0];
        let clock = self.add_time_of_day(column, &mut times);
        let undated_lines = self.check_undated_rows(column, clock, &times, &format)?;
        if times.contains(&None) {
            self.retain(&times.iter().map(Option::is_some).collect::<Vec<_>>());
        }
        // `filter_map` reuses the vector's memory, which `flatten` would not.
        #[allow(clippy::filter_map_identity)]
        let mut times: Vec<Time> = times.into_iter().filter_map(|time| time).collect();
        Time::simplify(&mut times);
        columns.extend(clock);
        Ok(Timeline {
            times,
            columns,
            format,
            undated_lines,
        })
    }

    /// A further column of times, which every row must have, in the form of the time `like`.
    pub(crate) fn times(
        &self,
        column: usize,
        like: Time,
        options: &ReadOptions,
    ) -> Result<Vec<Time>> {
        let (times, format) = self.read_times(column, options)?;
        let times = times
            .into_iter()
            .enumerate()
            .map(|(row, time)| time.with_context(|| self.bad_date(row, column, &format)));
        let alike = |time: Time| {
            if like.is_zoned() {
                time
            } else {
                like.shifted(time.local_ticks() - like.ticks())
            }
        };
        times.map(|time| time.map(alike)).collect()
    }

    fn date_column(&self) -> Option<usize> {
        let of_kind =
            |kind| (0..self.kinds.len()).filter(move |&column| self.kinds[column] == kind);
        let rank = |&column: &usize| date_rank(&self.labels[column]);
        let sample = |column| thin(&self.rows, 20).map(move |&row| self.grid.cell(row, column));
        // Dates in a spelling that we do not know must be refused, not taken for row numbers.
        let looks_dated = |&column: &usize| {
            let year = |digits: &str| {
                digits.len() == 4 && (digits.starts_with("19") || digits.starts_with("20"))
            };
            let dated = |cell: &str| match rank(&column) {
                Some(_) => cell.contains(char::is_numeric),
                None => {
                    cell.split(|c: char| !c.is_ascii_digit()).any(year)
                        && !crate::data::roles::names_series(&self.labels[column])
                }
            };
            sample(column).all(dated)
        };
        let counts_rows = |&column: &usize| {
            let numbers =
                (0..self.len().min(50)).map(|row| self.text(row, column).parse::<i64>().ok());
            let numbers: Vec<i64> = numbers.map_while(|number| number).collect();
            let unnamed = self.labels[column] == "column 1" || names_steps(&self.labels[column]);
            // Row numbers, or epoch times.
            let rises = |pair: &[i64]| {
                pair[0].abs_diff(pair[1]) == 1 || (pair[0] < pair[1] && pair[0] > 100_000_000)
            };
            unnamed && self.kinds.len() > 1 && numbers.len() > 1 && numbers.windows(2).all(rises)
        };
        let written = of_kind(Kind::Date).min_by_key(|column| rank(column).unwrap_or(usize::MAX));
        written
            .or_else(|| of_kind(Kind::Text).find(looks_dated))
            .or_else(|| {
                of_kind(Kind::Number)
                    .filter(|column| rank(column).is_some())
                    .min_by_key(rank)
            })
            .or_else(|| of_kind(Kind::Number).find(|&column| self.holds_dates(column, "%Y%m%d")))
            .or_else(|| of_kind(Kind::Number).find(counts_rows))
    }

    fn read_times(&self, column: usize, options: &ReadOptions) -> Result<Reading> {
        match &options.date_format {
            Some(pattern) => Ok(self.parse_column(column, &Format::new(pattern)?)),
            None if self.kinds[column] == Kind::Number => self.numeric_times(column),
            None => self.written_times(column),
        }
    }

    /// Joins a separate column of times of day, if there is one, to plain dates.
    fn add_time_of_day(&self, date: usize, times: &mut [Option<Time>]) -> Option<usize> {
        if times
            .iter()
            .flatten()
            .any(|time| time.is_step() || time.local_ticks() % DAY != 0)
        {
            return None;
        }
        let repeats = times
            .windows(2)
            .any(|pair| pair[0].is_some() && pair[0] == pair[1]);
        let column = (0..self.kinds.len()).find(|&column| {
            match (self.kinds[column], plain(&self.labels[column]).as_str()) {
                (Kind::Clock, name) => repeats || name == "time",
                (Kind::Number, "time" | "hour") => repeats && column != date,
                _ => false,
            }
        })?;
        let counts_hours = plain(&self.labels[column]) == "hour";
        let has_seconds =
            (0..self.len()).any(|row| self.text(row, column).len() > 4 && self.has_number(row));
        times.par_iter_mut().enumerate().for_each(|(row, time)| {
            let cell = self.text(row, column);
            *time = time.and_then(|day| match cell.parse::<u8>() {
                Ok(hours) if counts_hours => {
                    Some(Time::clock(day.local(), None).shifted(i64::from(hours) * HOUR))
                }
                _ if cell == "24:00" || cell == "24:00:00" => {
                    Some(Time::clock(day.local(), None).shifted(DAY))
                }
                _ => {
                    let padded = match cell {
                        _ if is_clock(cell) || cell.is_empty() => cell.to_owned(),
                        _ if has_seconds => format!("{cell:0>6}"),
                        _ => format!("{cell:0>4}00"),
                    };
                    let (clock, offset): (NaiveTime, _) = parse_clock(&padded)?;
                    Some(Time::clock(day.local().date().and_time(clock), offset))
                }
            });
        });
        Some(column)
    }

    /// A row with numbers but no date is an error, unless it is plainly not part of the table.
    fn check_undated_rows(
        &self,
        date: usize,
        clock: Option<usize>,
        times: &[Option<Time>],
        format: &str,
    ) -> Result<Vec<usize>> {
        let first = times.iter().position(Option::is_some).unwrap_or(0);
        let last = times
            .iter()
            .rposition(Option::is_some)
            .unwrap_or(times.len());
        let mut lines = Vec::new();
        for row in (0..self.len()).filter(|&row| times[row].is_none() && self.has_number(row)) {
            let cell = self.text(row, date);
            let bad_clock = clock.filter(|_| super::dates::is_date(cell));
            let is_label = is_clock(cell)
                || !(cell.starts_with(char::is_numeric) || super::dates::is_date(cell));
            ensure!(
                is_label && !(first..=last).contains(&row),
                self.bad_date(row, bad_clock.unwrap_or(date), format)
            );
            lines.push(self.line(row));
        }
        Ok(lines)
    }

    fn bad_date(&self, row: usize, column: usize, format: &str) -> String {
        let line = self.line(row);
        let cell = excerpt(self.text(row, column));
        format!(
            "{}, line {line}: `{cell}` in column `{}` does not fit the dates' format ({format})\n{FORMAT_HELP}",
            self.name, self.labels[column]
        )
    }
}

pub(super) const FORMAT_HELP: &str = "help: write every date alike, as in 2025-01-23 or with English month names; \
                           `data.date_format` (or --date-format) gives another format, such as \"%d/%m/%Y\"";

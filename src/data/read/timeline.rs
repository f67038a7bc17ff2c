//! Finds a sheet's date column and reads it, in one format throughout.

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, Weekday};
use rayon::prelude::*;

use super::dates::{Format, is_clock, parse_clock};
use super::layout::Kind;
use super::sheet::{ReadOptions, Sheet};
use crate::data::roles::{date_rank, names_steps};
use crate::data::time::{DAY, HOUR, SECOND, Time};
use crate::statistics::{quantile, spread_sample};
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

type Reading = (Vec<Option<Time>>, String);

impl Sheet {
    /// Reads the rows' times, and drops the rows that have none: notes, totals, repeated headers.
    pub(crate) fn timeline(&mut self, options: &ReadOptions) -> Result<Timeline> {
        let named = options.date.as_deref().map(|name| self.column(name)).transpose()?;
        let Some(column) = named.or_else(|| self.date_column()) else {
            let times = (1..=self.len() as i64).map(Time::step).collect();
            return Ok(Timeline {
                times,
                columns: Vec::new(),
                format: "row numbers".into(),
                undated_lines: Vec::new(),
            });
        };
        let ((mut times, format), mut columns) = match self.dates_in_parts().filter(|_| named.is_none()) {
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
        Ok(Timeline { times, columns, format, undated_lines })
    }

    /// A further column of times, which every row must have, in the form of the time `like`.
    pub(crate) fn times(&self, column: usize, like: Time, options: &ReadOptions) -> Result<Vec<Time>> {
        let (times, format) = self.read_times(column, options)?;
        let times =
            times.into_iter().enumerate().map(|(row, time)| time.with_context(|| self.bad_date(row, column, &format)));
        let alike = |time: Time| if like.is_zoned() { time } else { like.shifted(time.local_ticks() - like.ticks()) };
        times.map(|time| time.map(alike)).collect()
    }

    fn date_column(&self) -> Option<usize> {
        let of_kind = |kind| (0..self.kinds.len()).filter(move |&column| self.kinds[column] == kind);
        let rank = |&column: &usize| date_rank(&self.labels[column]);
        let sample = |column| spread_sample(&self.rows, 20).map(move |&row| self.grid.cell(row, column));
        // Dates in a spelling that we do not know must be refused, not taken for row numbers.
        let looks_dated = |&column: &usize| {
            let year = |digits: &str| digits.len() == 4 && (digits.starts_with("19") || digits.starts_with("20"));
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
            let numbers = (0..self.len().min(50)).map(|row| self.text(row, column).parse::<i64>().ok());
            let numbers: Vec<i64> = numbers.map_while(|number| number).collect();
            let unnamed = self.labels[column] == "column 1" || names_steps(&self.labels[column]);
            let rises =
                |pair: &[i64]| pair[0].abs_diff(pair[1]) == 1 || (unnamed && pair[0] < pair[1] && pair[0] > 10_000_000);
            unnamed && self.kinds.len() > 1 && numbers.len() > 1 && numbers.windows(2).all(rises)
        };
        let written = of_kind(Kind::Date).min_by_key(|column| rank(column).unwrap_or(usize::MAX));
        written
            .or_else(|| of_kind(Kind::Text).find(looks_dated))
            .or_else(|| of_kind(Kind::Number).filter(|column| rank(column).is_some()).min_by_key(rank))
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

    fn parse_column(&self, column: usize, format: &Format) -> Reading {
        let times = self.rows.par_iter().map(|&row| format.parse(self.grid.cell(row, column)));
        (times.collect(), format.pattern.clone())
    }

    fn written_times(&self, column: usize) -> Result<Reading> {
        let sample = spread_sample(&self.rows, 100).map(|&row| self.grid.cell(row, column));
        let formats =
            best_by(Format::known().iter(), |format| sample.clone().filter_map(|cell| format.parse(cell)).count());
        let readings = formats.into_iter().map(|format| self.parse_column(column, format));
        let mut readings = best_by(readings, |(times, _)| times.iter().flatten().count());
        readings.dedup_by(|a, b| a.0 == b.0);
        if readings.len() > 1 {
            readings = best_by(readings.into_iter(), |(times, _)| is_ordered(times));
            let evenness: Vec<f64> = readings.iter().map(|(times, _)| unevenness(times)).collect();
            let bound = 4.0 * evenness.iter().copied().fold(f64::INFINITY, f64::min);
            let mut evenness = evenness.into_iter();
            readings.retain(|_| evenness.next().is_some_and(|value| value <= bound));
        }
        let (name, label) = (&self.name, &self.labels[column]);
        let example = excerpt(self.text(self.len() / 2, column));
        match &readings[..] {
            [] => bail!(
                "{name}, line {}: `{example}` in column `{label}` is not a date in a known format\n{FORMAT_HELP}",
                self.line(self.len() / 2)
            ),
            [_] => Ok(readings.remove(0)),
            [(_, first), (_, second), ..] => bail!(
                "{name}: dates such as `{example}` in column `{label}` fit both {first} and {second}\n\
                 help: set `data.date_format` (or --date-format) to \"{first}\" or \"{second}\""
            ),
        }
    }

    /// Whether nearly all of a column's numbers are plausible dates in `pattern`.
    fn holds_dates(&self, column: usize, pattern: &str) -> bool {
        let Ok(format) = Format::new(pattern) else { return false };
        let times = spread_sample(&self.rows, 100).filter_map(|&row| format.parse(self.grid.cell(row, column)));
        10 * times.filter(|time| (1700..2200).contains(&time.local().year())).count() >= 9 * self.len().min(100)
    }

    /// Dates given as a year beside a month and day, a quarter, or an ISO week; and their columns.
    fn dates_in_parts(&self) -> Option<(Vec<Option<Time>>, Vec<usize>)> {
        let part = |names: [&str; 2]| {
            names.into_iter().find_map(|name| self.find(name)).filter(|&column| self.kinds[column] == Kind::Number)
        };
        let year = part(["year", "年"]).filter(|_| !self.kinds.contains(&Kind::Date))?;
        let (month, day) = (part(["month", "月"]), part(["day", "日"]));
        let week = part(["week", "週"]);
        let finer = month.or(week).or(part(["quarter", "四半期"]))?;
        let date = |row: usize| {
            let number = |column: usize| self.text(row, column).parse::<u16>().ok();
            let (year, within) = (number(year)?.into(), u32::from(number(finer)?));
            match (month, day) {
                (Some(_), Some(day)) => NaiveDate::from_ymd_opt(year, within, number(day)?.into()),
                (Some(_), None) => NaiveDate::from_ymd_opt(year, within, 1),
                _ if week.is_some() => NaiveDate::from_isoywd_opt(year, within, Weekday::Mon),
                _ => NaiveDate::from_ymd_opt(year, (3 * within).checked_sub(2)?, 1),
            }
        };
        let columns = [finer, year].into_iter().chain(month.and(day)).collect();
        Some(((0..self.len()).map(|row| date(row).map(Time::date)).collect(), columns))
    }

    /// Unseparated dates, years, spreadsheet serial numbers, epoch times or step numbers.
    fn numeric_times(&self, column: usize) -> Result<Reading> {
        let (values, _) = self.lenient_numbers(&[column])?.remove(0);
        let typical = quantile(values.iter().map(|value| value.abs()).filter(|value| value.is_finite()).collect(), 0.5);
        let label = plain(&self.labels[column]);
        // In a table of forecasts, the dates and the origins must be read alike.
        let has_origins = self.find("origin").or_else(|| self.find("cutoff")).is_some();
        let may_be_years = ["year", "年", "date"].contains(&label.as_str()) && !has_origins;
        let patterns = ["%Y%m%d", "%Y%m"].into_iter().chain(may_be_years.then_some("%Y"));
        if let Some(pattern) =
            patterns.into_iter().find(|pattern| !names_steps(&label) && self.holds_dates(column, pattern))
        {
            return Ok(self.parse_column(column, &Format::new(pattern)?));
        }
        let serial_zero = Time::date(NaiveDate::from_ymd_opt(1899, 12, 30).unwrap_or_default()).ticks();
        let is_serial = (10_000.0..80_000.0).contains(&typical)
            && date_rank(&label).is_some()
            && !["ds", "time"].contains(&label.as_str())
            && !has_origins;
        let (ticks_each, zero, format) = match typical {
            1e17.. => (1e-3, 0, "epoch nanoseconds"),
            1e14.. => (1.0, 0, "epoch microseconds"),
            1e11.. => (1e3, 0, "epoch milliseconds"),
            1e8.. => (1e6, 0, "epoch seconds"),
            _ if is_serial => (DAY as f64, serial_zero, "spreadsheet serial numbers"),
            _ => {
                let step = |value: f64| (value.fract() == 0.0 && value.abs() < 1e15).then(|| Time::step(value as i64));
                return Ok((values.into_iter().map(step).collect(), "step numbers".into()));
            }
        };
        if let Some(row) =
            values.windows(2).position(|pair| pair[0].min(pair[1]) > 1e8 && (pair[0] / pair[1]).ln().abs() > 6.0)
        {
            bail!(
                "{}, line {}: column `{}` mixes epoch units\nhelp: use one unit throughout",
                self.name,
                self.line(row + 1),
                self.labels[column]
            );
        }
        let grain = if is_serial { SECOND as f64 } else { 1.0 };
        let time = |value: f64| {
            let ticks = (value * ticks_each / grain).round() * grain;
            let utc = (ticks.abs() < 2e17).then(|| DateTime::from_timestamp_micros(zero + ticks as i64))??;
            Some(Time::clock(utc.naive_utc(), None))
        };
        Ok((values.into_iter().map(time).collect(), format.into()))
    }

    /// Joins a separate column of times of day, if there is one, to plain dates.
    fn add_time_of_day(&self, date: usize, times: &mut [Option<Time>]) -> Option<usize> {
        if times.iter().flatten().any(|time| time.is_step() || time.local_ticks() % DAY != 0) {
            return None;
        }
        let repeats = times.windows(2).any(|pair| pair[0].is_some() && pair[0] == pair[1]);
        let column =
            (0..self.kinds.len()).find(|&column| match (self.kinds[column], plain(&self.labels[column]).as_str()) {
                (Kind::Clock, name) => repeats || name == "time",
                (Kind::Number, "time" | "hour") => repeats && column != date,
                _ => false,
            })?;
        let counts_hours = plain(&self.labels[column]) == "hour";
        let has_seconds = (0..self.len()).any(|row| self.text(row, column).len() > 4 && self.has_number(row));
        times.par_iter_mut().enumerate().for_each(|(row, time)| {
            let cell = self.text(row, column);
            *time = time.and_then(|day| match cell.parse::<u8>() {
                Ok(hours) if counts_hours => Some(Time::clock(day.local(), None).shifted(i64::from(hours) * HOUR)),
                _ if cell == "24:00" || cell == "24:00:00" => Some(Time::clock(day.local(), None).shifted(DAY)),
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
        let last = times.iter().rposition(Option::is_some).unwrap_or(times.len());
        let mut lines = Vec::new();
        for row in (0..self.len()).filter(|&row| times[row].is_none() && self.has_number(row)) {
            let cell = self.text(row, date);
            let bad_clock = clock.filter(|_| super::dates::is_date(cell));
            let is_label = is_clock(cell) || !(cell.starts_with(char::is_numeric) || super::dates::is_date(cell));
            ensure!(is_label && !(first..=last).contains(&row), self.bad_date(row, bad_clock.unwrap_or(date), format));
            lines.push(self.line(row));
        }
        Ok(lines)
    }

    fn bad_date(&self, row: usize, column: usize, format: &str) -> String {
        let (line, cell) = (self.line(row), excerpt(self.text(row, column)));
        format!(
            "{}, line {line}: `{cell}` in column `{}` does not fit the dates' format ({format})\n{FORMAT_HELP}",
            self.name, self.labels[column]
        )
    }
}

const FORMAT_HELP: &str = "help: write every date alike, as in 2025-01-23 or with English month names; \
                           `data.date_format` (or --date-format) gives another format, such as \"%d/%m/%Y\"";

/// The items that share the highest score; none if that is the default score.
fn best_by<T, S: Ord + Default + Copy>(items: impl Iterator<Item = T>, score: impl Fn(&T) -> S) -> Vec<T> {
    let scored: Vec<(S, T)> = items.map(|item| (score(&item), item)).collect();
    let best = scored.iter().map(|(score, _)| *score).max().filter(|best| *best != S::default());
    scored.into_iter().filter(|(score, _)| Some(*score) == best).map(|(_, item)| item).collect()
}

/// `Some(true)` if the times only rise or only fall.
fn is_ordered(times: &[Option<Time>]) -> Option<bool> {
    Some(times.iter().flatten().is_sorted() || times.iter().flatten().rev().is_sorted())
}

/// The longest gap between times, relative to the median gap.
fn unevenness(times: &[Option<Time>]) -> f64 {
    let mut ticks: Vec<i64> = times.iter().flatten().map(|time| time.ticks()).collect();
    ticks.sort_unstable();
    ticks.dedup();
    let gaps: Vec<f64> = ticks.windows(2).map(|pair| (pair[1] - pair[0]) as f64).collect();
    (quantile(gaps.clone(), 1.0) / quantile(gaps, 0.5)).max(1.0)
}

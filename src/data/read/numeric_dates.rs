//! Dates that are written as plain numbers.

use anyhow::{Result, bail};
use chrono::{DateTime, Datelike, NaiveDate, Weekday};

use super::dates::Format;
use super::layout::Kind;
use super::sheet::Sheet;
use super::timeline::Reading;
use crate::data::roles::{date_rank, names_steps};
use crate::data::time::{DAY, SECOND, Time};
use crate::statistics::{quantile, thin};
use crate::words::plain;

impl Sheet {
    /// Whether nearly all of a column's numbers are plausible dates in `pattern`.
    pub(super) fn holds_dates(&self, column: usize, pattern: &str) -> bool {
        let Ok(format) = Format::new(pattern) else {
            return false;
        };
        let times =
            thin(&self.rows, 100).filter_map(|&row| format.parse(self.grid.cell(row, column)));
        10 * times
            .filter(|time| (1700..2200).contains(&time.local().year()))
            .count()
            >= 9 * self.len().min(100)
    }

    /// Dates given as a year beside a month and day, a quarter, or an ISO week; and their columns.
    pub(super) fn dates_in_parts(&self) -> Option<(Vec<Option<Time>>, Vec<usize>)> {
        let part = |names: [&str; 2]| {
            names
                .into_iter()
                .find_map(|name| self.find(name))
                .filter(|&column| self.kinds[column] == Kind::Number)
        };
        let year = part(["year", "年"]).filter(|_| !self.kinds.contains(&Kind::Date))?;
        let month = part(["month", "月"]);
        let day = part(["day", "日"]);
        let week = part(["week", "週"]);
        let finer = month.or(week).or(part(["quarter", "四半期"]))?;
        let date = |row: usize| {
            let number = |column: usize| self.text(row, column).parse::<u16>().ok();
            let year = number(year)?.into();
            let within = u32::from(number(finer)?);
            match (month, day) {
                (Some(_), Some(day)) => NaiveDate::from_ymd_opt(year, within, number(day)?.into()),
                (Some(_), None) => NaiveDate::from_ymd_opt(year, within, 1),
                _ if week.is_some() => NaiveDate::from_isoywd_opt(year, within, Weekday::Mon),
                _ => NaiveDate::from_ymd_opt(year, (3 * within).checked_sub(2)?, 1),
            }
        };
        let columns = [finer, year].into_iter().chain(month.and(day)).collect();
        Some((
            (0..self.len())
                .map(|row| date(row).map(Time::date))
                .collect(),
            columns,
        ))
    }

    /// Unseparated dates, years, spreadsheet serial numbers, epoch times or step numbers.
    pub(super) fn numeric_times(&self, column: usize) -> Result<Reading> {
        let (values, _) = self.lenient_numbers(&[column])?.remove(0);
        let typical = quantile(
            values
                .iter()
                .map(|value| value.abs())
                .filter(|value| value.is_finite())
                .collect(),
            0.5,
        );
        let label = plain(&self.labels[column]);
        // In a table of forecasts, the dates and the origins must be read alike.
        let has_origins = self
            .find("origin")
            .or_else(|| self.find("cutoff"))
            .is_some();
        let may_be_years = ["year", "年", "date"].contains(&label.as_str()) && !has_origins;
        let patterns = ["%Y%m%d", "%Y%m"]
            .into_iter()
            .chain(may_be_years.then_some("%Y"));
        if let Some(pattern) = patterns
            .into_iter()
            .find(|pattern| !names_steps(&label) && self.holds_dates(column, pattern))
        {
            return Ok(self.parse_column(column, &Format::new(pattern)?));
        }
        let serial_zero =
            Time::date(NaiveDate::from_ymd_opt(1899, 12, 30).unwrap_or_default()).ticks();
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
                let step = |value: f64| {
                    (value.fract() == 0.0 && value.abs() < 1e15).then(|| Time::step(value as i64))
                };
                return Ok((
                    values.into_iter().map(step).collect(),
                    "step numbers".into(),
                ));
            }
        };
        if let Some(row) = values
            .windows(2)
            .position(|pair| pair[0].min(pair[1]) > 1e8 && (pair[0] / pair[1]).ln().abs() > 6.0)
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
            let utc = (ticks.abs() < 2e17)
                .then(|| DateTime::from_timestamp_micros(zero + ticks as i64))??;
            Some(Time::clock(utc.naive_utc(), None))
        };
        Ok((values.into_iter().map(time).collect(), format.into()))
    }
}

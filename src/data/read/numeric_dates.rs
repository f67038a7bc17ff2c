//! Dates that are written as plain numbers.

use anyhow::{Result, bail};
use chrono::{DateTime, Datelike};

use super::Sheet;
use super::date_parts::{QUARTER_NAMES, YEAR_NAMES};
use super::dates::Format;
use super::written_dates::{Reading, SAMPLED_DATES};
use crate::data::roles::{date_rank, names_steps, names_weeks};
use crate::data::{DAY, SECOND, Time};
use crate::statistics::quantile;
use crate::words::plain;

const UNSEPARATED: [&str; 8] = [
    "%Y%m%d",
    "%d%m%Y",
    "%m%d%Y",
    "%Y%m%d%H",
    "%Y%m%d%H%M",
    "%Y%m%d%H%M%S",
    "%Y%j",
    "%Y%m",
];

/// 30 December 1899, from which spreadsheets count days.
const SERIAL_ZERO: i64 = -25_569 * DAY;

/// The serial numbers of 1927 to 2119.
const SERIALS: std::ops::Range<f64> = 10_000.0..80_000.0;

/// Counts from 1970 in one unit.
struct Epoch {
    /// Larger numbers are in this unit, and mean a time after 1973.
    least: f64,
    ticks: f64,
    name: &'static str,
}

const EPOCHS: [Epoch; 4] = [
    Epoch {
        least: 1e17,
        ticks: 1e-3,
        name: "epoch nanoseconds",
    },
    Epoch {
        least: 1e14,
        ticks: 1.0,
        name: "epoch microseconds",
    },
    Epoch {
        least: 1e11,
        ticks: 1e3,
        name: "epoch milliseconds",
    },
    Epoch {
        least: 1e8,
        ticks: 1e6,
        name: "epoch seconds",
    },
];

impl Sheet {
    /// The format, if nearly all of a column's numbers are plausible dates in it.
    pub(super) fn fitting_format(&self, column: usize, pattern: &str) -> Option<Format> {
        let format = Format::new(pattern).ok()?;
        // Epoch times of this century start as the years of the 18th would.
        let years = if pattern.contains("%H") {
            1900..2100
        } else {
            1700..2200
        };
        let sample = self.sample_keys(column, SAMPLED_DATES);
        let times = sample.iter().filter_map(|cell| format.parse(cell));
        (10 * times
            .filter(|time| years.contains(&time.local().year()))
            .count()
            >= 9 * sample.len())
        .then_some(format)
    }

    /// Unseparated dates, years, spreadsheet serial numbers, epoch times or step numbers.
    pub(super) fn numeric_times(&self, column: usize) -> Result<Reading> {
        let label = plain(&self.labels[column]);
        // In a table of forecasts, the dates and the origins must be read alike.
        let has_origins = self.find_any(&["origin", "cutoff"]).is_some();
        let formats = self.unseparated_formats(column, &label, has_origins);
        if !formats.is_empty() {
            return self.best_reading(column, &formats);
        }
        let values = self.lenient_numbers(&[column])?.remove(0).values;
        let typical = quantile(
            values
                .iter()
                .map(|value| value.abs())
                .filter(|value| value.is_finite())
                .collect(),
            0.5,
        );
        let reading = |format: &str, time: &dyn Fn(f64) -> Option<Time>| {
            Ok(Reading {
                times: values.iter().map(|&value| time(value)).collect(),
                format: format.to_owned(),
            })
        };
        if let Some(epoch) = EPOCHS.iter().find(|epoch| typical >= epoch.least) {
            self.ensure_one_unit(column, &values)?;
            return reading(epoch.name, &|value| at_ticks(value * epoch.ticks));
        }
        // These two may also count steps, which are whole.
        let may_count = ["ds", "time"].contains(&label.as_str())
            && values
                .iter()
                .all(|value| value.is_nan() || value.fract() == 0.0);
        let names_dates = date_rank(&label).is_some() && !may_count;
        if SERIALS.contains(&typical) && names_dates && !has_origins {
            let seconds = |serial: f64| (serial * (DAY / SECOND) as f64).round();
            return reading("spreadsheet serial numbers", &|serial| {
                at_ticks(seconds(serial) * SECOND as f64 + SERIAL_ZERO as f64)
            });
        }
        reading("step numbers", &|value| {
            (value.fract() == 0.0 && value.abs() < 1e15).then(|| Time::step(value as i64))
        })
    }

    fn unseparated_formats(&self, column: usize, label: &str, has_origins: bool) -> Vec<Format> {
        let fitting = |patterns: &[&str]| -> Vec<Format> {
            patterns
                .iter()
                .filter_map(|pattern| self.fitting_format(column, pattern))
                .collect()
        };
        let may_be_steps = names_steps(label) || label == "ds" || self.is_index(column);
        let looks_yearly = !may_be_steps && self.counts_years(column);
        let may_be_years =
            (YEAR_NAMES.contains(&label) || label == "date" || looks_yearly) && !has_origins;
        let names_quarters = QUARTER_NAMES.iter().any(|word| label.contains(word));
        // `201801` is a month, unless the name or a number past 12 says that it is a week.
        let choices: [&[&str]; 5] = [
            if names_quarters { &["%Y%q"] } else { &[] },
            if names_weeks(label) { &["%G%V"] } else { &[] },
            if names_steps(label) && label != "period" {
                &[]
            } else {
                &UNSEPARATED
            },
            if names_steps(label) { &[] } else { &["%G%V"] },
            if may_be_years { &["%Y"] } else { &[] },
        ];
        choices
            .into_iter()
            .map(fitting)
            .find(|formats| !formats.is_empty())
            .unwrap_or_default()
    }

    fn ensure_one_unit(&self, column: usize, values: &[f64]) -> Result<()> {
        let unit = |value: f64| EPOCHS.iter().position(|epoch| value >= epoch.least);
        let is_mixed = |pair: &[f64]| {
            unit(pair[0])
                .zip(unit(pair[1]))
                .is_some_and(|(first, second)| first != second)
        };
        if let Some(row) = values.windows(2).position(is_mixed) {
            bail!(
                "{}, line {}: column `{}` mixes epoch units\nhelp: use one unit throughout",
                self.name,
                self.line(row + 1),
                self.labels[column]
            );
        }
        Ok(())
    }
}

fn at_ticks(ticks: f64) -> Option<Time> {
    let utc =
        (ticks.abs() < 2e17).then(|| DateTime::from_timestamp_micros(ticks.round() as i64))??;
    Some(Time::clock(utc.naive_utc(), None))
}

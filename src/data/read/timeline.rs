//! Reads the times of a sheet's rows, in one format throughout.

use anyhow::{Context, Result, ensure};
use chrono_tz::Tz;
use rayon::prelude::*;

use super::cells::Typed;
use super::dates::{Format, is_clock, is_date, parse_clock};
use super::written_dates::{FORMAT_HELP, Reading};
use super::years::names_long_period;
use super::{Kind, ReadOptions, Sheet};
use crate::data::roles::names_weeks;
use crate::data::{DAY, HOUR, Time};
use crate::words::{excerpt, plain};

/// The times of a sheet's rows.
pub(crate) struct Timeline {
    pub times: Vec<Time>,
    /// The date column and any other parts of the time; none where rows are only counted.
    pub columns: Vec<usize>,
    pub format: String,
    pub undated: Undated,
}

/// The lines that had numbers but no date.
#[derive(Default)]
pub(crate) struct Undated {
    /// Above or below the table, such as totals.
    pub outside: Vec<usize>,
    /// Of years or quarters, among rows of shorter periods.
    pub summaries: Vec<usize>,
}

impl Timeline {
    /// Brings the times to the clock of `zone`, if one is named, and to their simplest form.
    pub(crate) fn set_clock(&mut self, zone: Option<Tz>) {
        let is_in_utc = self.format.starts_with("epoch") || self.format == "%s";
        // Dates that were saved as midnights are still dates.
        let are_dates = !is_in_utc
            && self
                .times
                .iter()
                .all(|time| time.is_step() || (!time.is_zoned() && time.ticks() % DAY == 0));
        if let Some(zone) = zone.filter(|_| !are_dates) {
            for time in &mut self.times {
                *time = match is_in_utc || time.is_zoned() {
                    true => time.seen_in(zone),
                    false => Time::clock(time.local(), Some(0)).placed_in(zone, false),
                };
            }
        }
        Time::simplify(&mut self.times);
    }
}

impl Sheet {
    /// Reads the rows' times, and drops the rows that have none: notes, totals, repeated headers.
    pub(crate) fn timeline(&mut self, options: &ReadOptions) -> Result<Timeline> {
        let named = options
            .date
            .as_deref()
            .map(|name| self.column(name))
            .transpose()?;
        let parts = (named.is_none() && options.date_format.is_none())
            .then(|| self.dates_in_parts())
            .flatten();
        let has = |name: &str| self.find(name).is_some();
        ensure!(
            parts.is_some()
                || named.is_some()
                || self.kinds.contains(&Kind::Date)
                || !(has("month") && has("day")),
            "{} has a month and a day, but no year\n\
             help: add a column `year`, or name the date column with --date",
            self.name
        );
        let (reading, mut columns) = match (parts, named.or_else(|| self.date_column())) {
            (Some(parts), _) => (
                Reading {
                    times: parts.times,
                    format: "a column a part".to_owned(),
                },
                parts.columns,
            ),
            (None, Some(column)) => (self.read_times(column, options)?, vec![column]),
            (None, None) => {
                let times = (1..=self.len() as i64).map(Time::step).collect();
                return Ok(Timeline {
                    times,
                    columns: Vec::new(),
                    format: "row numbers".into(),
                    undated: Undated::default(),
                });
            }
        };
        let Reading { mut times, format } = reading;
        let has_undated = times.contains(&None);
        let undated = match has_undated {
            true => self.check_undated_rows(&columns, &times, &format)?,
            false => Undated::default(),
        };
        let clock = self.clock_columns(&columns, &times);
        self.add_time_of_day(&clock, &mut times)?;
        // A row with no numbers may lack its time of day too.
        let may_lack_times = has_undated || !clock.is_empty();
        columns.extend(clock);
        if may_lack_times && times.contains(&None) {
            self.retain(&times.iter().map(Option::is_some).collect::<Vec<_>>());
        }
        // `filter_map` reuses the vector's memory, which `flatten` would not.
        #[allow(clippy::filter_map_identity)]
        let times = times.into_iter().filter_map(|time| time).collect();
        Ok(Timeline {
            times,
            columns,
            format,
            undated,
        })
    }

    /// A further column of times, which every row must have.
    pub(crate) fn times(&self, column: usize, options: &ReadOptions) -> Result<Vec<Time>> {
        let Reading { times, format } = self.read_times(column, options)?;
        let required = |(row, time): (usize, Option<Time>)| {
            time.with_context(|| self.bad_date(row, column, &format))
        };
        times.into_iter().enumerate().map(required).collect()
    }

    fn read_times(&self, column: usize, options: &ReadOptions) -> Result<Reading> {
        if let Some(Typed::Times(time)) = self.cells.typed(column) {
            return Ok(Reading {
                times: self.rows.par_iter().map(|&row| time(row)).collect(),
                format: "typed".to_owned(),
            });
        }
        match &options.date_format {
            Some(pattern) => Ok(self.parse_column(column, &Format::new(pattern)?)),
            None if let Some(reading) = self.labelled_years(column) => Ok(reading),
            None if self.kinds[column] == Kind::Number => self.numeric_times(column),
            None if let Some(format) = self.week_format(column) => {
                Ok(self.parse_column(column, &format))
            }
            None => self.best_reading(column, Format::known()),
        }
    }

    /// `2021-13` is a week in a column that says so.
    fn week_format(&self, column: usize) -> Option<Format> {
        let mut patterns = ["%G-%V", "%G/%V"]
            .into_iter()
            .filter(|_| names_weeks(&self.labels[column]));
        patterns.find_map(|pattern| self.fitting_format(column, pattern))
    }

    /// The column of times of day that belongs to plain dates, or those of the hour and the minute.
    fn clock_columns(&self, dates: &[usize], times: &[Option<Time>]) -> Vec<usize> {
        if times
            .iter()
            .flatten()
            .any(|time| time.is_step() || time.local_ticks() % DAY != 0)
        {
            return Vec::new();
        }
        let repeats = times
            .windows(2)
            .any(|pair| pair[0].is_some() && pair[0] == pair[1]);
        let is_clock_column =
            |&column: &usize| match (self.kinds[column], plain(&self.labels[column]).as_str()) {
                (Kind::Clock, name) => repeats || name == "time",
                (Kind::Number, name) => {
                    (name == "time" || names_hours(name)) && repeats && !dates.contains(&column)
                }
                _ => false,
            };
        let clock = (0..self.kinds.len()).find(is_clock_column);
        let has_hours = clock.is_some_and(|column| {
            self.kinds[column] == Kind::Number && names_hours(&plain(&self.labels[column]))
        });
        clock
            .into_iter()
            .chain(self.find_any(&["minute", "分"]).filter(|_| has_hours))
            .collect()
    }

    fn add_time_of_day(&self, columns: &[usize], times: &mut [Option<Time>]) -> Result<()> {
        let Some(&column) = columns.first() else {
            return Ok(());
        };
        let counts_hours = names_hours(&plain(&self.labels[column]));
        let has_seconds =
            (0..self.len()).any(|row| self.text(row, column).len() > 4 && self.has_number(row));
        let with_clock = |row: usize, day: Time| {
            let cell = self.text(row, column);
            let midnight = Time::clock(day.local(), None);
            let minutes = columns
                .get(1)
                .map_or(Some(0), |&minute| self.text(row, minute).parse::<u8>().ok())?;
            let padded = match cell.parse::<u8>() {
                Ok(hours) if counts_hours => {
                    return Some(
                        midnight.shifted(i64::from(hours) * HOUR + i64::from(minutes) * HOUR / 60),
                    );
                }
                _ if cell == "24:00" || cell == "24:00:00" => return Some(midnight.shifted(DAY)),
                _ if is_clock(&cell) || cell.is_empty() => cell.into_owned(),
                _ if has_seconds => format!("{cell:0>6}"),
                _ => format!("{cell:0>4}00"),
            };
            let clock = parse_clock(&padded)?;
            Some(Time::clock(
                day.local().date().and_time(clock.time),
                clock.offset,
            ))
        };
        let failed = times.par_iter_mut().enumerate().filter_map(|(row, time)| {
            *time = with_clock(row, (*time)?);
            (time.is_none() && self.has_number(row)).then_some(row)
        });
        match failed.min() {
            Some(row) => anyhow::bail!(self.bad_date(row, column, "a time of day such as 09:30")),
            None => Ok(()),
        }
    }

    /// A row with numbers but no date is an error, unless it is plainly not part of the table.
    fn check_undated_rows(
        &self,
        columns: &[usize],
        times: &[Option<Time>],
        format: &str,
    ) -> Result<Undated> {
        let first = times.iter().position(Option::is_some).unwrap_or(0);
        let last = times
            .iter()
            .rposition(Option::is_some)
            .unwrap_or(times.len());
        let rows = (0..self.len()).filter(|&row| times[row].is_none() && self.has_number(row));
        let is_summary = |&row: &usize| names_long_period(&self.text(row, columns[0]));
        // A lone one may be a date that was cut short.
        let has_summaries = rows.clone().filter(is_summary).nth(1).is_some();
        let mut undated = Undated::default();
        for row in rows {
            if has_summaries && is_summary(&row) {
                undated.summaries.push(self.line(row));
                continue;
            }
            let is_label = |&column: &usize| {
                let cell = self.text(row, column);
                is_clock(&cell) || !(cell.starts_with(char::is_numeric) || is_date(&cell))
            };
            // The last of a date's parts is its year, which is never a word.
            ensure!(
                columns.last().is_some_and(is_label) && !(first..=last).contains(&row),
                self.bad_date(row, columns[0], format)
            );
            undated.outside.push(self.line(row));
        }
        Ok(undated)
    }

    fn bad_date(&self, row: usize, column: usize, format: &str) -> String {
        format!(
            "{}, line {}: `{}` in column `{}` does not fit the dates' format \
             ({format})\n{FORMAT_HELP}",
            self.name,
            self.line(row),
            excerpt(&self.text(row, column)),
            self.labels[column]
        )
    }
}

fn names_hours(name: &str) -> bool {
    [
        "hour",
        "hr",
        "hh",
        "he",
        "hourending",
        "hourofday",
        "stunde",
        "heure",
        "hora",
        "時",
    ]
    .contains(&name)
}

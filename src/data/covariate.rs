//! Joins a column of another file to the target's rows, without look-ahead.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use chrono::{Datelike, Months};

use super::calendar::Calendar;
use super::known::{Schedule, times_until};
use super::roles::Role;
use super::{DAY, ReadOptions, Source, Spacing, Table, Time};

// The longest that a market closes, within the day's hours and over holidays.
const LONGEST_BREAK: i64 = 5 * DAY;
const LONGEST_HOLIDAY: i64 = 14 * DAY;

/// A value may be this many of its own periods old.
const OLDEST_PERIODS: i64 = 3;

#[derive(Clone, Debug)]
pub(crate) struct Covariate {
    pub name: String,
    pub path: PathBuf,
    pub column: Option<String>,
    pub read: ReadOptions,
    /// In ticks.
    pub delay: i64,
    pub max_age: Option<i64>,
    /// Whether `data.known` names it.
    pub is_known: bool,
}

/// The value that a series' last row got.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct End {
    pub dated: Time,
    /// Whether a newer one should have come.
    pub is_overdue: bool,
}

/// A covariate's file.
pub(super) struct CovariateFile<'a> {
    pub role: Role,
    /// A file without ids has one, under the empty name, which serves every series.
    by_series: HashMap<String, Observations<'a>>,
}

/// One series' values of a covariate, in order of time.
pub(super) struct Observations<'a> {
    spec: &'a Covariate,
    times: Vec<Time>,
    values: Vec<f64>,
    spacing: Spacing,
}

pub(super) struct Joined {
    /// NaN before the covariate's first.
    pub values: Vec<f64>,
    pub end: Option<End>,
}

impl Covariate {
    pub(super) fn read(
        &self,
        notes: &mut Vec<String>,
        warnings: &mut Vec<String>,
    ) -> Result<CovariateFile<'_>> {
        let column = self.column.as_ref().unwrap_or(&self.name);
        let options = ReadOptions {
            known: Vec::from_iter(self.is_known.then(|| column.clone())),
            ..self.read.clone()
        };
        let table = Table::read(
            &Source::File(self.path.clone()),
            &options,
            self.column.as_slice(),
            None,
        )?;
        notes.extend(table.notes.iter().cloned());
        let is_named = self.column.is_some() || (self.is_known && table.has(column));
        let numbers = table.target(is_named.then_some(column), notes)?;
        warnings.extend(
            table
                .warnings
                .iter()
                .cloned()
                .chain(table.warnings_on(numbers)),
        );
        let values = table.known_values(numbers);
        let mut by_series = HashMap::new();
        for stretch in &table.series {
            let Schedule { times, values } =
                Schedule::of(&table.times, &values, stretch.rows.clone());
            if !times.is_empty() {
                // A sparse column, such as a monthly figure in a daily file, has a spacing of its own.
                let spacing = Spacing::of([&times[..]]);
                by_series.insert(
                    stretch.name.clone(),
                    Observations {
                        spec: self,
                        spacing,
                        times,
                        values,
                    },
                );
            }
        }
        ensure!(
            !by_series.is_empty(),
            "{}: column `{}` has only zeros",
            table.name,
            numbers.column.label
        );
        let role = match numbers.column.role {
            Role::Category => Role::Category,
            _ if self.is_known => Role::Known,
            _ => Role::Other,
        };
        Ok(CovariateFile { role, by_series })
    }
}

impl CovariateFile<'_> {
    /// A series of several ids, such as `north/tea`, may be served by some of them.
    pub(super) fn of(&self, series: &str) -> Result<&Observations<'_>> {
        let starts = series.match_indices('/').map(|(end, _)| &series[..end]);
        let mut names = [series]
            .into_iter()
            .chain(starts.rev())
            .chain(series.split('/'))
            .chain([""]);
        let lone = self
            .by_series
            .values()
            .next()
            .filter(|_| series.is_empty() && self.by_series.len() == 1);
        names
            .find_map(|name| self.by_series.get(name))
            .or(lone)
            .with_context(|| match series {
                "" => "its file holds several series, but the target is one".to_owned(),
                _ => format!("its file has no series `{series}`"),
            })
    }
}

impl Observations<'_> {
    /// As [`Self::join`] and, for a known covariate, on into the future as far as it reaches.
    pub(super) fn laid_on(&self, times: &[Time], calendar: &Calendar) -> Result<Joined> {
        let (true, Some(&last), Some(&end)) = (self.spec.is_known, times.last(), self.times.last())
        else {
            return self.join(times, calendar.spacing);
        };
        // A file that only marks some days has nothing to say of the others.
        if self.values.iter().all(|&value| value == self.values[0]) {
            let marked: HashSet<i64> = self
                .times
                .iter()
                .map(|own| calendar.position(own.like(last)))
                .collect();
            let all = times
                .iter()
                .copied()
                .chain(times_until(last, calendar, |_| true));
            let values = all.map(|time| {
                if marked.contains(&calendar.position(time)) {
                    self.values[0]
                } else {
                    0.0
                }
            });
            return Ok(Joined {
                values: values.collect(),
                end: Some(End {
                    dated: end,
                    is_overdue: false,
                }),
            });
        }
        let is_coarser = self.spacing.ticks() > calendar.spacing.ticks();
        let reaches = |own: Time, time: Time| match is_coarser {
            true => time.ticks_beside(own) < self.period_end(own).ticks_beside(time),
            false => calendar.periods_between(time, own.like(time)) >= 0,
        };
        let starts_after = |own: Time, time: Time| match is_coarser {
            true => self.period_start(own).ticks_beside(time) > time.ticks_beside(own),
            false => calendar.periods_between(time, own.like(time)) > 0,
        };
        let mut joined = self.join(times, calendar.spacing)?;
        // A future period has a value of its own, or none.
        joined.values.extend(
            times_until(last, calendar, |time| reaches(end, time))
                .into_iter()
                .map(|time| {
                    let latest = self
                        .times
                        .partition_point(|&own| !starts_after(own, time))
                        .checked_sub(1);
                    latest
                        .filter(|&at| reaches(self.times[at], time))
                        .map_or(f64::NAN, |at| self.values[at])
                }),
        );
        Ok(joined)
    }

    /// A month that is dated by its last day starts on its first.
    fn period_start(&self, time: Time) -> Time {
        let first = time
            .local()
            .date()
            .with_day(1)
            .filter(|_| matches!(self.spacing, Spacing::Months(_)));
        first.map_or(time, Time::date)
    }

    /// For each of `times`, which are `spacing` apart, the latest value known then.
    fn join(&self, times: &[Time], spacing: Spacing) -> Result<Joined> {
        let first = self.first_date();
        let is_numbered = first.is_step();
        ensure!(
            times.iter().all(|time| time.is_step() == is_numbered),
            "it and the target must both have dates, or both step numbers"
        );
        ensure!(
            !is_numbered || self.spec.delay == 0,
            "`delay` needs dates, and these rows are only numbered"
        );
        let is_coarser = !is_numbered && self.spacing.ticks() > spacing.ticks();
        // One file may date a month by its first day, and the other by its last.
        let share_months = matches!(spacing, Spacing::Months(_)) && self.spacing == spacing;
        let known_at = |time: Time| {
            let time = match (is_coarser, self.spec.is_known) {
                (true, true) => self.period_start(time),
                (true, false) => self.period_end(time),
                (false, _) => time,
            };
            readings(time, times[0])
                .into_iter()
                .fold(i64::MIN, i64::max)
                .saturating_add(self.spec.delay)
        };
        let max_age = self.max_age();

        let mut values = Vec::with_capacity(times.len());
        let mut next = 0;
        let mut age = 0;
        for &time in times {
            let now = readings(time, first).into_iter().fold(i64::MAX, i64::min);
            let until = match time.is_date() {
                _ if share_months => now.max(self.period_end(time).ticks() - 1),
                true => now + DAY - 1,
                false => now,
            };
            next += self.times[next..]
                .iter()
                .take_while(|&&own| known_at(own) <= until)
                .count();
            let Some(&dated) = self.times[..next].last() else {
                values.push(f64::NAN);
                continue;
            };
            age = now - known_at(dated);
            ensure!(
                age <= max_age,
                "its latest value for the row of {time} is from {dated}, which is too old\n\
                 help: update {}, or raise `covariates.{}.max_age`",
                self.spec.path.display(),
                self.spec.name
            );
            values.push(self.values[next - 1]);
        }
        let is_overdue = next == self.times.len() && age >= self.spacing.ticks();
        Ok(Joined {
            values,
            end: self.times[..next]
                .last()
                .map(|&dated| End { dated, is_overdue }),
        })
    }

    fn max_age(&self) -> i64 {
        let closed = match self.spacing {
            Spacing::Steps(_) => 0,
            spacing if spacing.ticks() < DAY => LONGEST_BREAK,
            _ => LONGEST_HOLIDAY,
        };
        self.spec
            .max_age
            .unwrap_or(closed.max(OLDEST_PERIODS * self.spacing.ticks()))
    }

    fn first_date(&self) -> Time {
        self.times[0]
    }

    /// When the period that `time` stands for is over. A stamp may mark a period's start or its
    /// end; where that is unclear, the later end is the safe one.
    fn period_end(&self, time: Time) -> Time {
        let Spacing::Months(months) = self.spacing else {
            return time.shifted(self.spacing.ticks());
        };
        let date = time.local().date();
        let months = Months::new(if date.day() > 15 { 1 } else { months });
        date.with_day(1)
            .and_then(|start| start.checked_add_months(months))
            .map_or(time, Time::date)
    }
}

/// The ticks that `time` may have beside a time of another file. Where only it has an offset, the
/// other's clock may be its own or UTC, and each side must take the reading that sees less.
fn readings(time: Time, other: Time) -> [i64; 2] {
    let ticks = time.ticks_beside(other);
    let is_in_doubt = other.instant().is_none() && !time.is_date();
    [
        ticks,
        time.instant().filter(|_| is_in_doubt).unwrap_or(ticks),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(points: &[&str], rows: &[&str], delay: i64) -> Result<Vec<f64>> {
        let times = |texts: &[&str]| -> Vec<Time> {
            texts.iter().map(|text| text.parse().unwrap()).collect()
        };
        let spec = Covariate {
            name: "x".into(),
            path: "x.csv".into(),
            column: None,
            read: ReadOptions::default(),
            delay,
            max_age: None,
            is_known: false,
        };
        let own = times(points);
        let rows = times(rows);
        let observations = Observations {
            spec: &spec,
            values: (1..=own.len()).map(|number| number as f64).collect(),
            spacing: Spacing::of([&own[..]]),
            times: own,
        };
        Ok(observations.join(&rows, Spacing::of([&rows[..]]))?.values)
    }

    #[test]
    fn a_month_is_the_same_month_whichever_day_dates_it() {
        let ends = ["2024-01-31", "2024-02-29", "2024-03-31"];
        let starts = ["2024-01-01", "2024-02-01", "2024-03-01"];
        assert_eq!(joined(&ends, &starts, 0).unwrap(), [1.0, 2.0, 3.0]);
        assert_eq!(joined(&starts, &ends, 0).unwrap(), [1.0, 2.0, 3.0]);
    }

    const DAYS: [&str; 4] = ["2024-02-26", "2024-02-27", "2024-02-28", "2024-03-01"];

    #[test]
    fn a_row_gets_the_latest_value_on_or_before_it() {
        let rows = ["2024-02-28", "2024-02-29", "2024-03-01"];
        assert_eq!(joined(&DAYS, &rows, 0).unwrap(), [3.0, 3.0, 4.0]);
        assert_eq!(joined(&DAYS, &rows, 2 * DAY).unwrap(), [1.0, 2.0, 3.0]);
    }

    #[test]
    fn a_coarser_value_counts_once_its_period_has_ended() {
        let hours = [
            "2024-02-27T22:00:00",
            "2024-02-27T23:00:00",
            "2024-02-28T00:00:00",
        ];
        assert_eq!(joined(&DAYS, &hours, 0).unwrap(), [1.0, 1.0, 2.0]);
        let months = ["2024-01-01", "2024-02-01", "2024-03-01"];
        assert_eq!(
            joined(&months, &["2024-02-29", "2024-03-01", "2024-03-02"], 0).unwrap(),
            [1.0, 2.0, 2.0]
        );
    }

    #[test]
    fn a_clock_without_a_zone_is_never_read_so_that_it_sees_ahead() {
        let new_york = [
            "2024-02-27T04:00:00-05:00",
            "2024-02-27T05:00:00-05:00",
            "2024-02-27T06:00:00-05:00",
        ];
        assert_eq!(
            joined(
                &new_york,
                &["2024-02-27T09:00:00", "2024-02-27T10:00:00"],
                0
            )
            .unwrap(),
            [1.0, 2.0]
        );
        let tokyo = ["2024-02-28T08:00:00+09:00", "2024-02-28T09:00:00+09:00"];
        assert_eq!(joined(&DAYS, &tokyo, 0).unwrap(), [1.0, 2.0]);
    }

    #[test]
    fn a_stale_value_is_an_error_with_both_dates() {
        let error = joined(&DAYS, &["2024-04-01", "2024-04-02"], 0)
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("2024-04-01") && error.contains("2024-03-01"),
            "{error}"
        );
    }
}

//! Joins a column of another file to the target's rows, without look-ahead.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use chrono::{Datelike, Months};

use super::read::{ReadOptions, Source};
use super::time::{DAY, Time};
use super::{Spacing, Table, quality};

#[derive(Clone, Debug)]
pub(crate) struct Covariate {
    pub name: String,
    pub path: PathBuf,
    pub column: Option<String>,
    pub read: ReadOptions,
    /// In ticks.
    pub delay: i64,
    pub max_age: Option<i64>,
}

/// The value that a series' last row got.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct End {
    pub dated: Time,
    /// Whether a newer one should have come.
    pub is_overdue: bool,
}

/// A covariate's values in order of time.
pub(super) struct Observations<'a> {
    spec: &'a Covariate,
    points: Vec<(Time, f64)>,
    spacing: Spacing,
}

impl Covariate {
    pub(super) fn read(&self, warnings: &mut Vec<String>) -> Result<Observations<'_>> {
        let table = Table::read(&Source::File(self.path.clone()), &self.read, false)?;
        let numbers = table.target(self.column.as_deref())?;
        warnings.extend(
            table
                .warnings
                .iter()
                .cloned()
                .chain(quality::warnings(&table, numbers)),
        );
        let no_zeros = quality::zero_is_missing(&table, numbers);
        let points = table
            .times
            .iter()
            .copied()
            .zip(numbers.values.iter().copied());
        let points: Vec<_> = points
            .filter(|(_, value)| value.is_finite() && !(no_zeros && *value == 0.0))
            .collect();
        ensure!(
            !points.is_empty(),
            "{}: column `{}` has only zeros",
            table.name,
            numbers.column.label
        );
        // A sparse column, such as a monthly figure in a daily file, has a spacing of its own.
        let spacing = Spacing::of([&points.iter().map(|point| point.0).collect::<Vec<_>>()[..]]);
        Ok(Observations {
            spec: self,
            points,
            spacing,
        })
    }
}

impl Observations<'_> {
    /// For each of `times`, the latest value known then, or NaN before the first.
    pub(super) fn join(&self, times: &[Time], spacing: Spacing) -> Result<(Vec<f64>, Option<End>)> {
        let first = self.first_date();
        let numbered = first.is_step();
        ensure!(
            times.iter().all(|time| time.is_step() == numbered),
            "it and the target must both have dates, or both step numbers"
        );
        ensure!(
            !numbered || self.spec.delay == 0,
            "`delay` needs dates, and these rows are only numbered"
        );
        let coarser = !numbered && self.spacing.ticks() > spacing.ticks();
        // Where only one file names its zone, the other's clock may be that zone's or UTC. Each side
        // takes the reading under which a value arrives later.
        let zoned = first.is_zoned() && times.iter().all(|time| time.is_zoned());
        let ticks = |time: Time| {
            if zoned {
                time.ticks()
            } else {
                time.ticks().min(time.local_ticks())
            }
        };
        let known = |time: Time| {
            let time = if coarser { self.period_end(time) } else { time };
            if zoned {
                time.ticks()
            } else {
                time.ticks().max(time.local_ticks())
            }
            .saturating_add(self.spec.delay)
        };
        let usual = self.spacing.ticks();
        let longest_holiday = if numbered {
            0
        } else if usual < DAY {
            5 * DAY
        } else {
            14 * DAY
        };
        let max_age = self.spec.max_age.unwrap_or(longest_holiday.max(3 * usual));

        let mut values = Vec::with_capacity(times.len());
        let mut next = 0;
        let mut age = 0;
        for &time in times {
            let until = ticks(time) + if time.is_date() { DAY - 1 } else { 0 };
            while self
                .points
                .get(next)
                .is_some_and(|point| known(point.0) <= until)
            {
                next += 1;
            }
            let Some(&(dated, value)) = self.points[..next].last() else {
                values.push(f64::NAN);
                continue;
            };
            age = ticks(time) - known(dated);
            ensure!(
                age <= max_age,
                "its latest value for the row of {time} is from {dated}, which is too old\n\
                 help: update {}, or raise `covariates.{}.max_age`",
                self.spec.path.display(),
                self.spec.name
            );
            values.push(value);
        }
        let ends_early = next == self.points.len() && age >= usual;
        Ok((
            values,
            self.points[..next].last().map(|latest| End {
                dated: latest.0,
                is_overdue: ends_early,
            }),
        ))
    }

    pub(super) fn first_date(&self) -> Time {
        self.points[0].0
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
        };
        let own = times(points);
        let rows = times(rows);
        let points = own.iter().copied().zip((1..).map(f64::from)).collect();
        let observations = Observations {
            spec: &spec,
            points,
            spacing: Spacing::of([&own[..]]),
        };
        Ok(observations.join(&rows, Spacing::of([&rows[..]]))?.0)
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

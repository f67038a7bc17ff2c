//! How far apart the rows usually are, and which times come after the last.

use std::collections::HashSet;
use std::fmt;

use chrono::{Datelike, Days, Months};
use serde::Serialize;

use super::time::{DAY, HOUR, SECOND, Time};
use crate::statistics::quantile;
use crate::words::count;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Spacing {
    Steps(i64),
    Microseconds(i64),
    Months(u32),
}

impl Spacing {
    /// The median gap within the series, sampled if they are long. A single row counts as daily.
    pub(crate) fn of<'a>(series: impl IntoIterator<Item = &'a [Time]>) -> Self {
        let mut gaps = Vec::new();
        let mut numbered = false;
        for times in series {
            numbered |= times.first().is_some_and(|time| time.is_step());
            gaps.extend(
                times
                    .windows(2)
                    .step_by((times.len() / 50_000) | 1)
                    .map(|pair| pair[1].ticks() as f64 - pair[0].ticks() as f64),
            );
        }
        // Just under the middle, so that a weekend among a few daily rows does not count.
        let gap = quantile(gaps, 0.45);
        let days = gap / DAY as f64;
        match days {
            _ if numbered => Self::Steps((gap as i64).max(1)),
            27.0.. => Self::Months((days / 30.44).round() as u32),
            0.9.. => Self::Microseconds(days.round() as i64 * DAY),
            0.0.. => Self::Microseconds((gap as i64).max(1)),
            _ => Self::Microseconds(DAY),
        }
    }

    /// The usual gap in ticks; a month counts as 31 days.
    pub(crate) fn ticks(self) -> i64 {
        match self {
            Self::Steps(ticks) | Self::Microseconds(ticks) => ticks,
            Self::Months(months) => i64::from(months) * 31 * DAY,
        }
    }

    /// Where in a cycle of `season` rows a time falls, counted from a fixed start.
    pub(crate) fn phase(self, time: Time, season: usize) -> usize {
        let position = match self {
            Self::Months(months) => {
                (12 * i64::from(time.local().year()) + i64::from(time.local().month0()))
                    / i64::from(months)
            }
            Self::Microseconds(DAY) if season < 7 => weekday(time) as i64,
            Self::Steps(gap) | Self::Microseconds(gap) => time.local_ticks().div_euclid(gap),
        };
        position.rem_euclid(season as i64) as usize
    }

    /// Whether `rows` rows that look `other` apart may still be this far apart: a few daily rows
    /// around a holiday can look two or three days apart.
    pub(crate) fn may_describe(self, other: Self, rows: usize) -> bool {
        let is_holiday =
            rows <= 10 && self.ticks() == DAY && (DAY..7 * DAY).contains(&other.ticks());
        self == other || rows < 2 || is_holiday
    }

    /// The lengths in rows of the calendar's cycles at this spacing, likeliest first.
    pub(super) fn cycles(self) -> Vec<usize> {
        let lengths = match self {
            Self::Months(months) if 12 % months == 0 => vec![12 / i64::from(months)],
            Self::Microseconds(DAY) => vec![7, 5],
            Self::Microseconds(gap) if gap == 7 * DAY => vec![52],
            Self::Microseconds(gap) if DAY % gap == 0 => vec![DAY / gap],
            _ => Vec::new(),
        };
        lengths
            .into_iter()
            .filter(|&rows| rows > 1)
            .map(|rows| rows as usize)
            .collect()
    }

    /// Estimates of the next times, on the weekdays and at the hours that recent rows use.
    pub(crate) fn future(self, past: &[Time], steps: usize) -> Vec<Time> {
        let Some(&last) = past.last() else {
            return Vec::new();
        };
        match self {
            Self::Months(months) => {
                let month_ends = past
                    .iter()
                    .rev()
                    .take(3)
                    .all(|time| time.local().day() >= 26);
                let date = last.local().date();
                let later = |step: u32| match month_ends {
                    true => date
                        .with_day(1)?
                        .checked_add_months(Months::new(months * step + 1))?
                        .checked_sub_days(Days::new(1)),
                    false => date.checked_add_months(Months::new(months * step)),
                };
                (1..=steps as u32)
                    .map(|step| last.on(later(step).unwrap_or(date)))
                    .collect()
            }
            Self::Microseconds(gap) if gap <= DAY => {
                let open = OpeningTimes::of(past, gap);
                let next = |time: &Time| {
                    let candidates = (1..=7 * DAY / gap)
                        .take(1_000_000)
                        .map(|n| time.shifted(n * gap));
                    candidates
                        .into_iter()
                        .find(|&time| open.includes(time))
                        .or(Some(time.shifted(gap)))
                };
                std::iter::successors(next(&last), next)
                    .take(steps)
                    .collect()
            }
            Self::Steps(gap) | Self::Microseconds(gap) => (1..=steps as i64)
                .map(|step| last.shifted(gap.saturating_mul(step)))
                .collect(),
        }
    }
}

/// The weekdays and times of day on which rows usually fall.
struct OpeningTimes {
    weekdays: [bool; 7],
    /// `None` for any.
    slots: Option<HashSet<i64>>,
    gap: i64,
}

impl OpeningTimes {
    fn of(past: &[Time], gap: i64) -> Self {
        let end = past[past.len() - 1].ticks();
        let since =
            |days: i64| &past[past.partition_point(|time| time.ticks() < end - days * DAY)..];
        let mut counts = [0; 7];
        since(182)
            .iter()
            .for_each(|&time| counts[weekday(time)] += 1);
        let busiest = counts.into_iter().max().unwrap_or(0);
        let mut weekdays = counts.map(|rows| 5 * rows > busiest);
        let days = (end - past[0].ticks()) / DAY;
        if days < 21 {
            // Too few rows to tell a holiday from a closed weekday.
            let unbroken = past
                .windows(2)
                .all(|pair| pair[1].ticks() - pair[0].ticks() <= gap);
            let weekends = counts[5] + counts[6] > 0 || (gap < DAY && unbroken);
            weekdays = [true, true, true, true, true, weekends, weekends];
        }
        let slots = (gap < DAY && days >= 1)
            .then(|| since(14).iter().map(|&time| slot(time, gap)).collect());
        Self {
            weekdays,
            slots,
            gap,
        }
    }

    fn includes(&self, time: Time) -> bool {
        self.weekdays[weekday(time)]
            && self
                .slots
                .as_ref()
                .is_none_or(|slots| slots.contains(&slot(time, self.gap)))
    }
}

fn weekday(time: Time) -> usize {
    time.local().weekday().num_days_from_monday() as usize
}

fn slot(time: Time, gap: i64) -> i64 {
    time.local_ticks().rem_euclid(DAY) / gap
}

impl fmt::Display for Spacing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [
            (7 * DAY, "week"),
            (DAY, "day"),
            (HOUR, "hour"),
            (60 * SECOND, "minute"),
            (SECOND, "second"),
        ];
        let (number, unit) = match *self {
            Self::Steps(steps) => (steps, "step"),
            Self::Months(months) => (i64::from(months), "month"),
            Self::Microseconds(gap) => units
                .into_iter()
                .find(|(length, _)| gap % length == 0)
                .map_or((gap, "microsecond"), |(length, unit)| (gap / length, unit)),
        };
        f.write_str(&count(number as usize, unit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(past: &[&str], steps: usize) -> Vec<String> {
        let past: Vec<Time> = past.iter().map(|text| text.parse().unwrap()).collect();
        Spacing::of([&past[..]])
            .future(&past, steps)
            .into_iter()
            .map(String::from)
            .collect()
    }

    #[test]
    fn future_times_follow_the_rows_own_calendar() {
        assert_eq!(
            next(&["2025-06-17", "2025-06-18", "2025-06-19"], 2),
            ["2025-06-20", "2025-06-23"]
        );
        assert_eq!(
            next(&["2025-06-15", "2025-06-16", "2025-06-17"], 4)[3],
            "2025-06-21"
        );
        assert_eq!(
            next(&["2024-11-30", "2024-12-31"], 3),
            ["2025-01-31", "2025-02-28", "2025-03-31"]
        );
        assert_eq!(next(&["2024-07-01", "2024-10-01"], 1), ["2025-01-01"]);
        assert_eq!(next(&["10", "20"], 2), ["30", "40"]);
        let session = [
            "2025-06-19T09:00:00",
            "2025-06-19T10:00:00",
            "2025-06-20T09:00:00",
            "2025-06-20T10:00:00",
        ];
        assert_eq!(next(&session, 1), ["2025-06-23T09:00:00"]);
    }
}

//! A row's place in time: a step number, a date, or a date with a time of day.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use chrono::{
    DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Offset as _, TimeDelta,
    TimeZone,
};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

// Ticks are microseconds.
pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const HOUR: i64 = 3_600 * SECOND;
pub(crate) const DAY: i64 = 24 * HOUR;

pub(crate) const DAYS_A_YEAR: f64 = 365.2425;

/// 1 January 1970 was a Thursday, and weeks start on Monday.
pub(super) const FIRST_MONDAY: i64 = 4 * DAY;

/// Times compare by their ticks, whatever their form.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Time {
    ticks: i64,
    form: Form,
    /// From UTC, in seconds. A date or a daily clock time keeps it beside its local ticks.
    offset: Offset,
}

/// An `Option<i32>` in half the room, since a time is kept for every row.
#[derive(Clone, Copy, Debug)]
struct Offset(i32);

impl Offset {
    const NONE: i32 = i32::MIN;

    fn new(seconds: Option<i32>) -> Self {
        Self(seconds.unwrap_or(Self::NONE))
    }

    fn get(self) -> Option<i32> {
        Some(self.0).filter(|&seconds| seconds != Self::NONE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Step,
    Date,
    Clock,
    /// The ticks are in UTC.
    Zoned,
}

impl Time {
    pub(crate) fn step(number: i64) -> Self {
        Self {
            ticks: number,
            form: Form::Step,
            offset: Offset::new(None),
        }
    }

    pub(crate) fn date(date: NaiveDate) -> Self {
        Self {
            form: Form::Date,
            ..Self::clock(date.and_time(NaiveTime::MIN), None)
        }
    }

    pub(crate) fn clock(local: NaiveDateTime, offset: Option<i32>) -> Self {
        let ticks = local.and_utc().timestamp_micros() - i64::from(offset.unwrap_or(0)) * SECOND;
        Self {
            ticks,
            form: if offset.is_some() {
                Form::Zoned
            } else {
                Form::Clock
            },
            offset: Offset::new(offset),
        }
    }

    /// A time on no particular clock, unless it is beyond any calendar.
    pub(crate) fn of_micros(ticks: i64) -> Option<Self> {
        const FURTHEST: i64 = 200_000 * 365 * DAY;
        (-FURTHEST..FURTHEST).contains(&ticks).then_some(Self {
            ticks,
            form: Form::Clock,
            offset: Offset::new(None),
        })
    }

    /// Microseconds since 1970 in UTC, or the step number.
    pub(crate) fn ticks(self) -> i64 {
        self.ticks
    }

    /// For a message. A lone series has no name.
    pub(super) fn in_series(self, name: &str) -> String {
        if name.is_empty() {
            self.to_string()
        } else {
            format!("{self} in {name}")
        }
    }

    pub(crate) fn is_step(self) -> bool {
        self.form == Form::Step
    }

    pub(crate) fn is_date(self) -> bool {
        self.form == Form::Date
    }

    pub(crate) fn is_zoned(self) -> bool {
        self.form == Form::Zoned
    }

    /// Ticks on the local wall clock.
    pub(crate) fn local_ticks(self) -> i64 {
        if self.is_zoned() {
            self.ticks + self.offset_ticks()
        } else {
            self.ticks
        }
    }

    /// Ticks in UTC, if the offset is known.
    pub(crate) fn instant(self) -> Option<i64> {
        self.offset
            .get()
            .map(|_| self.local_ticks() - self.offset_ticks())
    }

    fn offset_ticks(self) -> i64 {
        i64::from(self.offset.get().unwrap_or(0)) * SECOND
    }

    /// The ticks by which times of two files compare: in UTC if both have a time of day and an
    /// offset, and otherwise on their own clocks.
    pub(crate) fn ticks_beside(self, other: Self) -> i64 {
        let are_instants = other.offset.get().is_some() && !(self.is_date() && other.is_date());
        self.instant()
            .filter(|_| are_instants)
            .unwrap_or(self.local_ticks())
    }

    /// The same time in the form of `other`, so that the two compare.
    pub(crate) fn like(self, other: Self) -> Self {
        let offset = self.offset.get().or(other.offset.get());
        let mut time = Self {
            ticks: self.local_ticks(),
            form: other.form,
            offset: Offset::new(offset),
        };
        if other.is_zoned() {
            time.ticks -= time.offset_ticks();
        }
        time
    }

    /// The same instant on the clock of `zone`. Without an offset it is taken to be in UTC.
    pub(crate) fn seen_in(self, zone: Tz) -> Self {
        let utc = DateTime::from_timestamp_micros(self.instant().unwrap_or(self.ticks))
            .unwrap_or_default();
        let local = utc.with_timezone(&zone);
        Self::clock(
            local.naive_local(),
            Some(local.offset().fix().local_minus_utc()),
        )
    }

    /// The same local time, with the offset that `zone` has then. An hour that comes twice is the
    /// first unless `is_second`, and one that the clocks skip keeps the earlier offset.
    pub(crate) fn placed_in(self, zone: Tz, is_second: bool) -> Self {
        let local = self.local();
        let offsets = zone.offset_from_local_datetime(&local);
        let offset = if is_second {
            offsets.latest()
        } else {
            offsets.earliest()
        };
        let offset =
            offset.unwrap_or_else(|| zone.offset_from_utc_datetime(&(local - TimeDelta::days(1))));
        Self::clock(local, Some(offset.fix().local_minus_utc())).like(self)
    }

    pub(crate) fn local(self) -> NaiveDateTime {
        DateTime::from_timestamp_micros(self.local_ticks())
            .unwrap_or_default()
            .naive_utc()
    }

    /// Its local month, counted from January of year 0.
    pub(super) fn month_number(self) -> i64 {
        12 * i64::from(self.local().year()) + i64::from(self.local().month0())
    }

    pub(crate) fn shifted(self, ticks: i64) -> Self {
        Self {
            ticks: self.ticks.saturating_add(ticks),
            ..self
        }
    }

    /// The same time of day on another local date.
    pub(crate) fn on(self, date: NaiveDate) -> Self {
        self.shifted((date - self.local().date()).num_days() * DAY)
    }

    /// Every time that some series has, in order.
    pub(crate) fn union<'a>(series: impl IntoIterator<Item = &'a [Self]>) -> Vec<Self> {
        let mut all = Vec::new();
        let mut distinct = 0;
        let tidy = |all: &mut Vec<Self>| {
            all.sort();
            all.dedup();
            all.len()
        };
        for times in series {
            all.extend_from_slice(times);
            // Series share most of their times, so repeats go before they pile up.
            if all.len() > 2 * distinct {
                distinct = tidy(&mut all);
            }
        }
        tidy(&mut all);
        all
    }

    /// Gives a column's times their simplest common form. Rows a day or more apart go by their
    /// local time, so a change of UTC offset cannot move them to another date.
    pub(crate) fn simplify(times: &mut [Self]) {
        // A day is 23 hours when the clocks go forward, and a close may come early.
        let are_apart =
            |pair: &[Self]| !(1..20 * HOUR).contains(&(pair[1].ticks - pair[0].ticks).abs());
        if times.first().is_some_and(|time| time.is_step()) {
            return;
        }
        let are_dates = times.iter().all(|time| time.local_ticks() % DAY == 0);
        let is_daily = are_dates || times.windows(2).all(are_apart);
        let form = if are_dates { Form::Date } else { Form::Clock };
        for time in times.iter_mut().filter(|time| is_daily || time.is_date()) {
            *time = Self {
                ticks: time.local_ticks(),
                form,
                ..*time
            };
        }
    }
}

impl PartialEq for Time {
    fn eq(&self, other: &Self) -> bool {
        self.ticks == other.ticks
    }
}

impl Eq for Time {}

impl PartialOrd for Time {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Time {
    fn cmp(&self, other: &Self) -> Ordering {
        self.ticks.cmp(&other.ticks)
    }
}

/// ISO 8601.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form {
            Form::Step => write!(f, "{}", self.ticks),
            Form::Date => write!(f, "{:?}", self.local().date()),
            Form::Clock => write!(f, "{:?}", self.local()),
            Form::Zoned => {
                let offset = self
                    .offset
                    .get()
                    .and_then(FixedOffset::east_opt)
                    .ok_or(fmt::Error)?;
                write!(f, "{:?}{offset}", self.local())
            }
        }
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let iso = text.trim().replacen(' ', "T", 1);
        let zoned = |time: DateTime<FixedOffset>| {
            Self::clock(time.naive_local(), Some(time.offset().local_minus_utc()))
        };
        iso.parse()
            .map(Self::step)
            .or_else(|_| iso.parse().map(Self::date))
            .or_else(|_| iso.parse().map(|local| Self::clock(local, None)))
            .or_else(|_| iso.parse().map(zoned))
            .map_err(|_| format!("`{text}` is not a date like 2025-01-23 or 2025-01-23T09:00:00"))
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        time.to_string()
    }
}

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

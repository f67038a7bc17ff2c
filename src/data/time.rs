//! A row's place in time: a step number, a date, or a date with a time of day.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use serde::{Deserialize, Serialize};

// Ticks are microseconds.
pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const HOUR: i64 = 3_600 * SECOND;
pub(crate) const DAY: i64 = 24 * HOUR;

/// Times compare as instants, whatever their form.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Time {
    ticks: i64,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Step,
    Date,
    Clock,
    /// With an offset from UTC, in seconds.
    Zoned(i32),
}

impl Time {
    pub(crate) fn step(number: i64) -> Self {
        Self {
            ticks: number,
            form: Form::Step,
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
            form: offset.map_or(Form::Clock, Form::Zoned),
        }
    }

    /// Microseconds since 1970 in UTC, or the step number.
    pub(crate) fn ticks(self) -> i64 {
        self.ticks
    }

    pub(crate) fn is_step(self) -> bool {
        self.form == Form::Step
    }

    pub(crate) fn is_date(self) -> bool {
        self.form == Form::Date
    }

    pub(crate) fn is_zoned(self) -> bool {
        matches!(self.form, Form::Zoned(_))
    }

    /// Ticks on the local wall clock.
    pub(crate) fn local_ticks(self) -> i64 {
        match self.form {
            Form::Zoned(offset) => self.ticks + i64::from(offset) * SECOND,
            _ => self.ticks,
        }
    }

    pub(crate) fn local(self) -> NaiveDateTime {
        DateTime::from_timestamp_micros(self.local_ticks())
            .unwrap_or_default()
            .naive_utc()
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

    /// Gives a column's times their simplest common form. Rows a day or more apart keep their
    /// local time, so a change of UTC offset cannot move them to another date.
    pub(super) fn simplify(times: &mut [Self]) {
        let apart = |pair: &[Self]| {
            let gap = (pair[1].ticks - pair[0].ticks).abs();
            gap == 0 || gap >= 20 * HOUR
        };
        if times.iter().any(|time| time.is_step()) {
            return;
        }
        let daily = times.windows(2).all(apart);
        let dates = daily && times.iter().all(|time| time.local_ticks() % DAY == 0);
        for time in times {
            if daily || time.is_date() {
                *time = Self {
                    ticks: time.local_ticks(),
                    form: if dates { Form::Date } else { Form::Clock },
                };
            }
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
            Form::Zoned(offset) => write!(
                f,
                "{:?}{}",
                self.local(),
                FixedOffset::east_opt(offset).ok_or(fmt::Error)?
            ),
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

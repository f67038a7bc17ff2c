//! A calendar: where a time falls on it, which times come next, and which cycles it has.

use std::ops::Range;

use chrono::{Datelike, Days, NaiveDate, Weekday};
use chrono_tz::Tz;

use super::Spacing;
use super::opening::Opening;
use crate::data::holidays::Holidays;
use crate::data::time::DAYS_A_YEAR;
use crate::data::{DAY, Time};

#[derive(Clone, Debug)]
pub(crate) struct Calendar {
    pub spacing: Spacing,
    pub(super) pattern: Pattern,
    /// Whether its rows were too few to show it.
    pub is_guess: bool,
    /// Gives later times their offset.
    pub(super) zone: Option<Tz>,
    pub holidays: Option<Holidays>,
    /// Whether a holiday is no period, as on a market.
    pub(in crate::data) skips_holidays: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Pattern {
    /// Every `gap` ticks, with one period centred on `centre`.
    Even {
        gap: i64,
        centre: i64,
    },
    /// Only on some days, or at some hours.
    Open(Opening),
    Months {
        every: u32,
        day: MonthDay,
    },
    /// On two days of each month. The second period starts on `second_from`.
    HalfMonths {
        days: [MonthDay; 2],
        second_from: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::data) enum MonthDay {
    /// Or the last, in a shorter month.
    Number(u32),
    FirstWeekday,
    LastWeekday,
}

/// One turn of the day, the week or the year.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cycle {
    /// A year is not a whole number of days or weeks.
    pub rows: f64,
    pub is_year: bool,
}

impl MonthDay {
    /// `month` counts from January of year 0.
    pub(in crate::data) fn date(self, month: i64) -> Option<NaiveDate> {
        let first = NaiveDate::from_ymd_opt(
            month.div_euclid(12).try_into().ok()?,
            month.rem_euclid(12) as u32 + 1,
            1,
        )?;
        let last = first.with_day(first.num_days_in_month().into())?;
        let is_weekday = |date: &NaiveDate| date.weekday().number_from_monday() <= 5;
        match self {
            Self::Number(day) => first.with_day(day.min(last.day())),
            Self::FirstWeekday => first.iter_days().find(is_weekday),
            Self::LastWeekday => last.iter_days().rev().find(is_weekday),
        }
    }
}

impl Calendar {
    pub(in crate::data) fn with_holidays(&self, holidays: Holidays) -> Self {
        Self {
            holidays: Some(holidays),
            ..self.clone()
        }
    }

    /// Whether its rows have numbers, and no dates.
    pub(crate) fn is_numbered(&self) -> bool {
        matches!(self.spacing, Spacing::Steps(_))
    }

    /// Whether its periods are days, or parts of days.
    pub(crate) fn has_days(&self) -> bool {
        !self.cycles().is_empty() && self.spacing.ticks() <= DAY
    }

    /// Whether the clocks jump over this time. It is a step all the same, to keep the day in phase.
    pub(crate) fn skips(&self, time: Time) -> bool {
        self.on_the_clock(time).local() != time.local()
    }

    /// The same instant as its zone's clocks show it.
    pub(crate) fn on_the_clock(&self, time: Time) -> Time {
        let zone = self.zone.filter(|_| time.is_zoned());
        zone.map_or(time, |zone| time.seen_in(zone))
    }

    /// Whether it has closed days or hours.
    pub(crate) fn closes(&self) -> bool {
        self.closed_periods() > 0
    }

    /// The periods of each week that have no rows.
    pub(crate) fn closed_periods(&self) -> usize {
        match &self.pattern {
            Pattern::Open(opening) => opening.closed_slots(),
            _ => 0,
        }
    }

    /// Whether a row at this time would be one of its periods.
    pub(crate) fn includes(&self, time: Time) -> bool {
        !matches!(&self.pattern, Pattern::Open(opening) if opening.position(time).is_err())
    }

    /// The number of a time's period, counted from a fixed start.
    pub(crate) fn position(&self, time: Time) -> i64 {
        match &self.pattern {
            Pattern::Even { gap, centre } => {
                (time.local_ticks() - centre + gap / 2).div_euclid(*gap)
            }
            Pattern::Open(opening) => opening.position(time).unwrap_or_else(|before| before),
            Pattern::Months { every, .. } => time.month_number().div_euclid((*every).into()),
            Pattern::HalfMonths { second_from, .. } => {
                2 * time.month_number() + i64::from(time.local().day() >= *second_from)
            }
        }
    }

    /// The periods from one row of a series to a later one.
    pub(crate) fn periods_between(&self, earlier: Time, later: Time) -> i64 {
        match self.pattern {
            // The series of a panel need not share their weekday, or their minute of the hour.
            Pattern::Even { gap, .. } if gap != DAY => {
                (later.local_ticks() - earlier.local_ticks() + gap / 2).div_euclid(gap)
            }
            _ => self.position(later) - self.position(earlier),
        }
    }

    /// Where in a cycle of `season` rows a time falls.
    pub(crate) fn phase(&self, time: Time, season: usize) -> usize {
        self.position(time).rem_euclid(season as i64) as usize
    }

    /// The times that follow `time`, on the days that there will be rows.
    pub(crate) fn following(&self, time: Time) -> impl Iterator<Item = Time> {
        let closed = self.holidays.as_ref().filter(|_| self.skips_holidays);
        let is_open =
            move |time: &Time| closed.is_none_or(|closed| !closed.contains(time.local().date()));
        (1..)
            .map(move |periods| self.after(time, periods))
            .filter(is_open)
    }

    /// The days that a row's period spans. A week starts on its date, unless that is a Friday or
    /// a Saturday, on which weeks end.
    pub(crate) fn days_of(&self, time: Time) -> Range<NaiveDate> {
        let date = time.local().date();
        let first_of = |month: i64| MonthDay::Number(1).date(month).unwrap_or(date);
        match self.pattern {
            Pattern::Months { every, .. } => {
                let first = self.position(time) * i64::from(every);
                first_of(first)..first_of(first + i64::from(every))
            }
            _ if self.spacing.ticks() == 7 * DAY
                && matches!(date.weekday(), Weekday::Fri | Weekday::Sat) =>
            {
                date.checked_sub_days(Days::new(6)).unwrap_or(date)..date.succ_opt().unwrap_or(date)
            }
            _ => {
                let days = Days::new((self.spacing.ticks() / DAY).max(1) as u64);
                date..date.checked_add_days(days).unwrap_or(date)
            }
        }
    }

    /// The time `periods` after `time`, in the same form.
    pub(crate) fn after(&self, time: Time, periods: i64) -> Time {
        let on = |date: Option<NaiveDate>| date.map_or(time, |date| time.on(date));
        let later = match &self.pattern {
            Pattern::Even { gap, .. } => time.shifted(gap.saturating_mul(periods)),
            Pattern::Open(opening) => opening.time_at(self.position(time) + periods, time),
            Pattern::Months { every, day } => {
                on(day.date(time.month_number() + periods * i64::from(*every)))
            }
            Pattern::HalfMonths { days, .. } => {
                let position = self.position(time) + periods;
                on(days[position.rem_euclid(2) as usize].date(position.div_euclid(2)))
            }
        };
        self.zone
            .filter(|_| later.is_zoned())
            .map_or(later, |zone| later.placed_in(zone, false))
    }

    /// Shortest first.
    pub(crate) fn cycles(&self) -> Vec<Cycle> {
        let whole = |length: i64, gap: i64| (length % gap == 0).then_some((length / gap) as f64);
        let [day, week, year] = match (&self.pattern, self.spacing) {
            (_, Spacing::Steps(_)) => [None; 3],
            (Pattern::Even { gap, .. }, _) => [
                whole(DAY, *gap),
                whole(7 * DAY, *gap),
                Some(DAYS_A_YEAR * DAY as f64 / *gap as f64),
            ],
            (Pattern::Open(opening), _) => {
                let week = opening.rows_a_week() as f64;
                [
                    opening.rows_a_day().map(|rows| rows as f64),
                    Some(week),
                    Some(week * DAYS_A_YEAR / 7.0),
                ]
            }
            (Pattern::Months { every, .. }, _) => [None, None, whole(12, (*every).into())],
            (Pattern::HalfMonths { .. }, _) => [None, None, Some(24.0)],
        };
        let cycle = |rows: Option<f64>, is_year| {
            rows.filter(|&rows| rows >= 2.0)
                .map(|rows| Cycle { rows, is_year })
        };
        let mut cycles = Vec::from_iter(
            [cycle(day, false), cycle(week, false), cycle(year, true)]
                .into_iter()
                .flatten(),
        );
        cycles.dedup();
        cycles
    }

    pub(crate) fn describe(&self) -> String {
        let every = format!("every {}", self.spacing).replace("every 1 ", "every ");
        match &self.pattern {
            Pattern::Even { .. } => every,
            Pattern::Open(opening) if self.spacing.ticks() == DAY => {
                format!("daily, {}", opening.describe())
            }
            Pattern::Open(opening) => format!("{every}, {}", opening.describe()),
            Pattern::Months { every: 12, .. } => "every year".to_owned(),
            Pattern::Months { every, .. } if every % 12 == 0 => {
                format!("every {} years", every / 12)
            }
            Pattern::Months { every: 3, .. } => "every quarter".to_owned(),
            Pattern::Months { day, .. } => format!("{every}, on {day}"),
            Pattern::HalfMonths {
                days: [first, second],
                ..
            } => format!("twice a month, on {first} and {second}"),
        }
    }
}

impl std::fmt::Display for MonthDay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(31) => f.write_str("the last day"),
            Self::Number(day) => write!(f, "day {day}"),
            Self::FirstWeekday => f.write_str("the first business day"),
            Self::LastWeekday => f.write_str("the last business day"),
        }
    }
}

//! Numbered weeks. Calendars differ in the day that a week starts on, and so in which years have 53.

use chrono::{Datelike, Days, NaiveDate, TimeDelta, Weekday};

use crate::data::Time;
use crate::sorting;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Week {
    pub year: i32,
    pub number: u32,
}

/// A way to number weeks: week 1 starts on `first_day`, and holds this day of January.
#[derive(Clone, Copy)]
struct Numbering {
    first_day: Weekday,
    january_day: u32,
}

/// ISO's; the epidemiological weeks of the US; those of `%W` and `%U`, which may start at 0.
const NUMBERINGS: [Numbering; 4] = [
    Numbering {
        first_day: Weekday::Mon,
        january_day: 4,
    },
    Numbering {
        first_day: Weekday::Sun,
        january_day: 4,
    },
    Numbering {
        first_day: Weekday::Mon,
        january_day: 7,
    },
    Numbering {
        first_day: Weekday::Sun,
        january_day: 7,
    },
];

impl Numbering {
    fn first_week(self, year: i32) -> Option<NaiveDate> {
        let held = NaiveDate::from_ymd_opt(year, 1, self.january_day)?;
        held.checked_sub_days(Days::new(held.weekday().days_since(self.first_day).into()))
    }

    fn start(self, week: Week) -> Option<NaiveDate> {
        let start = self
            .first_week(week.year)?
            .checked_add_signed(TimeDelta::weeks(i64::from(week.number) - 1))?;
        let has_week_zero = self.january_day == 7;
        ((week.number > 0 || has_week_zero)
            && start < self.first_week(week.year.checked_add(1)?)?)
        .then_some(start)
    }
}

impl Week {
    /// Under the first numbering that has such a week.
    pub(super) fn start(self) -> Option<NaiveDate> {
        NUMBERINGS
            .iter()
            .find_map(|numbering| numbering.start(self))
    }
}

/// Each week's first day, under the numbering that has the most of them and leaves the fewest out.
pub(super) fn starts(weeks: &[Option<Week>]) -> Vec<Option<Time>> {
    let mut distinct: Vec<Week> = weeks.iter().flatten().copied().collect();
    sorting::by(&mut distinct, Ord::cmp);
    distinct.dedup();
    let misfit = |numbering: &Numbering| {
        let starts: Vec<NaiveDate> = distinct
            .iter()
            .filter_map(|&week| numbering.start(week))
            .collect();
        let breaks = starts
            .windows(2)
            .filter(|pair| (pair[1] - pair[0]).num_days() != 7)
            .count();
        (distinct.len() - starts.len(), breaks)
    };
    let numbering = NUMBERINGS
        .into_iter()
        .min_by_key(misfit)
        .unwrap_or(NUMBERINGS[0]);
    weeks
        .iter()
        .map(|&week| numbering.start(week?).map(Time::date))
        .collect()
}

//! Finds the calendar that a panel's rows follow.

use chrono::Datelike;
use chrono_tz::Tz;

use super::opening::{Opening, are_too_few};
use super::pattern::{MonthDay, Pattern};
use super::{Calendar, Spacing};
use crate::data::{DAY, SECOND, Time};
use crate::statistics::quantile;

/// The latest dates that show on which day of the month rows fall.
const RECENT_DATES: usize = 48;

/// A week of shorter periods than this has too many to keep a table of.
const SHORTEST_OPEN_GAP: i64 = 10 * SECOND;

impl Calendar {
    /// `times` are those of all series together, sorted and distinct. On a trading calendar only
    /// the coming dates matter, so it `follows_recent` opening times.
    pub(crate) fn of(
        times: &[Time],
        spacing: Spacing,
        zone: Option<Tz>,
        follows_recent: bool,
    ) -> Self {
        let recent = &times[times.len().saturating_sub(RECENT_DATES)..];
        let last = times.last().map_or(0, |time| time.local_ticks());
        let pattern = match spacing {
            Spacing::Months(every) => Pattern::Months {
                every,
                day: usual_day(recent),
            },
            Spacing::HalfMonths => half_months(recent),
            Spacing::Microseconds(gap) if gap >= SHORTEST_OPEN_GAP && DAY % gap == 0 => {
                let centre = if gap == DAY { DAY / 2 } else { last };
                Opening::of(times, gap, follows_recent)
                    .map_or(Pattern::Even { gap, centre }, Pattern::Open)
            }
            Spacing::Steps(gap) | Spacing::Microseconds(gap) => Pattern::Even { gap, centre: last },
        };
        // The start of the count must not move as rows are added, since models remember phases.
        let pattern = match pattern {
            Pattern::Even { gap, centre } => Pattern::Even {
                gap,
                centre: (centre + gap / 4).rem_euclid(gap) - gap / 4,
            },
            other => other,
        };
        Self {
            spacing,
            pattern,
            is_guess: !matches!(spacing, Spacing::Steps(_)) && are_too_few(times),
            zone,
            holidays: None,
            skips_holidays: false,
        }
    }
}

/// The rule that gives the most of these dates; in a tie, the simplest.
fn usual_day(times: &[Time]) -> MonthDay {
    let days = times.iter().map(|time| f64::from(time.local().day()));
    let median = quantile(days.collect(), 0.5) as u32;
    let rules = [
        MonthDay::Number(31),
        MonthDay::Number(median.max(1)),
        MonthDay::FirstWeekday,
        MonthDay::LastWeekday,
    ];
    let misses = |rule: &MonthDay| {
        times
            .iter()
            .filter(|&&time| rule.date(time.month_number()) != Some(time.local().date()))
            .count()
    };
    rules
        .into_iter()
        .min_by_key(misses)
        .unwrap_or(MonthDay::Number(1))
}

fn half_months(times: &[Time]) -> Pattern {
    let days: Vec<f64> = times
        .iter()
        .map(|time| f64::from(time.local().day()))
        .collect();
    let second_from = ((quantile(days.clone(), 0.25) + quantile(days, 0.75)) / 2.0).ceil() as u32;
    let (first, second): (Vec<Time>, Vec<Time>) = times
        .iter()
        .partition(|time| time.local().day() < second_from);
    Pattern::HalfMonths {
        days: [usual_day(&first), usual_day(&second)],
        second_from,
    }
}

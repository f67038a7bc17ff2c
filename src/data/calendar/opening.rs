//! The days of the week, and the times of day, at which there are rows.

use crate::data::time::FIRST_MONDAY;
use crate::data::{DAY, Time};
use crate::words::list;

const WEEK: i64 = 7 * DAY;

/// With fewer days than this, a holiday cannot be told from a closed weekday.
const LEAST_DAYS: i64 = 21;

/// A time of the week is open if it has rows at least a fifth as often as the busiest.
const BUSIEST_RATIO: usize = 5;

// The latest days that show today's opening days, and opening hours.
const RECENT_DAYS: i64 = 182;
const RECENT_DAYS_OF_HOURS: i64 = 28;

/// The share of the rows that may fall outside the open times before the pattern is the wrong one.
const MOST_OUTSIDE: f64 = 0.02;

/// Whether these times span too few days to show the opening times.
pub(super) fn are_too_few(times: &[Time]) -> bool {
    days_spanned(times) < LEAST_DAYS
}

fn days_spanned(times: &[Time]) -> i64 {
    let ends = times.first().zip(times.last());
    ends.map_or(0, |(first, last)| (last.ticks() - first.ticks()) / DAY)
}

/// The week is cut into slots, each a gap long.
#[derive(Clone, Debug)]
pub(super) struct Opening {
    gap: i64,
    /// The local ticks at which slot 0 of some week starts.
    zero: i64,
    /// The open slots, in order.
    slots: Vec<i64>,
}

impl Opening {
    /// `None` if there are rows at all times. With `follows_recent`, older rows need not fit.
    pub(super) fn of(times: &[Time], gap: i64, follows_recent: bool) -> Option<Self> {
        let last = *times.last()?;
        // A day's slot is its date. A shorter one has the rows in its middle, so that they may wobble.
        let into_slot = (last.local_ticks() + gap / 4).rem_euclid(gap) - gap / 4;
        let offset = if gap == DAY { 0 } else { into_slot - gap / 2 };
        let mut opening = Self {
            gap,
            zero: FIRST_MONDAY + offset,
            slots: Vec::new(),
        };
        let is_one_gap =
            |[earlier, later]: &[Time; 2]| later.local_ticks() - earlier.local_ticks() == gap;
        if are_too_few(times) {
            opening.slots = opening.guessed_from_few(times);
        } else if times.array_windows().all(is_one_gap) {
            return None;
        } else {
            let since = last.ticks()
                - DAY
                    * if gap == DAY {
                        RECENT_DAYS
                    } else {
                        RECENT_DAYS_OF_HOURS
                    };
            let recent =
                opening.counts(&times[times.partition_point(|time| time.ticks() < since)..]);
            let all = opening.counts(times);
            let inside =
                |slots: &Vec<i64>| slots.iter().map(|&slot| all[slot as usize]).sum::<usize>();
            let fits = |slots: &Vec<i64>| {
                follows_recent || inside(slots) as f64 >= (1.0 - MOST_OUTSIDE) * times.len() as f64
            };
            // A slot that was missed of late by chance is still open, so the whole history goes first.
            let mut tried = [busy(&all, BUSIEST_RATIO), busy(&recent, BUSIEST_RATIO)];
            if follows_recent {
                tried.reverse();
            }
            opening.slots = tried
                .into_iter()
                .find(fits)
                .unwrap_or_else(|| busy(&all, usize::MAX));
        }
        (opening.closed_slots() > 0).then_some(opening)
    }

    pub(super) fn closed_slots(&self) -> usize {
        (WEEK / self.gap) as usize - self.slots.len()
    }

    /// The times of day that were seen, on weekdays, and on the weekend if that was seen too.
    fn guessed_from_few(&self, times: &[Time]) -> Vec<i64> {
        let each_day = DAY / self.gap;
        let seen = busy(&self.counts(times), usize::MAX);
        let is_unbroken = times
            .windows(2)
            .all(|pair| pair[1].ticks() - pair[0].ticks() <= self.gap * 3 / 2);
        let has_weekend =
            seen.iter().any(|slot| slot / each_day >= 5) || (self.gap < DAY && is_unbroken);
        let mut is_seen = vec![days_spanned(times) < 1; each_day as usize];
        for slot in seen {
            is_seen[(slot % each_day) as usize] = true;
        }
        let open_days = if has_weekend { 7 } else { 5 };
        (0..open_days * each_day)
            .filter(|slot| is_seen[(slot % each_day) as usize])
            .collect()
    }

    /// Counted from `zero`, through open and closed times alike.
    fn slot(&self, time: Time) -> i64 {
        (time.local_ticks() - self.zero).div_euclid(self.gap)
    }

    fn counts(&self, times: &[Time]) -> Vec<usize> {
        let mut counts = vec![0; (WEEK / self.gap) as usize];
        for &time in times {
            counts[((time.local_ticks() - self.zero).rem_euclid(WEEK) / self.gap) as usize] += 1;
        }
        counts
    }

    /// A time's place among all open slots; if it is closed, as an error, that of the last before.
    pub(super) fn position(&self, time: Time) -> Result<i64, i64> {
        let slot = self.slot(time);
        let earlier = slot.div_euclid(WEEK / self.gap) * self.slots.len() as i64;
        let found = self.slots.binary_search(&slot.rem_euclid(WEEK / self.gap));
        found
            .map(|at| earlier + at as i64)
            .map_err(|next| earlier + next as i64 - 1)
    }

    /// The time in the slot at `position` that is as far into it as `like` is into its own.
    pub(super) fn time_at(&self, position: i64, like: Time) -> Time {
        let each_week = self.slots.len() as i64;
        let slot = position.div_euclid(each_week) * (WEEK / self.gap)
            + self.slots[position.rem_euclid(each_week) as usize];
        like.shifted((slot - self.slot(like)) * self.gap)
    }

    pub(super) fn rows_a_week(&self) -> usize {
        self.slots.len()
    }

    /// If every open day has as many.
    pub(super) fn rows_a_day(&self) -> Option<usize> {
        let mut days = self.days().map(<[i64]>::len);
        let first = days.next()?;
        days.all(|rows| rows == first).then_some(first)
    }

    fn days(&self) -> impl Iterator<Item = &[i64]> {
        let each_day = DAY / self.gap;
        self.slots
            .chunk_by(move |a, b| a / each_day == b / each_day)
    }

    pub(super) fn describe(&self) -> String {
        let names = [
            "Monday",
            "Tuesday",
            "Wednesday",
            "Thursday",
            "Friday",
            "Saturday",
            "Sunday",
        ];
        let open: Vec<&str> = self
            .days()
            .map(|slots| names[(slots[0] * self.gap / DAY) as usize])
            .collect();
        let days = match open.len() {
            7 => "every day".to_owned(),
            5 if open == names[..5] => "on weekdays".to_owned(),
            6 if open == names[..6] => "from Monday to Saturday".to_owned(),
            _ => format!("on {}", list(open, 7)),
        };
        match self.rows_a_day() {
            _ if self.gap == DAY => days,
            Some(rows) => format!("{rows} times a day, {days}"),
            None => format!("{} times a week, {days}", self.slots.len()),
        }
    }
}

/// The slots with rows at least one `ratio`th as often as the busiest.
fn busy(counts: &[usize], ratio: usize) -> Vec<i64> {
    let busiest = counts.iter().copied().max().unwrap_or(0);
    (0..counts.len() as i64)
        .filter(|&slot| counts[slot as usize].saturating_mul(ratio) > busiest)
        .collect()
}

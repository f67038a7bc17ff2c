//! The spellings of dates and times. Libraries do the parsing; this lists the formats.

use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use chrono::format::{Item, Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{Datelike, NaiveDate, NaiveTime};

use crate::data::Time;

const CLOCKS: [&str; 6] = [
    "%H:%M:%S%.f",
    "%H:%M",
    "%I:%M:%S%.f %p",
    "%I:%M %p",
    "%H%M%S",
    "%H時%M分",
];

const NAMED_DATES: [&str; 27] = [
    "%Y%m%d",
    "%Y年%m月%d日",
    "%Y년 %m월 %d일",
    "%d %B %Y",
    "%d %B, %Y",
    "%d. %B %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%d %B %y",
    "%d/%B/%Y",
    "%Y-%B-%d",
    "%B %d, %Y",
    "%B %d %Y",
    "%B. %d, %Y",
    "%B-%d-%Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
    "%Y%m",
    "%Y年%m月",
    "%B %Y",
    "%B. %Y",
    "%B-%Y",
    "%B-%y",
    "%Y %B",
    "%YM%m",
    "%Y Q%q",
    "%Y-Q%q",
];

/// Two-digit years are taken to end ten years from now.
static LAST_YEAR: LazyLock<i32> = LazyLock::new(|| {
    let seconds = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |age| age.as_secs());
    1980 + (seconds / 31_556_952) as i32
});

static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
    let orders = [
        "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%Y-%m", "%m-%Y",
    ];
    let numeric = orders
        .into_iter()
        .flat_map(|order| ["-", "/", "."].map(|sign| order.replace('-', sign)));
    numeric
        .chain(NAMED_DATES.map(String::from))
        .flat_map(|pattern| Format::new(&pattern))
        .collect()
});

static CLOCK_FORMATS: LazyLock<Vec<Format>> =
    LazyLock::new(|| CLOCKS.into_iter().flat_map(Format::new).collect());

pub(super) struct Format {
    pub pattern: String,
    items: Vec<Item<'static>>,
    is_iso: bool,
}

impl Format {
    pub(super) fn new(pattern: &str) -> Result<Self> {
        let items = StrftimeItems::new(pattern).parse_to_owned().ok();
        let items = items.with_context(|| {
            format!("`data.date_format`: `{pattern}` is not a format like \"%d/%m/%Y\"")
        })?;
        Ok(Self {
            pattern: pattern.to_owned(),
            items,
            is_iso: pattern == "%Y-%m-%d",
        })
    }

    pub(super) fn known() -> &'static [Self] {
        &FORMATS
    }

    /// A date in this format. A time of day and a UTC offset may follow it.
    pub(super) fn parse(&self, cell: &str) -> Option<Time> {
        self.is_iso
            .then(|| parse_iso(cell))
            .flatten()
            .or_else(|| self.parse_items(cell))
    }

    fn parse_items(&self, cell: &str) -> Option<Time> {
        let mut parsed = Parsed::new();
        let rest = parse_and_remainder(&mut parsed, cell, self.items.iter()).ok()?;
        // Without separators, only the length tells 202411 from 2024-1-1.
        let length = cell.len() - rest.len();
        if (self.pattern == "%Y%m%d" && length != 8) || (self.pattern == "%Y%m" && cell.len() != 6)
        {
            return None;
        }
        if let (None, Some(year)) = (parsed.year(), parsed.year_mod_100()) {
            parsed
                .set_year(i64::from(*LAST_YEAR - (*LAST_YEAR - year).rem_euclid(100)))
                .ok()?;
        }
        if parsed.day().is_none() && parsed.ordinal().is_none() && parsed.weekday().is_none() {
            let month = parsed
                .month()
                .or(parsed.quarter().map(|quarter| 3 * quarter - 2))
                .unwrap_or(1);
            parsed
                .set_month(month.into())
                .and_then(|()| parsed.set_day(1))
                .ok()?;
        }
        let date = parsed
            .to_naive_date()
            .ok()
            .filter(|date| (1000..=9999).contains(&date.year()))?;
        if rest.is_empty() {
            let clock = parsed.to_naive_time().ok();
            return Some(clock.map_or(Time::date(date), |clock| {
                Time::clock(date.and_time(clock), parsed.offset())
            }));
        }
        let (clock, offset) = parse_clock(rest.trim_start_matches([' ', 'T', '_', ',']))?;
        Some(Time::clock(date.and_time(clock), offset))
    }
}

/// The commonest spelling, by a parser several times faster than one that follows a format.
fn parse_iso(cell: &str) -> Option<Time> {
    let day = |date: speedate::Date| {
        NaiveDate::from_ymd_opt(date.year.into(), date.month.into(), date.day.into())
            .filter(|_| date.year >= 1000)
    };
    if cell.len() == 10 {
        return day(speedate::Date::parse_str_rfc3339(cell).ok()?).map(Time::date);
    }
    let speedate::DateTime { date, time } = speedate::DateTime::parse_str_rfc3339(cell).ok()?;
    let local = day(date)?.and_hms_micro_opt(
        time.hour.into(),
        time.minute.into(),
        time.second.into(),
        time.microsecond,
    )?;
    Some(Time::clock(local, time.tz_offset))
}

/// A time of day, with its UTC offset in seconds if it has one.
pub(super) fn parse_clock(text: &str) -> Option<(NaiveTime, Option<i32>)> {
    static OFFSET: LazyLock<Vec<Item>> = LazyLock::new(|| StrftimeItems::new("%#z").collect());
    CLOCK_FORMATS.iter().find_map(|format| {
        let mut parsed = Parsed::new();
        match parse_and_remainder(&mut parsed, text, format.items.iter())
            .ok()?
            .trim_start()
        {
            "" => {}
            "UTC" | "GMT" => parsed.set_offset(0).ok()?,
            zone => parse(
                &mut parsed,
                zone.trim_start_matches("GMT").trim_start_matches("UTC"),
                OFFSET.iter(),
            )
            .ok()?,
        }
        let offset = parsed.offset();
        offset
            .is_none_or(|seconds| seconds.abs() < 86_400)
            .then_some((parsed.to_naive_time().ok()?, offset))
    })
}

pub(super) fn is_date(cell: &str) -> bool {
    Format::known()
        .iter()
        .any(|format| format.parse(cell).is_some())
}

pub(super) fn is_clock(cell: &str) -> bool {
    cell.contains([':', '時']) && parse_clock(cell).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_date_that_is_read_can_be_written_and_read_back() {
        let seeds = [
            "2024-01-31T23:59:60.5+09:00",
            "31/01/99 1:05 PM",
            "Feb 22, 2021",
            "2024年5月22日 9時30分",
            "20240131 093000 UTC",
            "2020Q4",
            "9999-12-31 00:00-23:59",
        ];
        for cell in crate::testing::mutations(&seeds) {
            for time in Format::known()
                .iter()
                .filter_map(|format| format.parse(&cell))
            {
                assert_eq!(time.to_string().parse(), Ok(time), "{cell}");
            }
        }
    }
}

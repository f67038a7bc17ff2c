//! The spellings of dates and times. Libraries do the parsing; this lists the formats.

use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use chrono::format::{Item, Numeric, Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{Datelike, NaiveDate, NaiveTime, Weekday};

use super::weeks::Week;
use crate::data::Time;
use crate::words::half_width;

const CLOCKS: [&str; 6] = [
    "%H:%M:%S%.f",
    "%H:%M",
    "%I:%M:%S%.f %p",
    "%I:%M %p",
    "%H%M%S",
    "%H時%M分",
];

const NAMED_DATES: [&str; 31] = [
    "%Y%m%d",
    "%G-W%V",
    "%GW%V",
    "%G W%V",
    "%G-W%V-%u",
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

/// Japan's eras, each with its initial and the year before its first.
const ERAS: [Era; 5] = [
    Era {
        name: "令和",
        initial: "R",
        year_zero: 2018,
    },
    Era {
        name: "平成",
        initial: "H",
        year_zero: 1988,
    },
    Era {
        name: "昭和",
        initial: "S",
        year_zero: 1925,
    },
    Era {
        name: "大正",
        initial: "T",
        year_zero: 1911,
    },
    Era {
        name: "明治",
        initial: "M",
        year_zero: 1867,
    },
];

struct Era {
    name: &'static str,
    initial: &'static str,
    year_zero: u32,
}

/// What stands between the two ends of a range of times.
const RANGE_SIGNS: [&str; 6] = [" - ", " – ", " to ", "~", "～", "〜"];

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
    /// Without separators, only the length tells 202411 from 2024-1-1.
    digits: Option<usize>,
}

/// A time of day.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub time: NaiveTime,
    /// From UTC, in seconds.
    pub offset: Option<i32>,
}

impl Format {
    pub(super) fn new(pattern: &str) -> Result<Self> {
        let items = StrftimeItems::new(pattern).parse_to_owned().ok();
        let items = items.with_context(|| {
            format!("`data.date_format`: `{pattern}` is not a format like \"%d/%m/%Y\"")
        })?;
        Ok(Self {
            pattern: pattern.to_owned(),
            digits: fixed_digits(&items),
            items,
            is_iso: pattern == "%Y-%m-%d",
        })
    }

    pub(super) fn known() -> &'static [Self] {
        &FORMATS
    }

    /// A date in this format. A time of day and a UTC offset may follow it. Of a range, its start.
    pub(super) fn parse(&self, cell: &str) -> Option<Time> {
        let whole = |cell: &str| {
            self.is_iso
                .then(|| parse_iso(cell))
                .flatten()
                .or_else(|| self.parse_items(cell))
        };
        whole(cell)
            .or_else(|| whole(range_start(cell)?))
            .or_else(|| whole(&in_western_years(cell)?))
    }

    /// The year and week in a cell, if this format has those and no day.
    pub(super) fn week(&self, cell: &str) -> Option<Week> {
        let mut parsed = Parsed::new();
        parse(&mut parsed, cell, self.items.iter()).ok()?;
        let is_whole = self.digits.is_none_or(|digits| cell.len() == digits);
        week_of(&parsed).filter(|_| is_whole)
    }

    pub(super) fn has_weeks(&self) -> bool {
        let has = |wanted: Numeric| {
            self.items
                .iter()
                .any(|item| matches!(item, Item::Numeric(own, _) if *own == wanted))
        };
        has(Numeric::IsoWeek) && !has(Numeric::WeekdayFromMon) && !has(Numeric::NumDaysFromSun)
    }

    fn parse_items(&self, cell: &str) -> Option<Time> {
        let padded;
        let cell = match self.digits {
            // A spreadsheet drops the zero that a day or month starts with.
            Some(digits)
                if cell.len() + 1 == digits
                    && !self.pattern.starts_with("%Y")
                    && !self.has_weeks() =>
            {
                padded = format!("0{cell}");
                &padded
            }
            _ => cell,
        };
        let mut parsed = Parsed::new();
        let rest = parse_and_remainder(&mut parsed, cell, self.items.iter()).ok()?;
        let is_cut_short = |digits| {
            cell.len() - rest.len() != digits || rest.starts_with(|c: char| c.is_ascii_digit())
        };
        if self.digits.is_some_and(is_cut_short) {
            return None;
        }
        if parsed.timestamp().is_some() && rest.is_empty() {
            return Some(Time::clock(
                parsed.to_naive_datetime_with_offset(0).ok()?,
                None,
            ));
        }
        let date = date_of(&mut parsed).filter(|date| (1000..=9999).contains(&date.year()))?;
        if rest.is_empty() {
            if parsed.hour_mod_12().is_some() && parsed.minute().is_none() {
                parsed.set_minute(0).ok()?;
            }
            let clock = parsed.to_naive_time().ok();
            return Some(clock.map_or(Time::date(date), |clock| {
                Time::clock(date.and_time(clock), parsed.offset())
            }));
        }
        let clock = parse_clock(rest.trim_start_matches([' ', 'T', '_', ',']))?;
        Some(Time::clock(date.and_time(clock.time), clock.offset))
    }
}

/// The length of a format that is several numbers and nothing else.
fn fixed_digits(items: &[Item]) -> Option<usize> {
    let digits = |item: &Item| match item {
        Item::Numeric(Numeric::Year | Numeric::IsoYear, _) => Some(4),
        Item::Numeric(Numeric::Ordinal, _) => Some(3),
        Item::Numeric(Numeric::Quarter | Numeric::WeekdayFromMon | Numeric::NumDaysFromSun, _) => {
            Some(1)
        }
        Item::Numeric(..) => Some(2),
        _ => None,
    };
    items
        .iter()
        .map(digits)
        .sum::<Option<usize>>()
        .filter(|_| items.len() > 1)
}

fn week_of(parsed: &Parsed) -> Option<Week> {
    let year = parsed.isoyear().or(parsed.year()).or(parsed
        .isoyear_mod_100()
        .or(parsed.year_mod_100())
        .map(full_year))?;
    parsed.weekday().is_none().then_some(Week {
        year,
        number: parsed.isoweek()?,
    })
}

fn full_year(last_digits: i32) -> i32 {
    *LAST_YEAR - (*LAST_YEAR - last_digits).rem_euclid(100)
}

/// A period without a day is dated by its first.
fn date_of(parsed: &mut Parsed) -> Option<NaiveDate> {
    if let (None, None, Some(year)) = (parsed.year(), parsed.year_div_100(), parsed.year_mod_100())
    {
        parsed.set_year(full_year(year).into()).ok()?;
    }
    if parsed.day().is_some() || parsed.ordinal().is_some() || parsed.weekday().is_some() {
        return parsed.to_naive_date().ok();
    }
    if let Some(week) = week_of(parsed) {
        return week.start();
    }
    let counted = parsed
        .week_from_sun()
        .zip(Some(Weekday::Sun))
        .or(parsed.week_from_mon().zip(Some(Weekday::Mon)));
    if let Some((number, first_day)) = counted {
        // Week 0 starts in the year before, which chrono refuses.
        let first = NaiveDate::from_weekday_of_month_opt(parsed.year()?, 1, first_day, 1)?;
        return first.checked_add_signed(chrono::TimeDelta::weeks(i64::from(number) - 1));
    }
    let month = parsed
        .month()
        .or(parsed.quarter().map(|quarter| 3 * quarter - 2))
        .unwrap_or(1);
    parsed
        .set_month(month.into())
        .and_then(|()| parsed.set_day(1))
        .ok()?;
    parsed.to_naive_date().ok()
}

fn range_start(cell: &str) -> Option<&str> {
    // ISO 8601 joins two dates with a slash.
    let iso = || {
        cell.split_once('/')
            .filter(|(start, end)| start.len() == end.len() && start.contains('-'))
    };
    let (start, _) = RANGE_SIGNS
        .iter()
        .find_map(|sign| cell.split_once(sign))
        .or_else(iso)?;
    Some(start.trim_end())
}

/// `H31.3.1` as `2019.3.1`, and `令和元年５月` as `2019年5月`.
fn in_western_years(cell: &str) -> Option<String> {
    if cell.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let cell: String = cell
        .replace("元年", "1年")
        .chars()
        .map(half_width)
        .collect();
    let Some((era, rest)) = ERAS.iter().find_map(|era| {
        Some((
            era,
            cell.strip_prefix(era.name)
                .or(cell.strip_prefix(era.initial))?,
        ))
    }) else {
        return cell
            .starts_with(|c: char| c.is_ascii_digit())
            .then_some(cell);
    };
    let (year, rest) = rest
        .trim_start()
        .split_at_checked(rest.trim_start().find(['.', '/', '年'])?)?;
    Some(format!(
        "{}{rest}",
        era.year_zero + u32::from(year.parse::<u8>().ok()?)
    ))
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

/// Of a range, its start.
pub(super) fn parse_clock(text: &str) -> Option<Clock> {
    let text = range_start(text).unwrap_or(text);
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
            .then_some(Clock {
                time: parsed.to_naive_time().ok()?,
                offset,
            })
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
            "2020-W53",
            "R1.6.20",
            "令和元年5月1日",
            "01.05.2023 00:00 - 01.05.2023 01:00",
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

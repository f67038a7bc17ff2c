//! Named days: a country's public holidays, or a user's own events.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use chrono::{Datelike, Month, NaiveDate};
use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};

use super::read::{Kind, ReadOptions, Sheet, Source};
use crate::words::plain;

/// The years that the countries' tables hold.
const YEARS: RangeInclusive<i32> = 2001..=2030;

/// Those in which a yearly date is kept.
const ALL_YEARS: RangeInclusive<i32> = 1800..=2200;

/// What an event with no name is called.
const UNNAMED: &str = "event";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum HolidaySource {
    /// As in `JP`.
    Country(String),
    File(PathBuf),
}

/// This is part of the file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct YearlyDate {
    pub month: u32,
    pub day: u32,
}

impl fmt::Display for YearlyDate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let month = Month::try_from(self.month as u8).map_err(|_| fmt::Error)?;
        write!(f, "{} {}", self.day, month.name())
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Holidays {
    has_country: bool,
    /// Each day's names, without case or punctuation.
    days: BTreeMap<NaiveDate, Vec<String>>,
}

impl HolidaySource {
    /// `path` is `text` as a file's name, which it is if it has a dot or a folder.
    pub(crate) fn new(text: &str, path: PathBuf) -> Self {
        if text.contains(['.', '/', '\\']) {
            Self::File(path)
        } else {
            Self::Country(text.trim().to_owned())
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Country(_) => None,
            Self::File(path) => Some(path),
        }
    }
}

struct NamedDay {
    date: NaiveDate,
    name: String,
}

/// A line a country: its code, and then each date and name. `tests/holidays.rs` makes it from the
/// crate `holidays2`, which holds them as code that is slow to build.
static TABLE: LazyLock<String> = LazyLock::new(|| {
    let packed = GzDecoder::new(&include_bytes!("holidays.tsv.gz")[..]);
    std::io::read_to_string(packed).expect("the table that ships is whole")
});

/// Each country's code, with its days.
fn countries() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.lines().filter_map(|line| line.split_once('\t'))
}

fn named_days(days: &'static str) -> impl Iterator<Item = NamedDay> {
    let dated = days
        .split('\t')
        .filter_map(|day| NaiveDate::parse_and_remainder(day, "%F").ok());
    dated.flat_map(|(date, names)| {
        names.split(';').map(move |name| NamedDay {
            date,
            name: name.into(),
        })
    })
}

fn of_country(code: &str) -> Result<Vec<NamedDay>> {
    let wanted = if code.eq_ignore_ascii_case("UK") {
        "GB"
    } else {
        code
    };
    let (_, days) = countries()
        .find(|(own, _)| own.eq_ignore_ascii_case(wanted))
        .with_context(|| {
            format!(
                "there are no holidays for `{code}`\n\
                 help: give a country's two-letter code, as in US or JP, or a file of dates and \
                 names, as in events.csv"
            )
        })?;
    Ok(named_days(days).collect())
}

fn of_file(path: &Path, data: &ReadOptions) -> Result<Vec<NamedDay>> {
    let source = Source::File(path.to_owned());
    let read = |options: ReadOptions| {
        let mut sheet = Sheet::open(&source, &options)?;
        let times = sheet.timeline(&options)?.times;
        ensure!(
            times.first().is_some_and(|time| !time.is_step()),
            "{} has no dates",
            sheet.name
        );
        let names = sheet
            .find_any(&["name", "holiday", "event"])
            .or(sheet.of_kind(Kind::Text).next());
        let named = times.iter().enumerate().map(|(row, time)| NamedDay {
            date: time.local().date(),
            name: names
                .map(|names| sheet.text(row, names).into_owned())
                .unwrap_or_default(),
        });
        Ok(named.collect())
    };
    // A few dates are often ambiguous, and then most likely written as the data's are.
    read(ReadOptions::default()).or_else(|_| {
        read(ReadOptions {
            date_format: data.date_format.clone(),
            ..ReadOptions::default()
        })
    })
}

impl Holidays {
    pub(super) fn load(sources: &[HolidaySource], data: &ReadOptions) -> Result<Self> {
        let mut holidays = Self::default();
        for source in sources {
            match source {
                HolidaySource::Country(code) => holidays.add_country(code)?,
                HolidaySource::File(path) => {
                    holidays.add(of_file(path, data).context("the file of holidays")?)
                }
            }
        }
        Ok(holidays)
    }

    /// A country's, and some dates of every year.
    pub(crate) fn of(country: Option<&str>, dates: &[YearlyDate]) -> Result<Self> {
        let mut holidays = Self::default();
        country.map(|code| holidays.add_country(code)).transpose()?;
        for own in dates {
            let days =
                ALL_YEARS.filter_map(|year| NaiveDate::from_ymd_opt(year, own.month, own.day));
            holidays.add(days.map(|date| NamedDay {
                date,
                name: own.to_string(),
            }));
        }
        Ok(holidays)
    }

    fn add_country(&mut self, code: &str) -> Result<()> {
        self.has_country = true;
        self.add(of_country(code)?);
        Ok(())
    }

    fn add(&mut self, named: impl IntoIterator<Item = NamedDay>) {
        for NamedDay { date, name } in named {
            let name = Some(plain(&name)).filter(|name| !name.is_empty());
            let name = name.unwrap_or_else(|| UNNAMED.to_owned());
            let names = self.days.entry(date).or_default();
            if let Err(place) = names.binary_search(&name) {
                names.insert(place, name);
            }
        }
    }

    /// By each country's code, the dates of its holidays.
    pub(crate) fn by_country() -> BTreeMap<&'static str, BTreeSet<NaiveDate>> {
        countries()
            .map(|(code, days)| (code, named_days(days).map(|day| day.date).collect()))
            .collect()
    }

    /// The names of those among `days`, each as often as it comes.
    pub(crate) fn within(&self, days: Range<NaiveDate>) -> impl Iterator<Item = &str> {
        self.days
            .range(days)
            .flat_map(|(_, names)| names)
            .map(String::as_str)
    }

    pub(crate) fn contains(&self, day: NaiveDate) -> bool {
        self.days.contains_key(&day)
    }

    /// Says so if rows on these days, or the year after them, cannot have the benefit of them.
    pub(super) fn warning(&self, days: Range<NaiveDate>) -> Option<String> {
        let is_covered = [days.start.year(), days.end.year() + 1]
            .iter()
            .all(|year| YEARS.contains(year));
        if self.has_country && !is_covered {
            let [first, last] = [YEARS.start(), YEARS.end()];
            return Some(format!(
                "countries' holidays are known for {first} to {last} only; a file of dates can \
                 add others"
            ));
        }
        if let Some(last) = self
            .days
            .keys()
            .next_back()
            .filter(|last| days.contains(last))
        {
            return Some(format!(
                "the last holiday that is listed is on {last}, so none is expected after the data \
                 ends"
            ));
        }
        let none = "no holiday falls within the data's dates, so no effect can be learned; add \
                    the past ones";
        self.within(days).next().is_none().then(|| none.to_owned())
    }
}

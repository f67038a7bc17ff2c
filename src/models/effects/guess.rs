//! Finds the holidays that a series keeps, where the user has named none.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use super::filter::Filter;
use crate::data::{DAY, Holidays, Panel, Seasons, Series, YearlyDate};
use crate::models::intermittent::are_mostly_intermittent;
use crate::statistics::{inverse, mean, quantile, root_mean_square, thin};
use crate::words::list;

/// With fewer days, countries cannot be told apart.
const LEAST_DAYS: i64 = 300;

const SERIES_TRIED: usize = 20;
const DAYS_TRIED: i64 = 6 * 365;

/// A day counts for at most this many median surprises, so that Christmas alone names no country.
const LARGEST_SURPRISE: f64 = 8.0;

/// In standard errors. The best of a hundred countries passes this by chance far less than one time in a thousand.
const LEAST_SCORE: f64 = 5.0;

/// A date is special if it was past that size, and on one side, in two years or more and in this share of all.
const LEAST_SHARE: f64 = 0.6;
const MOST_DATES: usize = 20;

/// This is part of the file format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Guess {
    /// Its code.
    country: Option<String>,
    /// Special every year, besides.
    dates: Vec<YearlyDate>,
}

impl Guess {
    pub(super) fn of(training: &Panel, seasons: Seasons) -> Option<Self> {
        let surprises = daily_surprises(training, seasons)?;
        let limit = LARGEST_SURPRISE
            * quantile(
                surprises.values().map(|surprise| surprise.abs()).collect(),
                0.5,
            );
        let countries = Holidays::by_country();
        let country = best_country(&surprises, limit, &countries);
        let is_holiday =
            |day: &NaiveDate| country.is_some_and(|code| countries[code].contains(day));
        let mut by_date = BTreeMap::<YearlyDate, Vec<f64>>::new();
        for (day, &surprise) in surprises.iter().filter(|(day, _)| !is_holiday(day)) {
            by_date
                .entry(YearlyDate {
                    month: day.month(),
                    day: day.day(),
                })
                .or_default()
                .push(surprise);
        }
        let is_special = |years: &Vec<f64>| {
            let past_limit = |side: f64| {
                years
                    .iter()
                    .filter(|&surprise| side * surprise > limit)
                    .count()
            };
            past_limit(1.0).max(past_limit(-1.0)) as f64
                >= (LEAST_SHARE * years.len() as f64).max(2.0)
        };
        by_date.retain(|_, years| is_special(years));
        // So many are a pattern of the month or the year, which the models follow themselves.
        let dates = if by_date.len() > MOST_DATES {
            Vec::new()
        } else {
            by_date.into_keys().collect()
        };
        (country.is_some() || !dates.is_empty()).then(|| Self {
            country: country.map(str::to_owned),
            dates,
        })
    }

    pub(super) fn holidays(&self) -> Result<Holidays> {
        Holidays::of(self.country.as_deref(), &self.dates)
    }

    pub(super) fn describe(&self) -> String {
        let country = self.country.iter().map(|code| format!("those of {code}"));
        let dates = self.dates.iter().map(YearlyDate::to_string);
        format!(
            "going by its unusual days, it took the holidays to be {} (--holidays names others)",
            list(country.chain(dates), MOST_DATES + 1)
        )
    }
}

/// How far each day lay from its level and season, summed over some series.
fn daily_surprises(training: &Panel, seasons: Seasons) -> Option<BTreeMap<NaiveDate, f64>> {
    let is_possible = training.calendar.has_days()
        && training.calendar.holidays.is_none()
        && !training.is_price();
    let is_long = |series: &&Series| {
        series.len() > 1
            && series.times()[series.len() - 1].ticks() - series.times()[0].ticks()
                >= LEAST_DAYS * DAY
    };
    let tried: Vec<&Series> = thin(&training.series, SERIES_TRIED)
        .filter(is_long)
        .collect();
    if !is_possible || tried.is_empty() || are_mostly_intermittent(training) {
        return None;
    }
    let mut by_day = BTreeMap::<NaiveDate, f64>::new();
    for series in tried {
        let since = series.times()[series.len() - 1].shifted(-DAYS_TRIED * DAY);
        let series = series.slice(series.rows_until(since)..series.len());
        let surprises = Filter::new(&training.calendar, seasons, series.len())
            .surprises(&series.filled_actuals());
        let factor = inverse(mean(surprises.iter().map(|surprise| surprise.abs())));
        for (time, surprise) in series.times().iter().zip(surprises) {
            *by_day.entry(time.local().date()).or_default() += factor * surprise;
        }
    }
    Some(by_day)
}

/// The one whose holidays are most clearly the unusual days.
fn best_country(
    surprises: &BTreeMap<NaiveDate, f64>,
    limit: f64,
    countries: &BTreeMap<&'static str, BTreeSet<NaiveDate>>,
) -> Option<&'static str> {
    let limited = |surprise: &f64| surprise.max(-limit).min(limit);
    let centre = mean(surprises.values().map(limited));
    let unit = root_mean_square(
        surprises
            .values()
            .map(|surprise| limited(surprise) - centre),
    );
    let score = |days: &BTreeSet<NaiveDate>| {
        let own = days.iter().filter_map(|day| surprises.get(day));
        (mean(own.clone().map(limited)) - centre).abs() * (own.count() as f64).sqrt() / unit
    };
    let scored = countries.iter().map(|(&code, days)| (code, score(days)));
    scored
        .filter(|&(_, score)| score >= LEAST_SCORE)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(code, _)| code)
}

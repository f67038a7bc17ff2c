//! Finds the country whose holidays a series keeps, where the user has named none.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::filter::Filter;
use crate::data::{DAY, Holidays, Panel, Seasons, Series};
use crate::models::intermittent::are_mostly_intermittent;
use crate::statistics::{inverse, mean, quantile, root_mean_square, thin};
use std::collections::BTreeSet;

/// With fewer days, countries cannot be told apart.
const LEAST_DAYS: i64 = 300;

const SERIES_TRIED: usize = 20;
const DAYS_TRIED: i64 = 6 * 365;

/// A day counts for at most this many median surprises, so that Christmas alone names no country.
const LARGEST_SURPRISE: f64 = 8.0;

/// In standard errors. The best of a hundred countries passes this by chance far less than one time in a thousand.
const LEAST_SCORE: f64 = 5.0;

/// The one whose holidays are most clearly the days on which the training rows were unusual.
pub(super) fn find(training: &Panel, seasons: Seasons) -> Option<String> {
    let spacing = training.calendar.spacing.ticks();
    let has_days = !training.calendar.cycles().is_empty() && spacing <= DAY;
    let is_possible = has_days && training.calendar.holidays.is_none() && !training.is_price();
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
        let written: Vec<f64> = series
            .actuals()
            .iter()
            .zip(series.target())
            .map(|(&actual, &filled)| if actual.is_nan() { filled } else { actual })
            .collect();
        let surprises = Filter::new(&training.calendar, seasons, series.len()).surprises(&written);
        let factor = inverse(mean(surprises.iter().map(|surprise| surprise.abs())));
        for (time, surprise) in series.times().iter().zip(surprises) {
            *by_day.entry(time.local().date()).or_default() += factor * surprise;
        }
    }
    let limit = LARGEST_SURPRISE
        * quantile(
            by_day.values().map(|surprise| surprise.abs()).collect(),
            0.5,
        );
    by_day
        .values_mut()
        .for_each(|surprise| *surprise = surprise.max(-limit).min(limit));
    let centre = mean(by_day.values().copied());
    let unit = root_mean_square(by_day.values().map(|surprise| surprise - centre));
    let score = |days: &BTreeSet<NaiveDate>| {
        let surprises = days.iter().filter_map(|day| by_day.get(day));
        (mean(surprises.clone().copied()) - centre).abs() * (surprises.count() as f64).sqrt() / unit
    };
    let scored = Holidays::by_country()
        .into_iter()
        .map(|(code, days)| (code, score(&days)));
    let best = scored
        .filter(|&(_, score)| score >= LEAST_SCORE)
        .max_by(|a, b| a.1.total_cmp(&b.1));
    best.map(|(code, _)| code.to_owned())
}

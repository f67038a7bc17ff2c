//! The covariance matrix that each past period's daily returns had.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use chrono::{Datelike, Days, Months, NaiveDate};
use nalgebra::DMatrix;
use serde::Serialize;

use crate::data::{DAY, DataSpec, Missing, ReadOptions, Source};
use crate::frechet::{Cholesky, Space};

/// A price or a return of each asset.
pub(super) struct Day {
    date: NaiveDate,
    values: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Period {
    Month,
    Week,
}

impl Period {
    fn start(self, date: NaiveDate) -> NaiveDate {
        date - Days::new(u64::from(if self == Self::Month {
            date.day0()
        } else {
            date.weekday().num_days_from_monday()
        }))
    }

    pub(super) fn next(self, start: NaiveDate) -> NaiveDate {
        if self == Self::Month {
            start + Months::new(1)
        } else {
            start + Days::new(7)
        }
    }
}

/// One whole period of daily returns.
#[derive(Clone)]
pub(crate) struct Realised {
    pub start: NaiveDate,
    pub point: Vec<f64>,
    pub volatilities: Vec<f64>,
    pub mean_return: f64,
    /// The root mean square of the last five days' returns.
    pub closing_volatility: f64,
}

/// The prices on the dates that every file has.
pub(super) fn common_prices(
    sources: &[Source],
    column: Option<&str>,
    read: &ReadOptions,
) -> Result<Vec<Day>> {
    let mut prices = BTreeMap::<NaiveDate, Vec<f64>>::new();
    for source in sources {
        let spec = DataSpec {
            targets: Vec::from_iter(column.map(str::to_owned)),
            missing: Some(Missing::Skip),
            ..DataSpec::new(source.clone(), read.clone())
        };
        let panel = spec.load(&[])?.panel;
        ensure!(
            panel.calendar.spacing.ticks() == DAY && panel.series.len() == 1,
            "{} must hold one series of daily prices; its rows are {} apart",
            source.name(),
            panel.calendar.spacing
        );
        for (time, &price) in panel.series[0]
            .times()
            .iter()
            .zip(panel.series[0].actuals())
        {
            ensure!(
                price > 0.0,
                "{}: the price on {time} is {price}, which has no return",
                source.name()
            );
            prices.entry(time.local().date()).or_default().push(price);
        }
    }
    Ok(prices
        .into_iter()
        .filter(|(_, prices)| prices.len() == sources.len())
        .map(|(date, values)| Day { date, values })
        .collect())
}

pub(super) fn realised(
    prices: &[Day],
    period: Period,
    space: &Cholesky,
    warnings: &mut Vec<String>,
) -> Result<Vec<Realised>> {
    let log_returns = |pair: &[Day]| {
        let changes = pair[1].values.iter().zip(&pair[0].values);
        Day {
            date: pair[1].date,
            values: changes
                .map(|(now, before)| 100.0 * (now / before).ln())
                .collect(),
        }
    };
    let returns: Vec<Day> = prices.windows(2).map(log_returns).collect();
    let first = prices.first().context("the files share no dates")?.date;
    let last = prices[prices.len() - 1].date;
    let is_weekday = |date: &NaiveDate| date.weekday().num_days_from_monday() < 5;
    let is_whole = |start: NaiveDate| {
        start > first
            && last
                .iter_days()
                .skip(1)
                .find(is_weekday)
                .is_some_and(|next| next >= period.next(start))
    };
    let mut periods = Vec::new();
    let mut singular = 0;
    for days in returns
        .chunk_by(|a, b| period.start(a.date) == period.start(b.date))
        .filter(|days| days.len() > 1 && is_whole(period.start(days[0].date)))
    {
        let start = period.start(days[0].date);
        let mut centred = DMatrix::from_iterator(
            space.size,
            days.len(),
            days.iter().flat_map(|day| day.values.iter().copied()),
        );
        let means = centred.column_mean();
        let closing = centred
            .columns_range(days.len().saturating_sub(5)..)
            .map(|value| value * value)
            .mean();
        centred.column_iter_mut().for_each(|mut day| day -= &means);
        let matrix = &centred * centred.transpose() / (days.len() - 1) as f64;
        let exact = space
            .embed(matrix.as_slice())
            .ok()
            .filter(|_| days.len() > space.size);
        singular += usize::from(exact.is_none());
        let lifted = || {
            space.embed(
                (&matrix
                    + DMatrix::identity(space.size, space.size)
                        * (1e-4 * matrix.diagonal().mean()))
                .as_slice(),
            )
        };
        let point = exact
            .map_or_else(lifted, Ok)
            .map_err(|_| anyhow!("no price moves in the period from {start}"))?;
        let volatilities = matrix
            .diagonal()
            .iter()
            .map(|variance| variance.sqrt())
            .collect();
        periods.push(Realised {
            start,
            point,
            volatilities,
            mean_return: means.mean(),
            closing_volatility: closing.sqrt(),
        });
    }
    if singular > 0 {
        warnings.push(format!(
            "{singular} periods have a singular matrix (too few days for the assets); 0.01% of \
             the mean variance was added to its diagonal"
        ));
    }
    Ok(periods)
}

//! Next period's covariance matrix of daily returns, by Fréchet model averaging.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use chrono::{Datelike, Days, Months, NaiveDate};
use indexmap::IndexMap;
use nalgebra::DMatrix;
use rayon::prelude::*;
use serde::Serialize;

use crate::data::{DAY, DataSpec, Missing, ReadOptions, Source, Time};
use crate::frechet::{Average, Cholesky, Divisor, Sample, Space, to_correlation};
use crate::scoring::DieboldMariano;
use crate::statistics::mean;

/// In the order in which the nested candidates take them.
pub(crate) const PREDICTORS: [&str; 5] = [
    "last volatility",
    "last return",
    "3-period volatility",
    "last week's volatility",
    "12-period volatility",
];
const LONGEST_LAG: usize = 12;
const LEAST_TRAINING: usize = 12;
const MOST_ASSETS: usize = 50;

/// The weight that the exponentially weighted mean keeps on its past, each period.
const DECAY: f64 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Period {
    Month,
    Week,
}

#[derive(Serialize)]
pub(crate) struct Covariance {
    pub assets: Vec<String>,
    pub period: Period,
    pub periods_tested: usize,
    pub first_tested: Time,
    pub last_tested: Time,
    pub methods: IndexMap<&'static str, Method>,
    pub forecast: Coming,
    pub warnings: Vec<String>,
    /// Each recent period's start and realised volatilities.
    #[serde(skip)]
    pub history: Vec<(Time, Vec<f64>)>,
}

#[derive(Serialize)]
pub(crate) struct Method {
    /// In Cholesky distance, of returns in percent.
    pub mean_squared_distance: f64,
    /// The average against this method.
    pub dm: Option<DieboldMariano>,
}

#[derive(Serialize)]
pub(crate) struct Coming {
    pub start: Time,
    pub weights: Vec<f64>,
    /// The deviation of daily returns, in percent.
    pub volatilities: Vec<f64>,
    pub correlations: Vec<Vec<f64>>,
    pub covariance: Vec<Vec<f64>>,
}

impl Period {
    fn start(self, date: NaiveDate) -> NaiveDate {
        date - Days::new(u64::from(if self == Self::Month {
            date.day0()
        } else {
            date.weekday().num_days_from_monday()
        }))
    }

    fn next(self, start: NaiveDate) -> NaiveDate {
        if self == Self::Month {
            start + Months::new(1)
        } else {
            start + Days::new(7)
        }
    }
}

/// One whole period of daily returns.
struct Realised {
    start: NaiveDate,
    point: Vec<f64>,
    volatilities: Vec<f64>,
    mean_return: f64,
    /// The root mean square of the last five days' returns.
    closing_volatility: f64,
}

pub(crate) fn forecast(
    sources: &[Source],
    column: Option<&str>,
    read: &ReadOptions,
    period: Period,
    tested: usize,
) -> Result<Covariance> {
    ensure!(
        sources.len() <= MOST_ASSETS,
        "the limit is {MOST_ASSETS} files"
    );
    let space = Cholesky {
        size: sources.len(),
        log: false,
    };
    let mut warnings = Vec::new();
    let periods = realised(
        &common_prices(sources, column, read)?,
        period,
        &space,
        &mut warnings,
    )?;
    let count = periods.len();
    let least = LONGEST_LAG + LEAST_TRAINING;
    ensure!(
        count >= least + 3,
        "the files share {count} whole periods, but at least {} are needed\nhelp: use longer files, or --period week",
        least + 3
    );
    if tested > count - least {
        warnings.push(format!(
            "only {} periods can be tested, since the first {least} must train",
            count - least
        ));
    }
    let first = count - tested.min(count - least);

    // Column t holds what is known before period t; the last is for the coming period.
    let predictors: Vec<f64> = (LONGEST_LAG..=count)
        .flat_map(|end| predictors(&periods[..end]))
        .collect();
    let predictors = DMatrix::from_vec(PREDICTORS.len(), count + 1 - LONGEST_LAG, predictors);
    let points = DMatrix::from_iterator(
        periods[0].point.len(),
        count,
        periods.iter().flat_map(|own| own.point.iter().copied()),
    );
    let nested: Vec<Vec<usize>> = (1..=PREDICTORS.len())
        .map(|size| (0..size).collect())
        .collect();
    let average_at = |end: usize| {
        let rows = end - LONGEST_LAG;
        let sample = Sample {
            predictors: predictors.columns(0, rows).into_owned(),
            points: points.columns(LONGEST_LAG, rows).into_owned(),
        };
        let average = Average::fit(
            &space,
            &sample,
            &nested,
            &PREDICTORS.map(String::from),
            Divisor::N,
        )?;
        let [weights, ..] = average.weightings(nested.len());
        let predictions = average.predict(&predictors.columns(rows, 1).into_owned());
        Ok((predictions.average(&weights), weights, predictions.moved))
    };
    let averages = (first..=count)
        .into_par_iter()
        .map(average_at)
        .collect::<Result<Vec<_>>>()?;
    if averages.iter().any(|(.., moved)| *moved > 0) {
        warnings.push("a fitted Cholesky diagonal was floored in some forecasts".to_owned());
    }

    let distances = |forecast: &dyn Fn(usize) -> DMatrix<f64>| -> Vec<f64> {
        (first..count)
            .map(|end| (forecast(end) - points.columns(end, 1)).norm_squared())
            .collect()
    };
    let discounted = |decay: f64, end: usize| {
        let weights = DMatrix::from_fn(end, 1, |at, _| decay.powi((end - 1 - at) as i32));
        points.columns(0, end) * &weights / weights.sum()
    };
    let ours = distances(&|end| averages[end - first].0.clone());
    let mut methods = IndexMap::from([(
        "average",
        Method {
            mean_squared_distance: mean(ours.iter().copied()),
            dm: None,
        },
    )]);
    for (name, decay) in [
        ("last_period", 0.0),
        ("historical_mean", 1.0),
        ("exponential_mean", DECAY),
    ] {
        let theirs = distances(&|end| discounted(decay, end));
        methods.insert(
            name,
            Method {
                dm: Some(DieboldMariano::test(&ours, &theirs, 1)),
                mean_squared_distance: mean(theirs),
            },
        );
    }

    let (point, weights, _) = &averages[count - first];
    let matrix = space.restore(point.as_slice());
    let size = space.size;
    let rows = |matrix: &[f64]| matrix.chunks(size).map(<[f64]>::to_vec).collect();
    Ok(Covariance {
        assets: sources.iter().map(Source::name).collect(),
        periods_tested: count - first,
        first_tested: Time::date(periods[first].start),
        last_tested: Time::date(periods[count - 1].start),
        forecast: Coming {
            start: Time::date(period.next(periods[count - 1].start)),
            weights: weights.clone(),
            volatilities: matrix
                .iter()
                .step_by(size + 1)
                .map(|variance| variance.sqrt())
                .collect(),
            correlations: rows(&to_correlation(&matrix)),
            covariance: rows(&matrix),
        },
        history: periods[count.saturating_sub(36)..]
            .iter()
            .map(|own| (Time::date(own.start), own.volatilities.clone()))
            .collect(),
        period,
        methods,
        warnings,
    })
}

/// The prices on the dates that every file has.
fn common_prices(
    sources: &[Source],
    column: Option<&str>,
    read: &ReadOptions,
) -> Result<Vec<(NaiveDate, Vec<f64>)>> {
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
        .collect())
}

fn realised(
    prices: &[(NaiveDate, Vec<f64>)],
    period: Period,
    space: &Cholesky,
    warnings: &mut Vec<String>,
) -> Result<Vec<Realised>> {
    let log_returns = |pair: &[(NaiveDate, Vec<f64>)]| {
        (
            pair[1].0,
            pair[1]
                .1
                .iter()
                .zip(&pair[0].1)
                .map(|(now, before)| 100.0 * (now / before).ln())
                .collect(),
        )
    };
    let returns: Vec<(NaiveDate, Vec<f64>)> = prices.windows(2).map(log_returns).collect();
    let (first, last) = prices
        .first()
        .zip(prices.last())
        .map(|(first, last)| (first.0, last.0))
        .context("the files share no dates")?;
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
        .chunk_by(|a, b| period.start(a.0) == period.start(b.0))
        .filter(|days| days.len() > 1 && is_whole(period.start(days[0].0)))
    {
        let start = period.start(days[0].0);
        let mut centred = DMatrix::from_iterator(
            space.size,
            days.len(),
            days.iter().flat_map(|day| day.1.iter().copied()),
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
        warnings.push(format!("{singular} periods have a singular matrix (too few days for the assets); 0.01% of the mean variance was added to its diagonal"));
    }
    Ok(periods)
}

/// Each is a mean over the assets.
fn predictors(past: &[Realised]) -> [f64; PREDICTORS.len()] {
    let volatility = |periods: usize| {
        mean(
            past[past.len() - periods..]
                .iter()
                .flat_map(|own| own.volatilities.iter().copied()),
        )
    };
    let last = &past[past.len() - 1];
    [
        volatility(1),
        last.mean_return,
        volatility(3),
        last.closing_volatility,
        volatility(LONGEST_LAG),
    ]
}

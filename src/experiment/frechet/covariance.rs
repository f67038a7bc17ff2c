//! Next period's covariance matrix of daily returns, by Fréchet model averaging.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use nalgebra::DMatrix;
use serde::Serialize;

use super::realised::{Period, Realised, common_prices, realised};
use crate::data::{ReadOptions, Source, Time};
use crate::frechet::{Average, Cholesky, Divisor, Sample, Space, to_correlation};
use crate::parallel;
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
    /// The recent periods.
    #[serde(skip)]
    pub history: Vec<Realised>,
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

/// One period's forecast.
struct Averaged {
    point: DMatrix<f64>,
    weights: Vec<f64>,
    was_floored: bool,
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
        "the files share {count} whole periods, but at least {} are needed\n\
         help: use longer files, or --period week",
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
        Ok(Averaged {
            point: predictions.average(&weights),
            was_floored: predictions.moved > 0,
            weights,
        })
    };
    let averages = parallel::try_map(first..=count, average_at)?;
    if averages.iter().any(|own| own.was_floored) {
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
    let ours = distances(&|end| averages[end - first].point.clone());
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

    let Averaged { point, weights, .. } = &averages[count - first];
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
        history: periods[count.saturating_sub(36)..].to_vec(),
        period,
        methods,
        warnings,
    })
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

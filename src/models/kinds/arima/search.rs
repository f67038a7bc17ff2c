//! Chooses the differences by tests, and then the orders by AICc.

use super::process::{Arima, Estimate, Form};
use crate::models::kinds::classical::{Decomposition, Effect, Sample};
use crate::statistics::{LongRunVariance, changes, mean};

/// A season this strong is differenced. It is Wang, Smith and Hyndman's (2006) 0.64, less what
/// chance adds to their measure.
const STRONG_SEASON: f64 = 0.5;

/// The KPSS statistic's 5% point.
const KPSS_BOUND: f64 = 0.463;

const MOST_DIFFERENCES: usize = 2;
const MOST_ORDERS: [usize; 4] = [3, 3, 1, 1];
const FIRST_ORDERS: [[usize; 4]; 4] = [[0, 0, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [2, 2, 0, 1]];

pub(super) fn best(sample: Sample) -> Option<Arima> {
    let plain = differenced_form(sample);
    let may_have_constant = plain.has_constant;
    let most_seasonal = usize::from(sample.season > 1);
    let most = [
        MOST_ORDERS[0],
        MOST_ORDERS[1],
        most_seasonal * MOST_ORDERS[2],
        most_seasonal * MOST_ORDERS[3],
    ];
    let within = |form: Form| Form {
        orders: std::array::from_fn(|at| form.orders[at].min(most[at])),
        has_constant: form.has_constant && may_have_constant,
        ..form
    };

    let mut tried = Vec::new();
    let mut best: Option<Estimate> = None;
    let mut next: Vec<Form> = FIRST_ORDERS.map(|orders| Form { orders, ..plain }).into();
    next.push(Form {
        has_constant: false,
        ..plain
    });
    while !next.is_empty() {
        let mut has_improved = false;
        for form in next.drain(..).map(within) {
            if tried.contains(&form) {
                continue;
            }
            tried.push(form);
            let estimate = form.estimate(sample);
            if let Some(estimate) = estimate
                .filter(|estimate| best.as_ref().is_none_or(|best| estimate.aicc < best.aicc))
            {
                best = Some(estimate);
                has_improved = true;
            }
        }
        next.extend(
            best.iter()
                .filter(|_| has_improved)
                .flat_map(|best| neighbours(best.arima.form)),
        );
    }
    Some(best?.arima)
}

fn neighbours(form: Form) -> Vec<Form> {
    let mut forms = vec![Form {
        has_constant: !form.has_constant,
        ..form
    }];
    for changed in [&[0][..], &[1], &[2], &[3], &[0, 1]] {
        for change in [-1, 1] {
            let mut orders = form.orders;
            changed
                .iter()
                .for_each(|&at| orders[at] = orders[at].saturating_add_signed(change));
            forms.push(Form { orders, ..form });
        }
    }
    forms
}

/// With no orders, and a constant if it may have one.
fn differenced_form(sample: Sample) -> Form {
    let season = sample.season;
    let differences_season = season > 1
        && Decomposition::of(sample.values, season, Effect::Adds).strength > STRONG_SEASON;
    let mut values = if differences_season {
        changes(sample.values, season).collect()
    } else {
        sample.values.to_vec()
    };
    let mut differences = 0;
    while differences + usize::from(differences_season) < MOST_DIFFERENCES
        && kpss(&values) > KPSS_BOUND
    {
        values = changes(&values, 1).collect();
        differences += 1;
    }
    Form {
        orders: [0; 4],
        differences,
        differences_season,
        season,
        has_constant: differences + usize::from(differences_season) < 2,
    }
}

/// Kwiatkowski, Phillips, Schmidt and Shin's statistic, which is large for a level that wanders.
fn kpss(values: &[f64]) -> f64 {
    let rows = values.len() as f64;
    let centre = mean(values.iter().copied());
    let lags = (3.0 * rows.sqrt() / 13.0) as usize;
    let variance = LongRunVariance::of(values, lags + 1).bartlett;
    let sums = values.iter().scan(0.0, |sum, value| {
        *sum += value - centre;
        Some(*sum * *sum)
    });
    mean(sums) / rows / variance
}

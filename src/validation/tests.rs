use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::*;
use crate::data::{Panel, Seasons};
use crate::forecast::{Forecasts, Levels, Origin};
use crate::statistics::mean;
use crate::testing::daily_panel;

const TRAINING: usize = 600;
const ROWS: usize = 3_600;

/// `value(row, noise)` for standard normal noise.
fn series(value: impl Fn(usize, f64) -> f64) -> Panel {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    daily_panel(vec![
        (0..ROWS)
            .map(|row| value(row, rng.sample(StandardNormal)))
            .collect(),
    ])
}

/// One-step forecasts of the rows after the training rows, calibrated on those.
fn calibrated(
    panel: &Panel,
    season: Option<usize>,
    forecast: impl Fn(&[Origin]) -> Forecasts,
) -> Forecasts {
    let origins = Origin::list(std::iter::once(0..TRAINING - 1));
    let held_out = OutOfSample {
        forecasts: forecast(&origins),
        origins,
    };
    let seasons = Seasons {
        main: season,
        ..Seasons::default()
    };
    let calibration = Calibration::fit(&panel.slice(|_| 0..TRAINING), &held_out, seasons);
    let origins = Origin::list(std::iter::once(TRAINING - 1..ROWS - 1));
    let prior = Prior::new(&calibration, 1, 1, &Levels::default());
    prior.calibrate(
        &panel.series[0],
        &panel.calendar,
        &origins,
        &forecast(&origins),
    )
}

fn constant(point: f64) -> impl Fn(&[Origin]) -> Forecasts {
    move |origins| Forecasts::of_points(vec![point; origins.len()])
}

/// Each quantile must have its share of the outcomes below it, on the rows that `counts`.
#[track_caller]
fn assert_calibrated(
    panel: &Panel,
    forecasts: &Forecasts,
    tolerance: f64,
    counts: impl Fn(usize) -> bool,
) {
    let outcomes = &panel.series[0].target()[TRAINING..];
    for (at, probability) in forecasts.probabilities.iter().enumerate() {
        let counted = (0..forecasts.len()).filter(|index| counts(TRAINING + index));
        let below = mean(
            counted.map(|index| f64::from(outcomes[index] < forecasts.get(index).quantiles[at])),
        );
        assert!(
            (below - probability).abs() <= tolerance,
            "{below} below the {probability} quantile"
        );
    }
    assert!((0..forecasts.len()).all(|index| forecasts.get(index).quantiles.is_sorted()));
}

#[test]
fn each_tail_of_a_skewed_series_is_right() {
    let panel = series(|_, noise| (0.8 * noise).exp());
    assert_calibrated(
        &panel,
        &calibrated(&panel, None, constant(1.0)),
        0.01,
        |_| true,
    );
}

#[test]
fn storms_and_calms_are_each_covered() {
    let is_stormy = |row: usize| row % 600 >= 400;
    let panel = series(|row, noise| noise * if is_stormy(row) { 4.0 } else { 1.0 });
    let forecasts = calibrated(&panel, None, constant(0.0));
    assert_calibrated(&panel, &forecasts, 0.01, |_| true);
    assert_calibrated(&panel, &forecasts, 0.04, is_stormy);
}

#[test]
fn each_phase_of_a_season_is_covered() {
    let panel = series(|row, noise| noise * (1 + row % 7) as f64);
    let forecasts = calibrated(&panel, Some(7), constant(0.0));
    for phase in 0..7 {
        assert_calibrated(&panel, &forecasts, 0.04, |row| row % 7 == phase);
    }
}

#[test]
fn a_kinds_own_quantiles_keep_their_shape_and_are_corrected() {
    let deviation = |row: usize| if row.is_multiple_of(11) { 9.0 } else { 1.0 };
    let panel = series(|row, noise| noise * deviation(row));
    // The kind knows the wild rows, but its quantiles are half as wide as they should be, and cross.
    let own = |origins: &[Origin]| Forecasts {
        probabilities: vec![0.1, 0.5, 0.9],
        quantiles: origins
            .iter()
            .flat_map(|origin| [0.0, -0.64, 0.64].map(|score| score * deviation(origin.row + 1)))
            .collect(),
        ..constant(0.0)(origins)
    };
    let forecasts = calibrated(&panel, None, own);
    assert_calibrated(&panel, &forecasts, 0.01, |_| true);
    assert_calibrated(&panel, &forecasts, 0.04, |row| row.is_multiple_of(11));
}

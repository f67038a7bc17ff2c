use std::f64::consts::TAU;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::Seasons;
use crate::data::{DAY, HOUR, Spacing};
use crate::testing::{panel_every, random_walk};

fn seasons(
    spacing: Spacing,
    rows: usize,
    declared: &[usize],
    value: impl Fn(usize) -> f64,
) -> Vec<usize> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let values = (0..rows).map(|row| 100.0 + value(row) + rng.sample::<f64, _>(StandardNormal));
    Seasons::of(&panel_every(spacing, vec![values.collect()]), declared)
        .all()
        .collect()
}

fn wave(row: usize, season: f64) -> f64 {
    (TAU * row as f64 / season).sin()
}

#[test]
fn each_of_the_calendars_cycles_is_found() {
    let [hourly, daily, weekly] = [HOUR, DAY, 7 * DAY].map(Spacing::Microseconds);
    let weekend = |day: usize| 3.0 * f64::from(day % 7 >= 5);
    assert_eq!(
        seasons(hourly, 1_000, &[], |row| 2.0 * wave(row, 24.0)),
        [24]
    );
    assert_eq!(
        seasons(hourly, 1_000, &[], |row| 2.0 * wave(row, 24.0)
            + weekend(row / 24)),
        [24, 168]
    );
    let reshaped = |row: usize| 6.0 * wave(row, 24.0) + weekend(row / 24) * 2.0 * wave(row, 6.0);
    assert_eq!(seasons(hourly, 2_000, &[], reshaped), [24, 168]);
    assert_eq!(
        seasons(daily, 800, &[], |row| 4.0 * wave(row, 365.25)),
        [365]
    );
    assert_eq!(
        seasons(daily, 1_100, &[], |row| 4.0 * wave(row, 365.25)
            + weekend(row)),
        [7, 365]
    );
    assert_eq!(
        seasons(weekly, 160, &[], |row| 4.0 * wave(row, 52.18)),
        [52]
    );
    assert_eq!(
        seasons(weekly, 130, &[], |row| 30.0 * f64::from(row % 52 == 20)),
        [52]
    );
    assert_eq!(
        seasons(Spacing::Months(3), 16, &[], |row| [8.0, 0.0, -3.0, 2.0]
            [row % 4]),
        [4]
    );
    assert_eq!(
        seasons(Spacing::Steps(1), 16, &[], |row| [8.0, 0.0, -3.0, 2.0]
            [row % 4]),
        [4]
    );
}

#[test]
fn a_declared_season_is_used_whatever_the_rows_show() {
    assert_eq!(
        seasons(Spacing::Microseconds(DAY), 300, &[30, 9], |_| 0.0),
        [9, 30]
    );
}

#[test]
fn walks_and_noise_rarely_show_a_season() {
    let spacings = [
        Spacing::Microseconds(DAY),
        Spacing::Microseconds(7 * DAY),
        Spacing::Months(1),
        Spacing::Steps(1),
    ];
    for (spacing, rows) in spacings.into_iter().zip([1_100, 200, 60, 120]) {
        let shows_one = |&seed: &u64| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let walk = random_walk(&mut rng, rows);
            let values = walk.iter().map(|level| {
                100.0 + (seed % 2) as f64 * level + rng.sample::<f64, _>(StandardNormal)
            });
            Seasons::of(&panel_every(spacing, vec![values.collect()]), &[])
                .all()
                .next()
                .is_some()
        };
        let false_seasons = (0..200).filter(shows_one).count();
        assert!(false_seasons <= 8, "{false_seasons} at {spacing}");
    }
}

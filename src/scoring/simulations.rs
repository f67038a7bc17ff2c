//! How often the verdict is wrong. `cargo test simulations -- --nocapture` prints the figures.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::judgement::Judgement;
use super::tests::table;
use super::{Outcome, TestOptions};
use crate::data::{DAY, Time};
use crate::forecast::{ForecastTable, Row};

const RUNS: u64 = 1_000;

/// Naive's errors are the series' changes. Each model's errors are another draw of the same law,
/// times `error_ratio`.
#[derive(Clone, Copy, Debug)]
struct World {
    origins: usize,
    horizon: usize,
    models: usize,
    autocorrelation: f64,
    /// Whether every fifth stretch of ten origins is three times as wild.
    has_storms: bool,
    /// They share 81% of their variance, and close a quarter of an hour apart.
    series: usize,
    error_ratio: f64,
}

const EQUAL: World = World {
    origins: 100,
    horizon: 1,
    models: 1,
    autocorrelation: 0.0,
    has_storms: false,
    series: 1,
    error_ratio: 1.0,
};

impl World {
    fn noise(&self, rng: &mut Xoshiro256PlusPlus) -> Vec<f64> {
        let mut last: f64 = rng.sample(StandardNormal);
        let next = |row: usize| {
            let fresh =
                (1.0 - self.autocorrelation.powi(2)).sqrt() * rng.sample::<f64, _>(StandardNormal);
            last = self.autocorrelation * last + fresh;
            if self.has_storms && row % 50 >= 40 {
                3.0 * last
            } else {
                last
            }
        };
        (0..self.origins + self.horizon).map(next).collect()
    }

    fn one_series(&self, common: &[Vec<f64>], rng: &mut Xoshiro256PlusPlus) -> ForecastTable {
        let walk = |common: &Vec<f64>| -> Vec<f64> {
            let changes = common
                .iter()
                .zip(self.noise(rng))
                .map(|(common, own)| 0.9 * common + 0.436 * own);
            changes
                .scan(0.0, |level, change| {
                    *level += change;
                    Some(*level)
                })
                .collect()
        };
        let walks: Vec<Vec<f64>> = common.iter().map(walk).collect();
        let actual = &walks[0];
        let cells = (0..self.origins)
            .flat_map(|from| (1..=self.horizon).map(move |step| (from, from + step)));
        let model = |errors: &Vec<f64>| {
            cells
                .clone()
                .map(|(from, to)| actual[to] + self.error_ratio * (errors[to] - errors[from]))
                .collect()
        };
        let naive = cells.clone().map(|(from, _)| actual[from]).collect();
        table(
            actual,
            self.horizon,
            walks[1..].iter().map(model).chain([naive]).collect(),
        )
    }

    fn draw(&self, seed: u64) -> ForecastTable {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let common: Vec<Vec<f64>> = (0..=self.models).map(|_| self.noise(&mut rng)).collect();
        let start: Time = "2024-01-01T15:00:00".parse().unwrap();
        let mut parts = (0..self.series).map(|series| {
            let mut own = self.one_series(&common, &mut rng);
            let dated = |step: Time| start.shifted(step.ticks() * DAY + series as i64 * DAY / 96);
            for row in &mut own.rows {
                *row = Row {
                    series,
                    origin: dated(row.origin),
                    date: dated(row.date),
                    ..*row
                };
            }
            own
        });
        let mut panel = parts.next().unwrap();
        for part in parts {
            panel.series.push(panel.series.len().to_string());
            panel.rows.extend(part.rows);
            for (model, more) in panel.models.iter_mut().zip(part.models) {
                model.values.extend(more.values);
            }
        }
        panel
    }

    /// How often any model is said to beat naive. Every interval must agree with its outcome.
    fn share_of_wins(self) -> f64 {
        let has_win = |&seed: &u64| {
            let judgement = Judgement::of(&self.draw(seed), &TestOptions::default()).unwrap();
            let results = judgement
                .against
                .iter()
                .flat_map(|against| against.values());
            for result in results.clone() {
                let [low, high] = result.interval.unwrap();
                assert_eq!(low > 0.0, result.outcome == Outcome::Beats, "{result:?}");
                assert_eq!(high < 0.0, result.outcome == Outcome::Worse, "{result:?}");
            }
            results
                .clone()
                .any(|result| result.outcome == Outcome::Beats)
        };
        let share = (0..RUNS).into_par_iter().filter(has_win).count() as f64 / RUNS as f64;
        println!("{share:.3} {self:?}");
        share
    }
}

#[test]
fn the_verdict_rarely_claims_a_win_that_is_not_there() {
    let settings = [
        EQUAL,
        World {
            has_storms: true,
            ..EQUAL
        },
        World { series: 8, ..EQUAL },
        World {
            models: 10,
            ..EQUAL
        },
    ];
    for setting in settings {
        for horizon in [1, 5] {
            for autocorrelation in [0.0, 0.5, 0.9] {
                assert!(
                    World {
                        horizon,
                        autocorrelation,
                        ..setting
                    }
                    .share_of_wins()
                        <= 0.05
                );
            }
        }
    }
}

#[test]
fn the_verdict_usually_finds_a_true_gain_of_a_quarter() {
    let better = World {
        origins: 200,
        error_ratio: 0.75,
        ..EQUAL
    };
    assert!(better.share_of_wins() >= 0.9);
    assert!(
        World {
            origins: 1_000,
            horizon: 5,
            ..better
        }
        .share_of_wins()
            >= 0.9
    );
}

#[test]
fn a_forecast_that_is_far_off_on_every_row_is_worse() {
    let mut table = EQUAL.draw(0);
    table.models[0].values.fill(-1_000.0);
    let judgement = Judgement::of(&table, &TestOptions::default()).unwrap();
    assert_eq!(judgement.against[0][0].outcome, Outcome::Worse);
}

//! Seeded inputs for the unit tests.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::data::{Calendar, Column, DAY, HOUR, Panel, Role, Seasons, Series, Spacing, Time};
use crate::models::Task;
use crate::nn::Device;
use crate::observer::Silent;

pub(crate) fn random_walk(rng: &mut impl Rng, rows: usize) -> Vec<f64> {
    let mut level = 0.0;
    let step = |_| {
        level += rng.sample::<f64, _>(StandardNormal);
        level
    };
    (0..rows).map(step).collect()
}

/// Splices, cuts and repeats `seeds`. Set `FUZZ_CASES` for a longer run.
pub(crate) fn mutations<'a>(seeds: &'a [&'a str]) -> impl Iterator<Item = String> {
    let cases = std::env::var("FUZZ_CASES").map_or(3_000, |cases| cases.parse().unwrap());
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    (0..cases).map(move |_| {
        let mut text: Vec<char> = seeds.choose(&mut rng).unwrap().chars().collect();
        for _ in 0..rng.random_range(1..4) {
            let donor: Vec<char> = seeds.choose(&mut rng).unwrap().chars().collect();
            let at = rng.random_range(0..=text.len());
            let from = rng.random_range(0..donor.len());
            let piece = donor[from..donor.len().min(from + rng.random_range(0..5))]
                .repeat([1, 1, 1, 9][rng.random_range(0..4)]);
            text.splice(at..text.len().min(at + rng.random_range(0..3)), piece);
        }
        text.into_iter().collect()
    })
}

/// Series of one column, a row a day.
pub(crate) fn daily_panel(series: Vec<Vec<f64>>) -> Panel {
    panel_every(Spacing::Microseconds(DAY), series)
}

/// A calendar with no closed times.
pub(crate) fn open_calendar(spacing: Spacing) -> Calendar {
    let month: Vec<Time> = (0..=30 * 24)
        .map(|hour| first_time(spacing).shifted(hour * HOUR))
        .collect();
    Calendar::of(
        &month[..if spacing.ticks() > DAY {
            1
        } else {
            month.len()
        }],
        spacing,
        None,
        false,
    )
}

pub(crate) fn first_time(spacing: Spacing) -> Time {
    let text = if matches!(spacing, Spacing::Steps(_)) {
        "1"
    } else {
        "2024-01-01T00:00:00"
    };
    text.parse().unwrap()
}

pub(crate) fn panel_every(spacing: Spacing, series: Vec<Vec<f64>>) -> Panel {
    let calendar = open_calendar(spacing);
    let dated = |(index, values): (usize, Vec<f64>)| {
        let times = (0..values.len() as i64).map(|row| calendar.after(first_time(spacing), row));
        Series::new(&format!("s{index}"), times.collect(), vec![values], None)
    };
    Panel {
        columns: [Column::new("y", Role::Other)].into(),
        default_features: [0].into(),
        series: series.into_iter().enumerate().map(dated).collect(),
        calendar: calendar.into(),
        is_market: false,
    }
}

/// With no seasons.
pub(crate) fn task(horizon: usize) -> Task<'static> {
    Task {
        name: "",
        horizon,
        seasons: Seasons::default(),
        declared_seasons: &[],
        seed: 1,
        device: Device::Cpu,
        observer: &Silent,
        members: &[],
        siblings: 1,
        wants_means: false,
    }
}

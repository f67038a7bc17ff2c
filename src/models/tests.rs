use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::*;
use crate::config::Config;
use crate::data::{Column, DAY, Panel, Role, Seasons, Series, Spacing, Stride, Time};
use crate::forecast::{Forecasts, Levels};
use crate::keys::Document;
use crate::testing::{open_calendar, random_walk, task};

const ROWS: usize = 160;
const TRAINING: usize = 120;
const HORIZON: usize = 3;

/// Every kind in the registry with its defaults, and the kinds on windows under each of `scalings`.
fn specs(scalings: &[&str]) -> Vec<ModelSpec> {
    let mut text = "data = { path = 'a', target = 'open' }\n[models]\n".to_owned();
    for kind in registry::KINDS {
        let required = match kind.name {
            "combination" => ", members = ['lstm0', 'linear0', 'naive']",
            _ => "",
        };
        text += &format!("default-{0} = {{ kind = '{0}'{required} }}\n", kind.name);
    }
    let small = "kind = 'lstm', hidden = 4, epochs = 3, ensemble = 2, features = ['open', \
                 'close', 'volume', 'weekday']";
    let plain = "validation = 0, decoder = 'lstm', dropout = 0.2";
    for (index, scaling) in scalings.iter().enumerate() {
        text += &format!("lstm{index} = {{ {small}, scaling = {scaling} }}\n");
        text += &format!("plain{index} = {{ {small}, {plain}, scaling = {scaling} }}\n");
        text += &format!("linear{index} = {{ kind = 'linear', scaling = {scaling} }}\n");
    }
    text += &format!("local = {{ {small}, local = true }}");
    let document = Document::parse("test", text, "".as_ref()).unwrap();
    Config::new(document).unwrap().models
}

/// Two series of open, close, volume and weekday, from `value(series, column, row)`.
fn panel(value: impl Fn(usize, usize, usize) -> f64) -> Panel {
    let start: Time = "2024-01-01".parse().unwrap();
    let series = |index: usize| {
        let mut columns: Vec<Vec<f64>> = (0..3)
            .map(|column| (0..ROWS).map(|row| value(index, column, row)).collect())
            .collect();
        columns.push((0..ROWS).map(|row| (row % 7) as f64 / 7.0).collect());
        Series::new(
            ["a", "b"][index],
            (0..ROWS as i64)
                .map(|row| start.shifted(row * DAY))
                .collect(),
            columns,
            None,
        )
    };
    let columns = [
        ("open", Role::Open),
        ("close", Role::Close),
        ("volume", Role::Volume),
        ("weekday", Role::Calendar),
    ];
    Panel {
        columns: columns.map(|(label, role)| Column::new(label, role)).into(),
        default_features: [0, 1].into(),
        series: vec![series(0), series(1)],
        calendar: open_calendar(Spacing::Microseconds(DAY)).into(),
        is_market: false,
    }
}

/// Each model's forecasts for the first series from every test origin, after a trip through its file.
fn forecasts(specs: &[ModelSpec], panel: &Panel) -> Vec<Forecasts> {
    let training = panel.slice(|_| 0..TRAINING);
    let task = Task {
        seasons: Seasons::of(&training, &[7]),
        declared_seasons: &[7],
        ..task(HORIZON)
    };
    let origins = [Stride::over(TRAINING - 1..ROWS, 1); 2];
    let forecast = |model: &Model| {
        let made = model.out_of_sample(panel, &origins, false).unwrap();
        model
            .calibrated(panel, &made, &origins, &Levels::default())
            .remove(0)
            .unwrap()
    };
    fit_all(specs, &training, &task, |index, model| {
        let model = model.unwrap_or_else(|error| panic!("{}: {error:#}", specs[index].name));
        let loaded = forecast(&Model::from_bytes(model.to_bytes().unwrap()).unwrap());
        assert_eq!(loaded, forecast(&model));
        loaded
    })
}

const SCALINGS: [&str; 4] = [
    "'relative'",
    "'window'",
    "'standard'",
    "{ divide_by = 100 }",
];

#[test]
fn changing_later_rows_leaves_every_bit_of_earlier_forecasts_and_intervals() {
    let specs = specs(&SCALINGS);
    // One walk stays positive, so that it is logged; the other goes negative.
    for (seed, level, cut) in [
        (0, 100.0, TRAINING),
        (1, -3.0, TRAINING + 9),
        (2, 100.0, TRAINING + 25),
    ] {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let walks: Vec<Vec<f64>> = (0..6).map(|_| random_walk(&mut rng, ROWS)).collect();
        let value = |series: usize, column: usize, row: usize| {
            level + walks[3 * series + column][row] + (row % 7) as f64
        };
        let before = forecasts(&specs, &panel(value));
        let after = forecasts(
            &specs,
            &panel(|series, column, row| {
                value(series, column, row) * if row < cut { 1.0 } else { -7.0 }
            }),
        );
        let earlier = (cut + 1 - TRAINING) * HORIZON;
        for (ModelSpec { name, .. }, (before, after)) in specs.iter().zip(before.iter().zip(&after))
        {
            assert_eq!(before.slice(0..earlier), after.slice(0..earlier), "{name}");
            assert_ne!(before.quantiles, after.quantiles, "{name}");
        }
    }
}

#[test]
fn of_later_rows_only_a_known_column_matters_and_only_within_the_horizon() {
    let specs = specs(&SCALINGS[..1]);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let walks: Vec<Vec<f64>> = (0..6).map(|_| random_walk(&mut rng, ROWS)).collect();
    let cut = TRAINING + 9;
    // The third column is a plan that lifts the others. From the cut on, one or the other changes.
    let with = |target_factor: f64, is_replanned: bool| {
        let mut panel = panel(|series, column, row| {
            let is_on = row * row % 13 == 3;
            match column {
                2 => f64::from(is_on ^ (is_replanned && row >= cut)),
                _ => {
                    (100.0 + walks[3 * series + column][row] + 30.0 * f64::from(is_on))
                        * if row < cut { 1.0 } else { target_factor }
                }
            }
        });
        std::sync::Arc::make_mut(&mut panel.columns)[2].role = Role::Known;
        forecasts(&specs, &panel)
    };
    let [before, retargeted, replanned] = [with(1.0, false), with(-7.0, false), with(1.0, true)];
    let earlier = (cut + 1 - TRAINING) * HORIZON;
    let unreached = earlier - HORIZON * HORIZON;
    for (index, ModelSpec { name, kind, .. }) in specs.iter().enumerate() {
        assert_eq!(
            before[index].slice(0..earlier),
            retargeted[index].slice(0..earlier),
            "{name}"
        );
        assert_eq!(
            before[index].slice(0..unreached),
            replanned[index].slice(0..unreached),
            "{name}"
        );
        if ["auto", "pretrained", "lstm", "linear"].contains(&kind.name) {
            assert_ne!(
                before[index].slice(0..earlier),
                replanned[index].slice(0..earlier),
                "{name}"
            );
        }
    }
}

#[test]
fn a_constant_series_forecasts_that_constant() {
    let specs = specs(&SCALINGS[..3]);
    for constant in [0.1, 0.0, -5.0] {
        for (ModelSpec { name, .. }, forecasts) in specs
            .iter()
            .zip(forecasts(&specs, &panel(|_, _, _| constant)))
        {
            assert!(
                forecasts.points.iter().all(|&value| value == constant),
                "{name}: {:?}",
                &forecasts.points[..3]
            );
        }
    }
}

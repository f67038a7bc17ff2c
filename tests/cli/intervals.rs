use serde_json::json;

use crate::sandbox::*;

#[test]
fn intervals_cover_their_level() {
    let sandbox = Sandbox::with_prices();
    sandbox.write("prices.csv", prices(5, 2_500));
    let result = sandbox
        .json("train --evaluate -c my.toml --set split.test=1500 --set split.horizon=2 --set models.lstm.validation=0");
    for model in result["models"].as_object().unwrap().values() {
        assert_close(
            &model["intervals"],
            &json!({ "80": { "coverage": 0.8 }, "95": { "coverage": 0.95 } }),
            0.03,
        );
    }
}

#[test]
fn a_series_that_mostly_stands_still_gets_intervals_the_size_of_its_moves() {
    let mut noise = noise(0);
    let mut rate = 1.0;
    let data = daily(500, |_| {
        rate += if noise() > 1.5 { 0.25 } else { 0.0 };
        rate
    });
    let forecast = &Sandbox::with_series(data, "models.drift.kind = 'drift'").forecasts()[0];
    assert_close(
        &(number(&forecast["naive-hi-95"]) - number(&forecast["naive"])).into(),
        &json!(0.25),
        1e-6,
    );
}

const LINEAR: &str = "models.m.kind = 'linear'\n";

#[test]
fn any_levels_come_from_the_saved_models_and_never_cross() {
    let sandbox = Sandbox::with_prices();
    sandbox.run("train -c my.toml");
    sandbox.run("evaluate -c my.toml --levels 98,10,50,99.5");
    let names = [
        "lo-99.5", "lo-98", "lo-50", "lo-10", "hi-10", "hi-50", "hi-98", "hi-99.5",
    ];
    let bounds =
        names.map(|name| sandbox.column("outputs/my/predictions.csv", &format!("lstm-{name}")));
    assert!((0..40).all(|row| {
        bounds
            .iter()
            .map(|bound| bound[row])
            .is_sorted_by(|a, b| a < b)
    }));
    assert_holds(
        &sandbox.run("forecast -c my.toml --set forecast.levels=[90]"),
        &["90% interval"],
    );
    sandbox.fails(
        "evaluate -c my.toml --levels 100",
        &["forecast.levels", "below 100"],
    );
}

#[test]
fn a_series_that_was_never_negative_gets_no_negative_figure() {
    let mut noise = noise(0);
    let fading = daily(200, |day| {
        (60.0 - 0.4 * day as f64 + 3.0 * noise()).max(0.0).round()
    });
    let sandbox = Sandbox::with_series(
        fading,
        &format!("{LINEAR}models.d.kind = 'drift'\nsplit = {{ test = 20, horizon = 9 }}"),
    );
    let rows = sandbox.forecasts();
    let mut figures = rows
        .iter()
        .flat_map(|row| row.as_object().unwrap().values())
        .filter_map(|value| value.as_f64());
    assert!(figures.all(|figure| figure >= 0.0));
    assert_eq!(rows[8]["d"], 0.0);
}

#[test]
fn a_short_series_has_every_interval_at_every_step() {
    let mut noise = noise(1);
    for rows in [26, 40, 144] {
        let data = daily(rows, |day| 100.0 + day as f64 + 5.0 * noise());
        let rest =
            format!("{LINEAR}models.d.kind = 'drift'\nsplit = {{ test = 12, horizon = 12 }}");
        let sandbox = Sandbox::with_series(data, &rest);
        sandbox.run("train --evaluate -c my.toml");
        for model in ["m", "d", "naive"] {
            let [low, high] = ["lo", "hi"].map(|bound| {
                sandbox.column("outputs/my/predictions.csv", &format!("{model}-{bound}-95"))
            });
            assert!(
                low.iter().zip(high).all(|(low, high)| high - low > 2.0),
                "{model} on {rows} rows"
            );
        }
    }
}

#[test]
fn a_past_shock_or_a_split_does_not_set_the_width() {
    let mut noise = noise(2);
    let shock = |day: usize| match day {
        141 => -20.0,
        142 => 17.0,
        _ => 0.0,
    };
    let growth = daily(164, |day| 0.5 + 0.3 * noise() + shock(day));
    let split = daily(400, |day| {
        (90.0 + (day as f64 / 9.0).sin() + noise()) / if day >= 385 { 10.0 } else { 1.0 }
    });
    for (data, widest) in [(growth, 3.0), (split, 3.0)] {
        let sandbox = Sandbox::with_series(
            data,
            "models.d.kind = 'drift'\nsplit = { test = 8, horizon = 4 }",
        );
        for row in sandbox.forecasts() {
            assert!(
                number(&row["naive-hi-95"]) - number(&row["naive-lo-95"]) < widest,
                "{row}"
            );
        }
    }
}

#[test]
fn a_pegged_rate_keeps_a_width() {
    let rate = daily(900, |day| 0.25 * (day.min(300) / 40) as f64);
    let row = &Sandbox::with_series(rate, LINEAR).forecasts()[0];
    assert!(
        number(&row["naive-lo-80"]) < 1.75 && number(&row["naive-hi-80"]) > 1.75,
        "{row}"
    );
}

#[test]
fn a_stride_scores_every_nth_origin_from_the_first() {
    let sandbox = Sandbox::with_prices();
    let points = |stride: usize| {
        sandbox.run(&format!(
            "train --evaluate -c my.toml --set split.horizon=2 --set split.stride={stride}"
        ));
        sandbox.column("outputs/my/predictions.csv", "linear")
    };
    let every = points(1);
    assert_eq!(
        points(5),
        every
            .chunks(2)
            .step_by(5)
            .flatten()
            .copied()
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_share_that_is_often_full_is_never_forecast_above_that_and_a_debt_is() {
    let highest = |rows: String| {
        let sandbox = Sandbox::with_file(rows);
        sandbox.run("forecast y.csv -o out");
        let bounds = sandbox.column("out/forecast.csv", "forecast-hi-95");
        bounds.into_iter().fold(0.0, f64::max)
    };
    let mut noise = noise(3);
    assert_eq!(
        highest(daily(200, |_| (98.5 + 2.0 * noise()).min(100.0))),
        100.0
    );
    assert!(highest(daily(100, |day| day as f64 + 0.1 * noise())) > 105.0);
}

//! The pretrained network, `auto` and the classical kinds.

use serde_json::Value;

use crate::sandbox::*;

fn mae(result: &Value, model: &str) -> f64 {
    number(&result["models"][model]["mae"])
}

#[test]
fn the_classical_kinds_agree_with_statsforecast() {
    let cases: Value = serde_json::from_str(include_str!("../fixtures/classical.json")).unwrap();
    // The searches differ, so they agree to about 1% of these series' level. Croston's differs by our
    // correction of its bias.
    for (kind, tolerance) in [
        ("ets", 4.0),
        ("theta", 4.0),
        ("arima", 4.0),
        ("croston", 0.05),
    ] {
        let numbers =
            |key: &str| -> Vec<f64> { serde_json::from_value(cases[kind][key].clone()).unwrap() };
        let values = numbers("values");
        let data = table("step,y", values.len(), |row| {
            format!("{row},{}", values[row])
        });
        let sandbox = Sandbox::with_series(
            data,
            &format!(
                "data.season = 12\nsplit = {{ test = 12, horizon = 12 }}\nmodels.m.kind = '{kind}'"
            ),
        );
        println!("{kind}");
        assert_near(&sandbox.points(), &numbers("forecasts"), tolerance);
    }
}

#[test]
fn pretrained_forecasts_short_series_and_those_that_it_never_saw() {
    let mut noise = noise(0);
    let sandbox = Sandbox::with_series(
        daily(100, |row| WEEK[row % 7] + noise()),
        "split = { test = 14, horizon = 3 }\nmodels.m.kind = 'pretrained'",
    );
    sandbox.run("train --final -c my.toml");
    let line = |row: usize| {
        format!(
            "{},{},{:.2}",
            ["a", "b"][row / 8],
            day(200 + row % 8),
            [5e3, -40.0][row / 8] + noise()
        )
    };
    sandbox.write("other.csv", table("shop,date,y", 16, line));
    sandbox.run("forecast -c my.toml --data other.csv");
    assert_near(
        &sandbox.column("outputs/my-other/forecast.csv", "m"),
        &[5e3, 5e3, 5e3, -40.0, -40.0, -40.0],
        5.0,
    );
}

#[test]
fn fine_tuning_is_kept_where_it_helps() {
    // Each value mirrors the one before, which no made-up series does.
    let mut noise = noise(0);
    let mut last = 0.0;
    let data = daily(1_500, |_| {
        last = -0.9 * last + noise();
        50.0 + last
    });
    let models = "split.test = 300\nmodels.tuned.kind = 'pretrained'\nmodels.plain = { kind = 'pretrained', finetune = false }";
    let result = Sandbox::with_series(data, models).json("train --evaluate -c my.toml");
    assert!(
        mae(&result, "tuned") < 0.9 * mae(&result, "plain") && mae(&result, "tuned") < 1.0,
        "{} {}",
        mae(&result, "tuned"),
        mae(&result, "plain")
    );
    assert_holds(
        result["models"]["tuned"]["description"].as_str().unwrap(),
        &["fine-tuned for"],
    );
}

#[test]
fn an_intermittent_series_gets_its_mean_unless_the_median_is_asked_for() {
    let mut noise = noise(0);
    let data = daily(500, |_| if noise() > 0.84 { 5.0 } else { 0.0 });
    let models = "split = { test = 28, horizon = 14 }\nmodels.m.kind = 'auto'\nmodels.median = { kind = 'auto', point = 'median' }";
    let sandbox = Sandbox::with_series(data, models);
    assert_near(&[sandbox.points().iter().sum::<f64>() / 14.0], &[1.0], 0.3);
    assert_near(
        &sandbox.column("outputs/my/forecast.csv", "median"),
        &[0.0; 14],
        0.1,
    );
}

#[test]
fn on_a_price_auto_is_the_default_lstm() {
    let sandbox = Sandbox::with_prices();
    sandbox.write("my.toml", "data = { path = 'prices.csv', target = 'open' }\nmodels.auto.kind = 'auto'\nmodels.lstm.kind = 'lstm'");
    sandbox.run("train --evaluate -c my.toml");
    let column = |name: String| sandbox.column("outputs/my/predictions.csv", &name);
    for end in ["", "-lo-80"] {
        assert_eq!(column(format!("auto{end}")), column(format!("lstm{end}")));
    }
}

#[test]
fn auto_leans_on_its_lstm_where_a_covariate_leads() {
    let levels = walk(0, 901);
    let sandbox = Sandbox::with_series(
        daily(900, |row| levels[row]),
        "covariates.x.path = 'x.csv'\nmodels.m.kind = 'auto'",
    );
    sandbox.write("x.csv", daily(900, |row| levels[row + 1]));
    let result = sandbox.json("train --evaluate -c my.toml");
    assert!(mae(&result, "m") < 0.3 * mae(&result, "naive"));
    assert!(number(&result["models"]["m"]["weights"]["lstm"]) > 0.8);
}

#[test]
fn a_network_says_when_it_learned_nothing_or_was_still_learning() {
    let mut noise = noise(0);
    let sandbox = Sandbox::with_series(
        daily(300, |_| 50.0 + noise()),
        "models.m = { kind = 'lstm', ensemble = 1 }",
    );
    let said = sandbox.run("train -c my.toml --set models.m.learning_rate=5");
    assert_holds(&said.replace("\n ", ""), &["learned nothing"]);
    let cut_short = "train -c my.toml --set models.m.scaling={divide_by=10} --set models.m.epochs=5 --set models.m.schedule=constant";
    assert_holds(&sandbox.output(cut_short, 0).stderr, &["still falling"]);
}

#[test]
fn a_seed_gives_the_same_weights_whatever_the_threads() {
    let sandbox = Sandbox::empty();
    let weights = |options: &str| {
        sandbox.run(&format!("pretrain w --steps 5 {options}"));
        sandbox.bytes("w")
    };
    let first = weights("--threads 1");
    assert!(first == weights("--threads 3") && first != weights("--seed 1"));
}

#[test]
fn a_series_that_decays_to_nothing_does_not_fail_the_others() {
    let line = |row: usize| match row / 700 {
        0 => format!("a,{row},{:e}", 100.0 * 0.1f64.powi(row as i32)),
        _ => format!("b,{},{}", row - 700, WEEK[row % 7]),
    };
    let sandbox = Sandbox::with_series(
        table("id,step,y", 1_400, line),
        "split.test = 400\nmodels.m = { kind = 'pretrained', finetune = false }",
    );
    assert_eq!(sandbox.json("train --evaluate -c my.toml")["series"], 2);
}

#[test]
fn a_negative_series_is_forecast_as_the_mirror_of_a_positive_one() {
    let forecast = |sign: f64| {
        let mut noise = noise(1);
        let file = daily(150, |day| sign * (WEEK[day % 7] + day as f64 + noise()));
        Sandbox::with_series(
            file,
            "split = { horizon = 7, test = 7 }\nmodels.m.kind = 'pretrained'",
        )
        .points()
    };
    assert_near(
        &Vec::from_iter(forecast(-1.0).iter().map(|point| -point)),
        &forecast(1.0),
        1e-6,
    );
}

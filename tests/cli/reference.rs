//! Checks on third-party data that the project may not ship. They run with
//! `LSTM_FORECAST_REFERENCE=<folder> cargo test -- --ignored`.

use serde_json::{Value, json};

use crate::sandbox::*;

const MARKETS: [&str; 7] = [
    "nikkei_225",
    "nikkei_225_since_2006",
    "sp500",
    "dax",
    "cac40",
    "aapl",
    "gold",
];

fn path(name: &str) -> String {
    let folder = std::env::var("LSTM_FORECAST_REFERENCE")
        .expect("LSTM_FORECAST_REFERENCE names the reference folder");
    std::path::absolute(folder)
        .unwrap()
        .join(name)
        .display()
        .to_string()
}

fn expected(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(path(&format!("reference/{name}"))).unwrap()).unwrap()
}

/// With the named reference files copied in under their own names.
fn sandbox_with(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::empty();
    names
        .iter()
        .for_each(|name| sandbox.write(name, std::fs::read(path(name)).unwrap()));
    sandbox
}

fn bare(data: &str, target: &str, rest: &str) -> String {
    format!(
        "models.lstm.kind = 'lstm'\ndata.path = '{}'\ndata.target = '{target}'\n{rest}",
        path(&format!("data/{data}.csv"))
    )
}

fn mae(result: &Value, model: &str) -> f64 {
    number(&result["models"][model]["mae"])
}

#[test]
#[ignore = "needs the reference folder"]
fn baselines_match_scikit_learn_and_dieboldmariano() {
    let sandbox = sandbox_with(&["data/nikkei_225.csv"]);
    for rows in [100, 99] {
        let result = sandbox.json(&format!(
            "train --evaluate --set split.test={rows} --set models.lstm-open.epochs=1 --set models.lstm-ohlc.epochs=1"
        ));
        assert_close(
            &result["models"],
            &expected("nikkei_baselines.json")[format!("test_{rows}")]["models"],
            1e-9,
        );
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn the_articles_recipe_reaches_its_figures() {
    let result = sandbox_with(&["data/nikkei_225.csv"]).json("train --evaluate --set seed=1");
    for model in ["lstm-open", "lstm-ohlc"] {
        assert!(
            number(&result["models"][model]["intervals"]["80"]["coverage"]) >= 0.7,
            "{model}"
        );
    }
    let outcome = |model: &str| &result["models"][model]["against"]["naive"]["outcome"];
    assert!(
        mae(&result, "lstm-open") <= 316.0 && outcome("lstm-open") != "beats",
        "{}",
        mae(&result, "lstm-open")
    );
    assert!(
        mae(&result, "lstm-ohlc") <= 235.0 && outcome("lstm-ohlc") == "beats",
        "{}",
        mae(&result, "lstm-ohlc")
    );
}

#[test]
#[ignore = "needs the reference folder"]
fn every_export_is_read_right_or_refused() {
    let sandbox = Sandbox::empty();
    for row in csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .quoting(false)
        .from_path(path("exports/expected.tsv"))
        .unwrap()
        .records()
    {
        let row = row.unwrap();
        let output = sandbox
            .command("inspect --json")
            .args([&path(&format!("exports/{}", &row[0])), "--target", &row[1]])
            .output()
            .unwrap();
        println!("{}", &row[0]);
        if &row[2] == "load or explain" && output.status.code() == Some(1) {
            assert_holds(&String::from_utf8_lossy(&output.stderr), &["line", "help:"]);
            continue;
        }
        let result = serde_json::from_slice(&output.stdout).unwrap();
        let figure = |at: usize| row[at].parse::<f64>().unwrap();
        let target = json!({ "first": figure(6), "last": figure(7), "sum": figure(8) });
        assert_close(
            &result,
            &json!({ "rows": figure(3), "first_date": &row[4], "last_date": &row[5], "target": target }),
            1e-6,
        );
        assert!(&row[2] != "load and warn" || result["warnings"][0].is_string());
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn new_yorks_close_forecasts_tokyos_open() {
    let sandbox = sandbox_with(&[
        "data/nikkei_225.csv",
        "data/sp500.csv",
        "data/nikkei_225_since_2006.csv",
    ]);
    sandbox.write(
        "configs/c.toml",
        include_str!("../../configs/nikkei_overnight.toml"),
    );
    let result = sandbox.json("train --evaluate -c configs/c.toml");
    assert!(
        mae(&result, "lstm") <= 171.0
            && number(&result["models"]["lstm"]["dm"]["last-close"]["p_value"]) < 0.01,
        "{result}"
    );
    for model in
        sandbox.json("backtest -c configs/c.toml --data data/nikkei_225_since_2006.csv")["models"]
            .as_object()
            .unwrap()
            .values()
    {
        assert_close(
            &model["intervals"],
            &json!({ "80": { "coverage": 0.8 }, "95": { "coverage": 0.95 } }),
            0.03,
        );
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn on_markets_the_defaults_stay_with_the_best_baseline() {
    for (market, target) in MARKETS
        .into_iter()
        .flat_map(|market| [(market, "open"), (market, "close")])
    {
        let sandbox = sandbox_with(&[&format!("data/{market}.csv")]);
        for config in [
            sandbox.run(&format!("init data/{market}.csv --target {target}")),
            bare(market, target, ""),
        ] {
            sandbox.write("my.toml", config);
            let result = sandbox.json("train --evaluate -c my.toml");
            let models = result["models"].as_object().unwrap();
            let best = |among: &dyn Fn(&Value) -> bool| {
                models
                    .values()
                    .filter(|model| among(model))
                    .map(|model| number(&model["mae"]))
                    .fold(f64::MAX, f64::min)
            };
            assert!(
                mae(&result, "lstm") <= 1.02 * best(&|model| model["is_baseline"] == true),
                "{market} {target}"
            );
            assert!(
                !models.contains_key("combination")
                    || mae(&result, "combination") <= 1.02 * best(&|_| true),
                "{market} {target}"
            );
        }
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn on_seasonal_series_the_defaults_beat_both_baselines() {
    let sandbox = Sandbox::empty();
    for (data, target, rest) in [
        (
            "air_passengers",
            "Passengers",
            "split.test = 24\ndata.season = 12",
        ),
        (
            "ETTh1",
            "OT",
            "split = { test = 1440, horizon = 24 }\ndata.season = 24",
        ),
    ] {
        sandbox.write("my.toml", bare(data, target, rest));
        let result = sandbox.json("train --evaluate -c my.toml");
        assert!(
            mae(&result, "lstm") < mae(&result, "naive").min(mae(&result, "seasonal-naive")),
            "{data}"
        );
    }
    sandbox.write(
        "my.toml",
        bare(
            "m4_hourly_40",
            "y",
            "data.season = 24\ndata.series = 'unique_id'\nsplit = { test = 48, horizon = 48 }",
        ),
    );
    let mase = number(&sandbox.json("train --evaluate -c my.toml")["models"]["lstm"]["mase"]);
    assert!(mase <= 0.9, "{mase}");
}

#[test]
#[ignore = "needs the reference folder"]
fn frechet_fits_match_r() {
    let mut cases = vec![(
        "case_w",
        "--predictors x1,x2,x3 --response q --space wasserstein".to_owned(),
        "exact".to_owned(),
    )];
    for (case, predictors) in [("case_a", "x1,x2,x3"), ("case_c", "x1,x2,x3,x4")] {
        for (space, (divisor, tag)) in ["cholesky", "log_cholesky"]
            .into_iter()
            .flat_map(|space| [(space, ("n", "n")), (space, ("n-1", "n_minus_1"))])
        {
            cases.push((
                case,
                format!(
                    "--predictors {predictors} --response y_ --space {space} --divisor {divisor}"
                ),
                format!("{space}_{tag}"),
            ));
        }
    }
    for (case, options, tag) in cases {
        let [train, test, each] = ["train", "test", &format!("pred_{tag}")]
            .map(|name| format!("reference/frechet/{case}/{name}.csv"));
        let sandbox = sandbox_with(&[&train, &test, &each]);
        let theirs = &expected(&format!("frechet/{case}/expected.json"))[&tag];
        let result = sandbox.json(&format!(
            "frechet fit {train} {options} --predict {test} -o out"
        ));
        assert_close(&result, &theirs["optimum"], 1e-9);
        assert_close(&result["gram"], &theirs["gram"], 1e-9);
        for column in sandbox.text(&each).lines().next().unwrap().split(',') {
            assert_close(
                &json!(sandbox.column("out/candidates.csv", column)),
                &json!(sandbox.column(&each, column)),
                1e-9,
            );
        }
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn the_covariance_average_beats_last_months_matrix() {
    let files = [
        "data/sp500.csv",
        "data/dax.csv",
        "data/cac40.csv",
        "data/nikkei_225_since_2006.csv",
    ];
    let methods =
        &sandbox_with(&files).json(&format!("frechet covariance {}", files.join(" ")))["methods"];
    assert!(
        number(&methods["average"]["mean_squared_distance"])
            <= 0.8 * number(&methods["last_period"]["mean_squared_distance"])
    );
}

#[test]
#[ignore = "needs third-party data"]
fn the_overnight_edge_on_the_nikkeis_close_is_gone_after_entry_and_costs() {
    let rest = format!(
        "covariates.sp500 = {{ path = '{}', column = 'close' }}\nsplit.test = 200\nbacktest.folds = 5\ntrading.cost_bp = 10",
        path("data/sp500.csv")
    );
    let sandbox = Sandbox::empty();
    sandbox.write("my.toml", bare("nikkei_225_since_2006", "close", &rest));
    let own = &sandbox.json("backtest -c my.toml")["trading"]["models"]["lstm"];
    let ratios =
        ["sharpe_from_origin", "sharpe_before_costs", "sharpe"].map(|key| number(&own[key]));
    assert_near(&ratios, &[6.2, 1.4, -0.3], 0.4);
}

#[test]
#[ignore = "needs third-party data"]
fn madrids_metro_is_quiet_on_christmas_day() {
    let sandbox = Sandbox::empty();
    let printed = sandbox.json(&format!(
        "forecast {} --holidays ES",
        path("suite/data/madrid_transport.csv")
    ));
    let rows = printed["forecasts"].as_array().unwrap();
    let christmas = rows
        .iter()
        .find(|row| row["series"] == "metro" && row["date"] == "2024-12-25")
        .unwrap();
    assert!(number(&christmas["forecast"]) < 1.3e6);
}

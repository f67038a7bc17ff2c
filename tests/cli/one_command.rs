//! `forecast FILE`

use crate::sandbox::*;

fn shop(days: usize) -> Sandbox {
    let mut noise = noise(0);
    Sandbox::with_file(daily(days, |row| (WEEK[row % 7] + 3.0 * noise()).round()))
}

#[test]
fn it_forecasts_a_file_and_says_how_far_to_trust_that() {
    let sandbox = shop(280);
    let said = sandbox.run("forecast y.csv").replace("\n ", "");
    assert_holds(
        &said,
        &[
            "2022-10-23",
            "seasonal-naive: RMSE",
            "80% interval held",
            "every day",
            "pretrained network",
        ],
    );
    assert!(
        sandbox
            .text("outputs/y/forecast.csv")
            .starts_with("series,origin,date,step,forecast,forecast-lo-80,")
    );
    assert_near(
        &sandbox.column("outputs/y/forecast.csv", "forecast"),
        &WEEK.repeat(2),
        4.0,
    );
}

#[test]
fn its_saved_config_goes_on_where_it_stopped() {
    let sandbox = shop(140);
    let first =
        sandbox.json("forecast y.csv --horizon 3 --levels 50 --set models.forecast.point=mean");
    let config = "-c outputs/y/experiment.toml";
    assert_eq!(
        sandbox.json(&format!("forecast {config}"))["forecasts"],
        first["forecasts"]
    );
    assert_eq!(
        sandbox.json(&format!("evaluate {config}"))["models"],
        first["test"]["models"]
    );
    assert!(first["forecasts"][2]["forecast-hi-50"].is_number());
}

#[test]
fn too_little_history_to_judge_on_is_said_and_no_refusal() {
    let sandbox = shop(200);
    sandbox.run("forecast y.csv");
    for days in [1, 3, 9] {
        sandbox.write("y.csv", daily(days, |row| 20.0 + (row % 2) as f64));
        assert_holds(
            &sandbox.run("forecast y.csv --horizon 4"),
            &["too little history"],
        );
        assert_near(
            &sandbox.column("outputs/y/forecast.csv", "forecast"),
            &[20.5; 4],
            1.5,
        );
        assert!(sandbox.column("outputs/y/forecast.csv", "forecast-hi-95")[0] > 21.0);
        assert!(!sandbox.path("outputs/y/metrics.json").exists());
        assert_holds(
            &sandbox.text("outputs/y/report.html"),
            &["too little history"],
        );
    }
}

#[test]
fn the_default_horizon_suits_the_spacing() {
    let horizon = |time: fn(usize) -> String| {
        let data = table("date,y", 100, |row| {
            format!("{},{}.5", time(row), row * row % 11)
        });
        Sandbox::with_file(data).json("forecast y.csv")["forecasts"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        horizon(|row| format!("{} {:02}:00", day(row / 24), row % 24)),
        24
    );
    assert_eq!(horizon(|row| day(7 * row).to_string()), 13);
    assert_eq!(
        horizon(|row| format!("{}-{:02}", 2000 + row / 12, row % 12 + 1)),
        12
    );
    assert_eq!(
        horizon(|row| format!("{}Q{}", 1990 + row / 4, row % 4 + 1)),
        8
    );
    assert_eq!(horizon(|row| (1900 + row).to_string()), 5);
}

#[test]
fn it_never_replaces_a_config_of_the_users() {
    let sandbox = shop(60);
    sandbox.write("experiment.toml", CONFIG);
    sandbox.fails("forecast y.csv --out .", &["experiment.toml", "--out"]);
    assert_eq!(sandbox.text("experiment.toml"), CONFIG);
}

#[test]
fn init_takes_the_same_options_and_writes_auto_first() {
    let config = &shop(140).json("init y.csv --horizon 7 --levels 90 --missing gap")["config"];
    assert_eq!(
        config["models"].as_object().unwrap().keys().next().unwrap(),
        "auto"
    );
    assert_close(
        config,
        &serde_json::json!({ "split": { "horizon": 7 }, "forecast": { "levels": [90] }, "data": { "missing": "gap" } }),
        0.0,
    );
}

#[test]
fn an_outage_in_the_test_rows_is_no_refusal() {
    let data = daily(300, |row| {
        (!(200..290).contains(&row)).then_some(WEEK[row % 7] + (row % 3) as f64)
    });
    assert_holds(
        &Sandbox::with_file(data).run("forecast y.csv"),
        &["too little history"],
    );
}

#[test]
fn levels_that_are_shares_are_refused() {
    shop(60).fails("forecast y.csv --levels 0.8,0.95", &["percentages"]);
}

#[test]
fn the_saved_config_runs_from_within_its_own_folder() {
    let sandbox = Sandbox::with_file(daily(70, |day| WEEK[day % 7] + day as f64));
    sandbox.run("forecast y.csv -o out");
    let first = sandbox.bytes("out/forecast.csv");
    let mut inside = sandbox.command("forecast -c experiment.toml");
    let done = inside.current_dir(sandbox.path("out")).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    assert_eq!(sandbox.bytes("out/forecast.csv"), first);
}

#[test]
fn init_refuses_levels_that_its_config_could_not_have() {
    let sandbox = Sandbox::with_file(daily(70, |day| WEEK[day % 7]));
    sandbox.fails("init y.csv --levels 0.8", &["levels"]);
}

#[test]
fn a_shop_that_has_closed_is_not_forecast_to_come_back() {
    let mut noise = noise(2);
    let sandbox = Sandbox::with_file(daily(44, |day| {
        if day < 30 {
            700.0 + 20.0 * noise()
        } else {
            0.0
        }
    }));
    sandbox.run("forecast y.csv --horizon 10 --totals horizon -o out");
    assert_eq!(sandbox.column("out/forecast.csv", "forecast"), [0.0; 10]);
}

#[test]
fn its_saved_models_serve_a_file_of_later_rows() {
    let sandbox = shop(140);
    sandbox.run("forecast y.csv --horizon 7");
    sandbox.write(
        "later.csv",
        daily(210, |row| (row >= 140).then_some(WEEK[row % 7])),
    );
    let found = sandbox.json("forecast -c outputs/y/experiment.toml --data later.csv");
    assert_eq!(found["forecasts"][0]["date"], day(210).to_string());
}

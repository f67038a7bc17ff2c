//! The log of issued forecasts, and `track`.

use crate::sandbox::*;

/// A longer one starts with the same rows. From day 200 on, the noise is `storm` times as large.
fn sales(days: usize, storm: f64) -> String {
    let mut noise = noise(0);
    daily(days, |day| {
        500.0 + WEEK[day % 7] + 5.0 * noise() * if day < 200 { 1.0 } else { storm }
    })
}

/// Forecasts one day on each of five, and returns what was issued.
fn five_days(sandbox: &Sandbox, storm: f64) -> Vec<f64> {
    let issue = |days: usize| {
        sandbox.write("y.csv", sales(days, storm));
        number(&sandbox.json("forecast y.csv --horizon 1")["forecasts"][0]["forecast"])
    };
    let issued = (200..205).map(issue).collect();
    sandbox.write("y.csv", sales(205, storm));
    issued
}

#[test]
fn five_daily_runs_score_exactly_the_five_forecasts_that_were_issued() {
    let sandbox = Sandbox::empty();
    let issued = five_days(&sandbox, 1.0);
    // A rerun on the last day, a run that was killed, and a forecast made with hindsight.
    sandbox.write("y.csv", sales(204, 1.0));
    sandbox.run("forecast y.csv --horizon 1");
    assert!(!sandbox.path("outputs/y/log/00006").exists());
    sandbox.write("outputs/y/log/.staging1/issue/forecast.csv", "series,orig");
    sandbox.write("y.csv", sales(202, 1.0));
    sandbox.run("forecast y.csv --horizon 1 --set models.forecast.point=mean");

    sandbox.write("y.csv", sales(205, 1.0));
    let scores = sandbox.json("track y.csv");
    assert_eq!(
        sandbox.column("outputs/y/track/predictions.csv", "forecast"),
        issued
    );
    assert_eq!(
        sandbox.column("outputs/y/track/predictions.csv", "actual"),
        sandbox.column("y.csv", "y")[200..]
    );
    assert_eq!(scores["models"]["forecast"]["intervals"]["80"]["n"], 5);
    assert_eq!(
        scores["models"]["forecast"]["against_test"]["has_fallen_off"],
        false
    );
    assert_holds(&scores["notes"].to_string(), &["issued after a later one"]);
}

#[test]
fn a_fall_in_accuracy_is_said() {
    let sandbox = Sandbox::empty();
    five_days(&sandbox, 10.0);
    assert_holds(
        &sandbox.run("track y.csv"),
        &["Its accuracy has fallen off"],
    );
}

#[test]
fn a_config_is_tracked_across_its_market_holidays() {
    let sandbox = Sandbox::with_prices();
    sandbox.fails("track -c my.toml", &["run `forecast` first"]);
    sandbox.run("train --final -c my.toml --horizon 3");
    sandbox.fails("evaluate -c my.toml", &["`track`"]);
    sandbox.run("forecast -c my.toml --horizon 3");
    assert_holds(&sandbox.run("track -c my.toml"), &["Nothing to score yet"]);
    let later = prices(0, 303);
    let mut lines: Vec<&str> = later.lines().collect();
    lines.remove(301);
    sandbox.write("prices.csv", lines.join("\n"));
    assert_eq!(sandbox.json("track -c my.toml")["models"]["lstm"]["n"], 2);
    assert_eq!(
        sandbox.column("outputs/my/track/predictions.csv", "step"),
        [1.0, 2.0]
    );
}

#[test]
fn a_numbered_panel_is_tracked_by_its_ids() {
    let file = |steps: usize| {
        table("id,step,y", 2 * steps, |row| {
            format!(
                "{},{},{}",
                ["007", "=a"][row % 2],
                row / 2,
                walk(row as u64 % 2, 70)[row / 2]
            )
        })
    };
    let sandbox = Sandbox::with_file(file(60));
    sandbox.run("forecast y.csv --horizon 2 --series id");
    sandbox.write("y.csv", file(61));
    assert_eq!(sandbox.json("track y.csv")["models"]["forecast"]["n"], 2);
}

#[test]
fn a_test_that_comes_after_the_forecast_reaches_the_log() {
    let sandbox = Sandbox::with_series(
        daily(70, |day| WEEK[day % 7] + day as f64),
        "split.test = 14\nmodels.m.kind = 'linear'",
    );
    for command in ["train --final", "forecast", "train", "forecast", "forecast"] {
        sandbox.run(&format!("{command} -c my.toml"));
    }
    assert_holds(
        &sandbox.text("outputs/my/log/00002/about.json"),
        &["by_series"],
    );
    assert!(!sandbox.path("outputs/my/log/00003").exists());
}

#[test]
fn one_shops_forecasts_are_not_scored_against_anothers_rows() {
    let shop = |name: &str, days| {
        table("date,id,y", days, |row| {
            format!("{},{name},{}", day(row), WEEK[row % 7])
        })
    };
    let sandbox = Sandbox::with_file(shop("north", 60));
    sandbox.run("forecast y.csv --series id");
    sandbox.write("y.csv", shop("south", 70));
    assert_holds(&sandbox.run("track y.csv"), &["Nothing to score yet"]);
}

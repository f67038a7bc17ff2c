//! Data on which a win would be false, or a true one lost.

use serde_json::{Value, json};

use crate::sandbox::*;

fn outcome<'a>(result: &'a Value, model: &str) -> &'a str {
    result["models"][model]["against"]["naive"]["outcome"]
        .as_str()
        .unwrap()
}

#[test]
fn a_daily_covariate_that_is_stamped_later_than_the_next_row_leaks_nothing() {
    let levels = walk(0, 401);
    let tokyo = table("date,y", 400, |row| {
        format!("{} 09:00+09:00,{}", day(row), levels[row])
    });
    let sandbox = Sandbox::with_series(
        tokyo,
        "covariates.x.path = 'x.csv'\nmodels.m.kind = 'linear'",
    );
    let with_next_value_at = |clock: &str| {
        sandbox.write(
            "x.csv",
            table("date,x", 400, |row| {
                format!("{} {clock},{}", day(row), levels[row + 1])
            }),
        );
        outcome(&sandbox.json("train --evaluate -c my.toml"), "m").to_owned()
    };
    // The same local date, but an hour after Tokyo's next row.
    assert_ne!(with_next_value_at("20:00-05:00"), "beats");
    assert_eq!(with_next_value_at("08:00+09:00"), "beats");
}

#[test]
fn naive_does_not_beat_itself_when_its_rows_have_offsets() {
    let levels = walk(0, 200);
    let time = |row: usize| format!("{} 00:00+09:00", day(row));
    let sandbox = Sandbox::with_file(table("date,y", 200, |row| {
        format!("{},{}", time(row), levels[row])
    }));
    let line = |row: usize| {
        format!(
            "{},{},{},{}",
            time(100 + row),
            time(99 + row),
            levels[100 + row],
            levels[99 + row]
        )
    };
    sandbox.write("made.csv", table("ds,cutoff,y,mine", 100, line));
    let models = &sandbox.json("score made.csv --history y.csv")["models"];
    assert_eq!(models["mine"]["mae"], models["naive"]["mae"]);
}

#[test]
fn a_bar_that_runs_up_to_the_next_open_is_no_default_feature() {
    let levels = walk(0, 401);
    let line = |row: usize| {
        let quote = levels[row];
        let next = levels[row + 1];
        format!(
            "{},{quote},{},{},{quote}",
            day(row),
            quote.max(next),
            quote.min(next)
        )
    };
    let sandbox = Sandbox::with_series(
        table("date,open,high,low,close", 400, line),
        "models.m.kind = 'linear'",
    );
    let command = "train --evaluate -c my.toml --set data.target=open";
    assert_ne!(outcome(&sandbox.json(command), "m"), "beats");
    assert_holds(&sandbox.output(command, 0).stderr, &["no default features"]);
}

#[test]
fn sensors_that_are_logged_seconds_apart_are_several_series() {
    let mut noise = noise(0);
    let line = |row: usize| {
        let hour = row / 3;
        let level = [20.0, -18.0, 70.0][row % 3];
        format!(
            "{},{} {:02}:00:{:02},{:.2}",
            ["kitchen", "freezer", "boiler"][row % 3],
            day(hour / 24),
            hour % 24,
            3 + 14 * (row % 3),
            level + noise()
        )
    };
    assert_reads(
        table("where,timestamp,value", 300, line),
        "",
        json!({ "series": 3, "spacing": "1 hour" }),
    );
}

#[test]
fn one_dormant_series_does_not_flip_a_panel() {
    let mut noise = noise(0);
    let line = |at: usize| {
        let row = at % 300;
        let sales = match at / 300 {
            5 if row < 260 => f64::from(row == 20),
            5 => WEEK[row % 7],
            size => 10f64.powi(size as i32) * WEEK[row % 7] * (1.0 + 0.03 * noise()),
        };
        format!("{},{},{sales:.0}", at / 300, day(row))
    };
    let sandbox = Sandbox::with_series(
        table("id,date,y", 1_800, line),
        "split.test = 60\nmodels.m.kind = 'linear'",
    );
    assert_eq!(
        outcome(&sandbox.json("train --evaluate -c my.toml"), "m"),
        "beats"
    );
}

#[test]
fn a_series_that_is_no_price_is_judged_against_its_strongest_baseline() {
    for (swing, strongest) in [(0.0, "smoothed-mean"), (1.0, "seasonal-naive")] {
        let mut noise = noise(0);
        let data = daily(400, |row| 100.0 + swing * WEEK[row % 7] + 5.0 * noise());
        let result = Sandbox::with_series(data, "models.m.kind = 'linear'")
            .json("train --evaluate -c my.toml");
        assert_eq!(result["strongest_baseline"], strongest);
        assert_holds(
            result["models"]["m"]["verdict"][0].as_str().unwrap(),
            &[strongest],
        );
    }
}

#[test]
fn a_forecast_named_mean_is_a_model_and_pandas_index_is_none() {
    let levels = walk(0, 101);
    let line = |row: usize| {
        format!(
            "{row},{},{},{}",
            day(row),
            levels[row + 1],
            (levels[row] + levels[row + 1]) / 2.0
        )
    };
    let result = Sandbox::with_file(table(",date,actual,mean", 100, line)).json("score y.csv");
    assert_eq!(
        Vec::from_iter(result["models"].as_object().unwrap().keys()),
        ["mean", "naive"]
    );
    assert_eq!(outcome(&result, "mean"), "beats");
}

//! Values that must not reach a model as they are written.

use serde_json::json;

use crate::sandbox::*;

const LINEAR: &str = "split = { test = 28, horizon = 7 }\nmodels.m.kind = 'linear'";

#[test]
fn a_code_for_missing_is_missing_and_said() {
    for code in [-999.0, -200.0, 9_999.0] {
        let mut noise = noise(0);
        let data = daily(
            300,
            |row| if row % 60 == 58 { code } else { 14.0 + noise() },
        );
        let sandbox = Sandbox::with_series(data, LINEAR);
        let found = sandbox.json("inspect y.csv");
        assert_eq!(found["rows"], 295);
        assert_holds(&found["warnings"].to_string(), &["code for missing"]);
        assert_near(&sandbox.points(), &[14.0; 7], 1.5);
    }
}

#[test]
fn a_spike_is_scored_as_written_and_never_echoed() {
    let mut noise = noise(0);
    let data = daily(280, |row| {
        if row == 270 {
            9_000.0
        } else {
            WEEK[row % 7] + 3.0 * noise()
        }
    });
    let sandbox = Sandbox::with_series(data, LINEAR);
    sandbox.run("train --evaluate -c my.toml");
    assert!(
        sandbox
            .column("outputs/my/predictions.csv", "actual")
            .contains(&9_000.0)
    );
    assert_near(&sandbox.points(), &WEEK, 8.0);
    assert_near(
        &sandbox.column("outputs/my/forecast.csv", "m-hi-80"),
        &WEEK,
        20.0,
    );
}

#[test]
fn a_new_level_is_no_outlier() {
    let mut noise = noise(0);
    let data = daily(280, |row| if row < 270 { 50.0 } else { 900.0 } + noise());
    let sandbox = Sandbox::with_series(data, "split.test = 28\nmodels.m.kind = 'naive'");
    assert_near(&sandbox.points(), &[900.0], 4.0);
}

#[test]
fn a_zero_among_daily_highs_and_lows_is_a_temperature() {
    let data = table("date,high,low", 40, |row| {
        format!("{},{},{}", day(row), 9 + row % 5, row % 4)
    });
    let sandbox = Sandbox::with_file(data);
    assert_close(
        &sandbox.json("inspect y.csv --target low"),
        &json!({ "rows": 40, "gaps": 0, "warnings": [] }),
        0.0,
    );
}

#[test]
fn truth_values_and_bounds_are_numbers() {
    let cells = ["TRUE", "false", "<1", "3"];
    let data = table("date,y", 4, |row| format!("{},{}", day(row), cells[row]));
    assert_reads(data, "", json!({ "rows": 4, "target": { "sum": 4.5 } }));
}

#[test]
fn a_pound_sign_in_a_windows_file_is_a_currency() {
    let text = table("Date,Sales", 30, |row| format!("{},£{row}.50", day(row)));
    assert_reads(
        encoding_rs::WINDOWS_1252.encode(&text).0,
        "",
        json!({ "target": { "sum": 450 } }),
    );
}

#[test]
fn last_rows_that_look_unfinished_are_named() {
    let said = |last: &[f64]| {
        let value = |day: usize| {
            day.checked_sub(60)
                .map_or(100.0 + WEEK[day % 7], |at| last[at])
        };
        let sandbox = Sandbox::with_file(daily(60 + last.len(), value));
        sandbox.output("forecast y.csv", 0).stderr
    };
    for last in [&[70.0][..], &[0.0, 0.0, 0.0]] {
        assert_holds(&said(last), &[&format!("from {}, lie far below", day(60))]);
    }
    assert!(!said(&[140.0]).contains("far below"));
}

#[test]
fn a_stock_split_is_named_where_the_adjusted_close_shows_it() {
    let line = |row: usize| {
        let adjusted = 50.0 + (row % 5) as f64;
        format!(
            "{},{},{adjusted}",
            day(row),
            adjusted * if row < 30 { 4.0 } else { 1.01 }
        )
    };
    let sandbox = Sandbox::with_file(table("Date,Close,Adj Close", 60, line));
    let said = sandbox.output("forecast y.csv", 0).stderr;
    assert_holds(
        &said,
        &[&format!("on 1 row ({}), as at a stock split", day(30))],
    );
}

#[test]
fn open_tickets_of_high_and_low_priority_are_no_prices() {
    let tickets = table("date,open,high,low", 70, |row| {
        let open = if row % 7 < 5 { 50 + row % 3 } else { 0 };
        format!("{},{open},{},{}", day(row), 1 + row % 4, 20 + row % 5)
    });
    let sandbox = Sandbox::with_file(tickets);
    sandbox.run("forecast y.csv --target open --horizon 7 -o out");
    assert_near(
        &sandbox.column("out/forecast.csv", "forecast"),
        &[51.0, 51.0, 51.0, 51.0, 51.0, 0.0, 0.0],
        3.0,
    );
}

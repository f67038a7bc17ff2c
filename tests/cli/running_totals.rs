//! Meter readings and other totals that only rise.

use crate::sandbox::*;

const DAYS: usize = 420;

/// Readings that grow by a noisy [`WEEK`], and start again from nothing on the day `reset`.
fn meter(reset: Option<usize>) -> Sandbox {
    let mut noise = noise(1);
    let mut reading = 900_000.0;
    Sandbox::with_file(daily(DAYS, |row| {
        if Some(row) == reset {
            reading = 0.0;
        }
        reading += (WEEK[row % 7] + 5.0 * noise()).round();
        reading
    }))
}

#[test]
fn a_meter_goes_on_at_its_usual_pace_even_after_a_reset() {
    let week_so_far: Vec<f64> = (1..=7).map(|days| WEEK[..days].iter().sum()).collect();
    for reset in [None, Some(200), Some(DAYS - 10), Some(DAYS - 2)] {
        let sandbox = meter(reset);
        let said = sandbox.run("forecast y.csv --horizon 7 -o out");
        assert_holds(&said.replace("\n ", ""), &["running total"]);
        let last = sandbox.column("y.csv", "y")[DAYS - 1];
        let added = |column: &str| -> Vec<f64> {
            let totals = sandbox.column("out/forecast.csv", column);
            totals.iter().map(|total| total - last).collect()
        };
        assert_near(&added("forecast"), &week_so_far, 20.0);
        // A week's noise has a deviation of 13.
        let width = added("forecast-hi-80")[6] - added("forecast-lo-80")[6];
        assert!((15.0..80.0).contains(&width), "{reset:?}: {width}");
    }
}

#[test]
fn its_saved_model_gives_the_same_forecast() {
    let sandbox = meter(None);
    let first = sandbox.json("forecast y.csv -o out");
    let again = sandbox.json("forecast -c out/experiment.toml");
    assert_eq!(again["forecasts"], first["forecasts"]);
}

#[test]
fn a_planned_extra_shift_raises_the_total_from_its_day_on() {
    let mut noise = noise(2);
    let mut reading = 0.0;
    let data = table("date,y,shift", 303, |row| {
        let shift = u8::from(row * row % 13 == 3 && row < 300 || row == 301);
        reading += 100.0 + 80.0 * f64::from(shift) + 3.0 * noise();
        match row < 300 {
            true => format!("{},{reading:.1},{shift}", day(row)),
            false => format!("{},,{shift}", day(row)),
        }
    });
    let sandbox = Sandbox::with_file(data);
    sandbox.run("forecast y.csv --known shift --horizon 3 -o out");
    let last = sandbox.column("y.csv", "y")[299];
    assert_near(
        &sandbox.column("out/forecast.csv", "forecast"),
        &[last + 100.0, last + 280.0, last + 380.0],
        10.0,
    );
}

#[test]
fn adding_up_readings_draws_a_warning() {
    let warned = |aggregate: &str| {
        let command = format!("forecast y.csv --every 1w --aggregate {aggregate}");
        meter(None)
            .output(&command, 0)
            .stderr
            .contains("only rises")
    };
    assert!(warned("sum"));
    assert!(!warned("last"));
    let summed = meter(None).output("forecast y.csv --totals horizon", 0);
    assert_holds(&summed.stderr, &["only rises"]);
}

#[test]
fn a_total_that_has_all_but_stopped_gets_no_bound_below_itself() {
    let mut noise = noise(3);
    let mut cases = 0.0;
    let sandbox = Sandbox::with_file(daily(200, |row| {
        let wave = (-((row as f64 - 110.0) / 45.0).powi(2)).exp();
        cases += (3_000.0 * wave * (0.15 * noise()).exp()).round();
        cases
    }));
    sandbox.run("forecast y.csv -o out");
    let lows = sandbox.column("out/forecast.csv", "forecast-lo-95");
    assert!(lows.iter().all(|&low| low >= cases), "{cases}: {lows:?}");
}

#[test]
fn a_total_to_date_starts_again_with_its_term() {
    // The first ends on 29 December 2024, and the second on 29 January 2023.
    for (term, days) in [("%Y", 1_092), ("%m", 392)] {
        let mut noise = noise(4);
        let mut total = 0.0;
        let of = |row: usize| day(row).format(term).to_string();
        let sandbox = Sandbox::with_file(daily(days, |row| {
            if of(row) != of(row.saturating_sub(1)) {
                total = 0.0;
            }
            total += (100.0 + 3.0 * noise()).round();
            total
        }));
        sandbox.run("forecast y.csv --horizon 4 -o out");
        assert_near(
            &sandbox.column("out/forecast.csv", "forecast"),
            &[total + 100.0, total + 200.0, 100.0, 200.0],
            10.0,
        );
    }
}

#[test]
fn a_series_among_meters_that_is_none_stays_a_level() {
    let mut noise = noise(5);
    let data = table("date,id,y", 3 * 140, |row| {
        let number = row / 3;
        let value = match row % 3 {
            0 => WEEK[number % 7],
            _ => 50.0 * number as f64,
        };
        format!("{},s{},{:.1}", day(number), row % 3, value + noise())
    });
    let sandbox = Sandbox::with_file(data);
    sandbox.run("forecast y.csv --horizon 7 -o out");
    let points = sandbox.column("out/forecast.csv", "forecast");
    assert_near(&points[..7], &WEEK, 4.0);
    assert_near(&points[13..14], &[50.0 * 146.0], 10.0);
}

#[test]
fn growth_that_has_turned_is_forecast_to_fall() {
    let mut noise = noise(6);
    let sandbox = Sandbox::with_file(daily(300, |row| {
        4_000.0 - 10.0 * row.abs_diff(260) as f64 + noise()
    }));
    sandbox.run("forecast y.csv --horizon 5 -o out");
    assert_near(
        &sandbox.column("out/forecast.csv", "forecast")[4..],
        &[3_560.0],
        15.0,
    );
}

#[test]
fn a_slip_in_the_last_reading_leaves_the_interval_whole() {
    let mut noise = noise(7);
    let sandbox = Sandbox::with_file(daily(300, |row| {
        (5_000.0 + 20.0 * row as f64 + noise()) * if row == 299 { 10.0 } else { 1.0 }
    }));
    sandbox.run("forecast y.csv --horizon 5 -o out");
    let last = |column: &str| sandbox.column("out/forecast.csv", column)[4];
    assert!(last("forecast-lo-80") < last("forecast") && last("forecast") < 11_200.0);
}

#[test]
fn readings_after_an_early_gap_do_not_reach_back_into_it() {
    let forecast_in_the_gap = |pace: f64| {
        let rows = table("date,id,y", 2 * 120, |row| {
            let number = row / 2;
            let value = match (row % 2, number) {
                (0, _) => format!("{}", 10 * number + number % 3),
                (_, 0 | 100) => format!("{}", 500 + number),
                (_, 1..100) => String::new(),
                _ => format!("{}", 600.0 + pace * (number - 100) as f64),
            };
            format!("{},s{},{value}", day(number), row % 2)
        });
        let sandbox = Sandbox::with_series(rows, "split.test = 30\nmodels.m.kind = 'pretrained'");
        sandbox.run("train --evaluate -c my.toml -o out");
        let origin = format!("s1,{},", day(100));
        let text = sandbox.text("out/predictions.csv");
        let row = text
            .lines()
            .skip(1)
            .position(|line| line.starts_with(&origin));
        sandbox.column("out/predictions.csv", "m")[row.unwrap()]
    };
    assert_eq!(forecast_in_the_gap(10.0), forecast_in_the_gap(40.0));
}

#[test]
fn the_last_reading_of_an_unfinished_month_is_left_out() {
    // The readings end on 26 February 2023.
    let found = meter(None).json("forecast y.csv --every 1mo --aggregate last");
    assert_eq!(found["forecasts"][0]["date"], "2023-02-01");
}

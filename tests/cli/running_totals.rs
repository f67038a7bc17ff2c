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
    for reset in [None, Some(200), Some(DAYS - 10)] {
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

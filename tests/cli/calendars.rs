//! A step is a period of the calendar, not a row.

use std::f64::consts::TAU;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index::sample;
use serde_json::json;

use crate::sandbox::*;

const YEAR: [f64; 12] = [
    80.0, 78.0, 90.0, 100.0, 120.0, 140.0, 60.0, 70.0, 100.0, 110.0, 130.0, 250.0,
];
const SHOP_HOURS: [f64; 9] = [10.0, 20.0, 40.0, 90.0, 80.0, 30.0, 25.0, 45.0, 60.0];

/// A season on a calendar.
struct Seasonal {
    pattern: &'static [f64],
    turns: usize,
    time: fn(usize) -> String,
}

const SEASONAL: [Seasonal; 4] = [
    Seasonal {
        pattern: &WEEK,
        turns: 40,
        time: |row| day(row).to_string(),
    },
    Seasonal {
        pattern: WEEK.split_at(6).0,
        turns: 40,
        time: |row| day(row / 6 * 7 + row % 6).to_string(),
    },
    Seasonal {
        pattern: &YEAR,
        turns: 16,
        time: |row| format!("{}-{:02}", 2000 + row / 12, row % 12 + 1),
    },
    Seasonal {
        pattern: &SHOP_HOURS,
        turns: 35,
        time: |row| format!("{} {:02}:00", day(row / 9), 9 + row % 9),
    },
];

/// The kinds that can follow a season.
const MODELS: &str = "[models]
lstm = { kind = 'lstm', hidden = 4, epochs = 3, ensemble = 1 }
linear.kind = 'linear'
last-turn.kind = 'seasonal-naive'
auto.kind = 'auto'
pretrained = { kind = 'pretrained', finetune = false }
ets.kind = 'ets'
theta.kind = 'theta'
arima.kind = 'arima'
both = { kind = 'combination', members = ['linear', 'last-turn'] }";

#[test]
fn removing_or_blanking_a_few_periods_leaves_every_forecast_in_phase() {
    for (
        seed,
        Seasonal {
            pattern,
            turns,
            time,
        },
    ) in (0..12).zip(SEASONAL.iter().cycle())
    {
        let season = pattern.len();
        let rows = turns * season;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut lost = sample(&mut rng, rows - 1, 4).into_vec();
        // One lies in the last turn, which a seasonal forecast copies.
        lost.push(rows - 2 - seed as usize % (season - 1));
        let mut noise = noise(seed);
        let line = |row: usize| match lost.contains(&row) {
            true if row.is_multiple_of(2) => String::new(),
            true => format!("{},", time(row)),
            false => format!("{},{:.2}", time(row), pattern[row % season] + noise()),
        };
        let sandbox = Sandbox::with_series(
            table("date,y", rows, line),
            &format!(
                "split = {{ test = {}, horizon = {season} }}\n{MODELS}",
                2 * season
            ),
        );
        let forecasts = sandbox.forecasts();
        for model in [
            "lstm",
            "linear",
            "last-turn",
            "auto",
            "pretrained",
            "ets",
            "theta",
            "arima",
            "both",
        ] {
            println!("seed {seed}, {model}");
            let points: Vec<f64> = forecasts.iter().map(|row| number(&row[model])).collect();
            assert_near(&points, pattern, 7.0);
        }
        let last = forecasts[season - 1]["date"]
            .as_str()
            .unwrap()
            .replace('T', " ");
        assert!(last.starts_with(&time(rows + season - 1)), "{last}");
    }
}

#[test]
fn a_filled_period_is_said_and_never_scored() {
    let data = daily(200, |row| {
        (row != 190).then_some(WEEK[row % 7] + (row % 3) as f64)
    });
    let sandbox = Sandbox::with_series(data, "split.test = 30\nmodels.m.kind = 'linear'");
    assert_close(
        &sandbox.json("inspect y.csv"),
        &json!({ "rows": 199, "calendar": "every day", "seasons": [7], "gaps": 1 }),
        0.0,
    );
    let said = "no value for 1 period (2022-07-12)";
    assert_holds(
        &sandbox.output("train --evaluate -c my.toml", 0).stderr,
        &[said],
    );
    assert_holds(&sandbox.text("outputs/my/report.html"), &[said]);
    // It is no origin either.
    assert_eq!(sandbox.json("evaluate -c my.toml")["models"]["m"]["n"], 28);
}

#[test]
fn a_trading_holiday_is_no_step_whatever_the_columns_name() {
    for name in ["close", "y"] {
        let levels = walk(0, 400);
        let days: Vec<_> = weekdays()
            .enumerate()
            .filter(|(at, _)| at % 37 != 5)
            .take(400)
            .collect();
        let data = table(&format!("date,{name}"), 400, |row| {
            format!("{},{}", days[row].1, levels[row])
        });
        assert_reads(
            data,
            "",
            json!({ "missing": "skip", "gaps": 0, "seasons": [] }),
        );
    }
}

#[test]
fn counts_that_may_lack_their_zeros_stop_until_told() {
    let mut noise = noise(0);
    let data = daily(400, |_| {
        Some((1.0 + 1.5 * noise()).round()).filter(|&count| count > 0.0)
    });
    let sandbox = Sandbox::with_series(data, "split.test = 30\nmodels.m.kind = 'mean'");
    sandbox.fails("train -c my.toml", &["--missing"]);
    let mean = |missing: &str| {
        let options = format!("-c my.toml --set data.missing={missing}");
        sandbox.run(&format!("train --final {options}"));
        number(&sandbox.json(&format!("forecast {options}"))["forecasts"][0]["m"])
    };
    assert_near(&[mean("zero"), mean("gap")], &[1.2, 1.9], 0.2);
}

#[test]
fn the_year_is_followed_in_daily_rows() {
    let temperature = |row: usize| 16.0 - 10.0 * (TAU * row as f64 / 365.25).cos();
    let mut noise = noise(0);
    let data = daily(1_461, |row| temperature(row) + 2.0 * noise());
    let sandbox = Sandbox::with_series(
        data,
        "split = { test = 200, horizon = 180 }\nmodels.m.kind = 'linear'",
    );
    let right: Vec<f64> = (1_461..1_641).map(temperature).collect();
    assert_near(&sandbox.points(), &right, 2.5);
}

#[test]
fn init_finds_the_quarters_of_a_short_growing_series() {
    let mut noise = noise(0);
    let line = |row: usize| {
        let trips = (100.0 + 3.0 * row as f64) * [1.3, 0.8, 0.9, 1.0][row % 4] + 3.0 * noise();
        format!("{} Q{},{trips:.1}", 2010 + row / 4, row % 4 + 1)
    };
    assert_holds(
        &Sandbox::with_file(table("quarter,trips", 28, line)).run("init y.csv"),
        &["season = 4"],
    );
}

#[test]
fn the_hour_that_the_clocks_skip_is_not_forecast() {
    // Berlin's clocks went forward on 27 March 2022, which is day 83.
    let line = |hour: usize| {
        format!(
            "{} {:02}:00,{}",
            day(73 + hour / 24),
            hour % 24,
            10 + hour % 24
        )
    };
    let sandbox = Sandbox::with_file(table("time,load", 240, line));
    sandbox.run("forecast y.csv --timezone Europe/Berlin --horizon 4 -o out");
    let forecast = sandbox.text("out/forecast.csv");
    assert_holds(&forecast, &["27T01:00:00+01:00", "27T03:00:00+02:00"]);
    assert_eq!(
        sandbox.column("out/forecast.csv", "seasonal-naive"),
        [10.0, 11.0, 13.0]
    );
}

#[test]
fn a_forecast_that_lies_wholly_in_the_skipped_hour_is_of_the_next() {
    // The last row is at 01:45 on the night when Berlin's clocks went forward.
    let line = |quarter: usize| {
        let hour = quarter / 4 % 24;
        let minute = quarter % 4 * 15;
        format!(
            "{} {hour:02}:{minute:02},{}",
            day(78 + quarter / 96),
            10 + hour
        )
    };
    let sandbox = Sandbox::with_file(table("time,load", 5 * 96 + 8, line));
    for (horizon, last) in [(1, "27T03:00:00+02:00"), (3, "27T03:30:00+02:00")] {
        let options = format!("--timezone Europe/Berlin --horizon {horizon} -o out{horizon}");
        let found = sandbox.json(&format!("forecast y.csv {options}"));
        let forecasts = found["forecasts"].as_array().unwrap();
        assert_eq!(forecasts.len(), horizon);
        assert_eq!(forecasts[horizon - 1]["date"], format!("2022-03-{last}"));
    }
}

#[test]
fn any_two_days_half_a_month_apart_are_twice_a_month() {
    for days in [[1, 15], [1, 16], [5, 20], [10, 24]] {
        let line = |row: usize| {
            format!(
                "{}-{:02}-{:02},{}",
                2020 + row / 24,
                row / 2 % 12 + 1,
                days[row % 2],
                50 + row % 5
            )
        };
        let sandbox = Sandbox::with_file(table("date,pay", 48, line));
        sandbox.run("forecast y.csv --horizon 2 -o out");
        let [first, second] = days.map(|day| format!("2022-01-{day:02}"));
        assert_holds(&sandbox.text("out/forecast.csv"), &[&first, &second]);
    }
}

#[test]
fn the_last_row_of_a_period_does_not_depend_on_the_order_of_the_series() {
    let rows = table("date,id,y", 80, |row| {
        let (shop, first_day) = if row < 40 { ("a", 100) } else { ("b", 0) };
        format!("{},{shop},{}", day(first_day + row % 40 / 2), 10 + row % 2)
    });
    let sandbox = Sandbox::with_series(
        rows,
        "data.series = 'id'\ndata.aggregate = 'last'\nsplit.test = 2\nmodels.m.kind = 'naive'",
    );
    assert_eq!(sandbox.points(), [11.0, 11.0]);
}

#[test]
fn a_meters_outage_is_a_gap_and_no_fall_in_use() {
    let reading = |hour: usize| {
        // From the afternoon of one day to the morning of the third after it.
        let hour = if hour < 36 * 24 + 14 { hour } else { hour + 66 };
        format!("{} {:02}:00,10", day(hour / 24), hour % 24)
    };
    let sandbox = Sandbox::with_series(
        table("time,y", 40 * 24 - 66 + 24, reading),
        "data.every = '1d'\ndata.aggregate = 'sum'\nsplit.test = 8\nmodels.m.kind = 'naive'",
    );
    sandbox.run("train --evaluate -c my.toml -o out");
    assert_eq!(sandbox.column("out/predictions.csv", "actual"), [240.0; 3]);
    sandbox.run("train --evaluate -c my.toml -o out --set data.missing=zero");
    assert_eq!(
        sandbox.column("out/predictions.csv", "actual")[3..7],
        [140.0, 0.0, 0.0, 160.0]
    );
}

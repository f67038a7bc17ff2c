//! Totals over the horizon and over series.

use serde_json::Value;

use crate::planning::forecast;
use crate::sandbox::*;

/// Shops in two regions, whose errors persist and are partly shared.
fn shops(days: usize) -> String {
    let mut noise = noise(5);
    let mut own = [0.0; 6];
    let mut shared = 0.0;
    table("date,shop,region,y", 6 * days, |row| {
        let shop = row % 6;
        shared = if shop == 0 {
            0.7 * shared + 5.0 * noise()
        } else {
            shared
        };
        own[shop] = 0.7 * own[shop] + 8.0 * noise();
        format!(
            "{},s{shop},{},{:.1}",
            day(row / 6),
            ["east", "west"][shop / 3],
            200.0 + shared + own[shop]
        )
    })
}

#[test]
fn totals_add_up_exactly_and_are_narrower_than_their_bounds_added() {
    let sandbox = Sandbox::with_file(shops(300));
    let points = forecast(&sandbox, "--horizon 5 --totals horizon,region");
    let totals = sandbox.column("out/totals.csv", "forecast");
    let by_date = (0..10).map(|at| {
        (0..3)
            .map(|shop| points[15 * (at / 5) + 5 * shop + at % 5])
            .sum::<f64>()
    });
    let over = |rows: usize| points.chunks(rows).map(|own| own.iter().sum::<f64>());
    assert_near(
        &totals,
        &Vec::from_iter(over(5).chain(by_date).chain(over(15))),
        1e-9,
    );
    let added: f64 = sandbox.column("out/forecast.csv", "forecast-hi-80")[..15]
        .iter()
        .sum();
    let own = sandbox.column("out/totals.csv", "forecast-hi-80")[16];
    assert!(
        totals[16] < own && own - totals[16] < 0.85 * (added - totals[16]),
        "{own} and {added}"
    );
    sandbox.fails(
        "forecast y.csv --totals regions",
        &["did you mean `region`"],
    );
}

#[test]
fn the_interval_of_a_total_covers_where_errors_persist() {
    let config = "split = { horizon = 28, test = 280, stride = 7 }\nbacktest.folds = 5\nforecast.totals = ['horizon', 'region']\nmodels.m.kind = 'linear'";
    let scores = Sandbox::with_series(shops(2_400), config).json("backtest -c my.toml");
    let own: Vec<&Value> = scores["totals"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|own| own["model"] == "m")
        .collect();
    assert_eq!(own.len(), 3);
    for own in own {
        assert!(
            (0.72..=0.88).contains(&number(&own["coverage"]["80"])),
            "{own}"
        );
    }
}

#[test]
fn a_total_never_silently_lacks_a_series() {
    let without = |last: usize| {
        let is_gone = |line: &&str| line.contains(",s0,") && line[..10] > *day(last).to_string();
        shops(200)
            .lines()
            .filter(|line| !is_gone(line))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let command = "forecast y.csv --horizon 3 --totals all";
    Sandbox::with_file(without(198)).fails(command, &["`s0` ends 1 period before"]);
    assert_holds(
        &Sandbox::with_file(without(100)).output(command, 0).stderr,
        &["in no total over series: s0"],
    );

    let gapped = shops(200)
        .lines()
        .filter(|line| !line.starts_with(&format!("{},s0", day(190))))
        .collect::<Vec<_>>()
        .join("\n");
    let sandbox = Sandbox::with_file(gapped);
    sandbox.run(command);
    assert!(
        sandbox
            .column("outputs/y/predicted_totals.csv", "actual")
            .iter()
            .all(|&total| total > 1_050.0)
    );
}

#[test]
fn a_total_that_the_file_has_is_not_counted_again() {
    let line = |row: usize| {
        let (shop, size) = [("north", 1.0), ("south", 2.0), ("Total", 3.0)][row % 3];
        format!("{},{shop},{}", day(row / 3), size * WEEK[row / 3 % 7])
    };
    let sandbox = Sandbox::with_file(table("date,shop,sales", 210, line));
    let said = sandbox
        .output("forecast y.csv --totals all --horizon 7 -o out", 0)
        .stderr;
    assert_holds(&said, &["a total already: `Total`"]);
    assert_near(
        &sandbox.column("out/totals.csv", "seasonal-naive"),
        &WEEK.map(|sales| 3.0 * sales),
        1e-9,
    );
}

#[test]
fn a_series_that_sums_the_others_is_not_counted_again_whatever_its_name() {
    let shops = table("date,shop,y", 4 * 40, |row| {
        let name = ["a", "b", "Subtotal north", "World"][row % 4];
        format!("{},{name},{}", day(row / 4), [100, 200, 300, 300][row % 4])
    });
    let sandbox = Sandbox::with_file(shops);
    forecast(&sandbox, "--horizon 1 --totals all");
    assert_near(
        &sandbox.column("out/totals.csv", "forecast"),
        &[300.0],
        1e-6,
    );
}

#[test]
fn a_series_that_a_total_lacks_is_named_in_the_results() {
    let new_shop = (96..100).map(|number| format!("{},new,west,5000\n", day(number)));
    let sandbox = Sandbox::with_series(
        shops(100) + &new_shop.collect::<String>(),
        "data.series = 'shop'\nsplit.test = 10\nforecast.totals = ['all']\nmodels.m = { kind = 'linear', window = 10 }",
    );
    sandbox.run("train --final -c my.toml");
    let notes = sandbox.json("forecast -c my.toml -o outputs/my")["data_notes"].to_string();
    for said in [notes, sandbox.text("outputs/my/report.html")] {
        assert_holds(&said, &["from the totals too: new"]);
    }
}

#[test]
fn a_total_is_known_though_one_of_its_parts_is_often_zero() {
    let data = table("date,id,y", 3 * 70, |row| {
        let number = row / 3;
        let kiosk = if number % 7 == 6 { 0.0 } else { 40.0 };
        let shop = WEEK[number % 7];
        let name = ["shop", "kiosk", "company"][row % 3];
        format!(
            "{},{name},{}",
            day(number),
            [shop, kiosk, shop + kiosk][row % 3]
        )
    });
    let sandbox = Sandbox::with_file(data);
    sandbox.run("forecast y.csv --totals all --horizon 1 -o out");
    assert_near(&sandbox.column("out/totals.csv", "forecast"), &[140.0], 5.0);
}

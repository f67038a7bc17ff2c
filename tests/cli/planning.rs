//! Known inputs and holidays.

use chrono::{Datelike, NaiveDate, Weekday};

use crate::sandbox::*;

/// Two days in thirteen, on no fixed weekday.
fn is_promoted(day: usize) -> bool {
    day * day % 13 == 1
}

fn sales(day: usize) -> f64 {
    WEEK[day % 7] * if is_promoted(day) { 1.5 } else { 1.0 }
}

/// 400 days of `y` and 7 more of `plan` alone.
fn planned(plan: impl Fn(usize) -> String) -> String {
    let mut noise = noise(1);
    table("date,y,plan", 407, |row| {
        let y = format!("{:.1}", sales(row) * (1.0 + 0.02 * noise()));
        format!(
            "{},{},{}",
            day(row),
            if row < 400 { &y } else { "" },
            plan(row)
        )
    })
}

fn flag(day: usize) -> String {
    u8::from(is_promoted(day)).to_string()
}

fn planned_sales() -> Vec<f64> {
    let right: Vec<f64> = (400..407).map(sales).collect();
    assert!((400..407).any(is_promoted));
    right
}

pub(crate) fn forecast(sandbox: &Sandbox, options: &str) -> Vec<f64> {
    sandbox.run(&format!("forecast y.csv -o out {options}"));
    sandbox.column("out/forecast.csv", "forecast")
}

#[test]
fn four_kinds_use_a_planned_promotion() {
    for kind in ["auto", "pretrained", "lstm", "linear"] {
        let config = format!("data.known = ['plan']\nsplit.horizon = 7\nmodels.m.kind = '{kind}'");
        assert_near(
            &Sandbox::with_series(planned(flag), &config).points(),
            &planned_sales(),
            12.0,
        );
    }
}

#[test]
fn a_plan_may_be_text_a_price_or_a_mark_among_blanks() {
    for [usual, special] in [["no", "Yes"], ["", "flyer"], ["", "1"], ["4.99", "3.49"]] {
        let file = planned(|day| if is_promoted(day) { special } else { usual }.to_owned());
        assert_near(
            &forecast(&Sandbox::with_file(file), "--known Plan"),
            &planned_sales(),
            12.0,
        );
    }
}

#[test]
fn a_plan_may_come_from_a_file_with_series_ids() {
    let shift = |shop: usize, day: usize| day + 3 * shop;
    let mut noise = noise(2);
    let history = table("shop,date,y", 800, |row| {
        let [shop, number] = [row / 400, row % 400];
        format!(
            "s{shop},{},{:.1}",
            day(number),
            100.0 + 50.0 * f64::from(is_promoted(shift(shop, number))) + noise()
        )
    });
    let config = "data.known = ['plan']\ncovariates.plan.path = 'plan.csv'\nsplit.horizon = 7\nmodels.m.kind = 'pretrained'";
    let sandbox = Sandbox::with_series(history, config);
    sandbox.write(
        "plan.csv",
        table("shop,date,on", 814, |row| {
            format!(
                "s{},{},{}",
                row / 407,
                day(row % 407),
                flag(shift(row / 407, row % 407))
            )
        }),
    );
    let right =
        (0..14).map(|row| 100.0 + 50.0 * f64::from(is_promoted(shift(row / 7, 400 + row % 7))));
    assert_near(&sandbox.points(), &Vec::from_iter(right), 3.0);
}

#[test]
fn what_cannot_be_known_is_refused_and_an_unused_plan_is_pointed_out() {
    let sandbox = Sandbox::with_file(planned(flag));
    sandbox.fails(
        "forecast y.csv --known plan --horizon 9",
        &["`plan`", &day(407).to_string(), &day(408).to_string()],
    );
    sandbox.fails("forecast y.csv --known y", &["`y` is the target"]);
    sandbox.fails("forecast y.csv --known plans", &["did you mean `plan`"]);
    assert_holds(
        &sandbox.output("inspect y.csv", 0).stderr,
        &["--known plan"],
    );
    sandbox.run("forecast y.csv --known plan -o out");
    assert_holds(
        &sandbox.text("out/report.html"),
        &["later values of `plan` as known"],
    );

    let values = walk(3, 203);
    for (lag, says) in [(0, "restates the target `y`,"), (1, "of 1 row before")] {
        let file = table("date,y,copy", 200, |row| {
            format!(
                "{},{},{}",
                day(row),
                values[row + 1],
                values[row + 1 - lag].ln()
            )
        });
        Sandbox::with_file(file).fails("forecast y.csv --known copy --horizon 3", &[says]);
    }
}

#[test]
fn a_useless_column_costs_at_most_one_percent() {
    let mut errors = [0.0; 2];
    for seed in 0..6 {
        let mut noise = noise(seed);
        let level = walk(10 + seed, 400);
        let drifting = walk(20 + seed, 400);
        let file = table("date,y,drifting,white,time", 400, |row| {
            format!(
                "{},{},{},{},{row}",
                day(row),
                level[row] + WEEK[row % 7] + 3.0 * noise(),
                drifting[row],
                noise()
            )
        });
        let sandbox = Sandbox::with_series(file, "split.horizon = 7\nmodels.m.kind = 'linear'");
        for (error, known) in errors.iter_mut().zip(["[]", "['drifting','white','time']"]) {
            *error += number(
                &sandbox.json(&format!(
                    "train --evaluate -c my.toml --set data.known={known}"
                ))["models"]["m"]["mae"],
            );
        }
    }
    assert!(errors[1] <= 1.01 * errors[0], "{errors:?}");
}

fn date(text: &str) -> NaiveDate {
    text.parse().unwrap()
}

/// Empty at weekends and on some American holidays, and shut on Christmas Day.
fn visits(first: &str, end: &str) -> String {
    let mut noise = noise(4);
    let days: Vec<NaiveDate> = date(first)
        .iter_days()
        .take_while(|&day| day < date(end))
        .collect();
    table("date,y", days.len(), |row| {
        let day = days[row];
        let is_nth = |month, weekday, week| {
            day.month() == month && day.weekday() == weekday && day.day0() / 7 == week
        };
        let is_off = day.weekday().number_from_monday() > 5
            || [(1, 1), (7, 4), (11, 11)].contains(&(day.month(), day.day()))
            || is_nth(11, Weekday::Thu, 3)
            || is_nth(9, Weekday::Mon, 0)
            || is_nth(1, Weekday::Mon, 2);
        let level = match (day.month(), day.day()) {
            (12, 25) => 0.0,
            _ if is_off => 200.0,
            _ => 1_000.0,
        };
        format!("{day},{:.0}", level * (1.0 + 0.03 * noise()))
    })
}

#[test]
fn each_holiday_has_its_own_effect_whether_its_country_is_named_or_found() {
    let thanksgiving = Sandbox::with_file(visits("2019-01-01", "2023-11-20"));
    for options in ["--holidays us", ""] {
        assert_near(
            &forecast(&thanksgiving, &format!("--horizon 4 {options}")),
            &[1_000.0, 1_000.0, 1_000.0, 200.0],
            80.0,
        );
    }
    assert_holds(&thanksgiving.text("out/report.html"), &["those of US"]);
    let christmas = Sandbox::with_file(visits("2019-01-01", "2023-12-25"));
    assert_near(
        &forecast(&christmas, "--horizon 2 --holidays US"),
        &[0.0, 1_000.0],
        80.0,
    );
    christmas.fails("forecast y.csv --holidays Narnia", &["two-letter code"]);
}

#[test]
fn a_first_holiday_is_not_echoed_into_the_next_week() {
    let config =
        "data.holidays = 'US'\nsplit = { horizon = 7, test = 7 }\nmodels.m.kind = 'linear'";
    let sandbox = Sandbox::with_series(visits("2023-03-01", "2023-07-05"), config);
    assert_near(&sandbox.points()[5..], &[1_000.0, 1_000.0], 80.0);
}

#[test]
fn a_file_of_events_serves_and_a_changed_past_makes_the_model_stale() {
    let events = |from: usize| {
        let days = (from..420).filter(|&number| is_promoted(number));
        "day,name\n".to_owned()
            + &days
                .map(|number| format!("{},Match\n", day(number)))
                .collect::<String>()
    };
    let sandbox = Sandbox::with_series(
        planned(flag),
        "data.holidays = 'events.csv'\nsplit.horizon = 7\nmodels.m.kind = 'linear'",
    );
    sandbox.write("events.csv", events(0));
    assert_near(&sandbox.points(), &planned_sales(), 12.0);
    sandbox.write("events.csv", events(0) + "2030-01-01,Final\n");
    sandbox.run("forecast -c my.toml");
    sandbox.write("events.csv", events(100));
    sandbox.fails("forecast -c my.toml", &["stale"]);
}

#[test]
fn future_trading_days_skip_holidays() {
    // The last row is Friday, 14 February 2020, and the Monday is Washington's Birthday.
    let open = prices(0, 33)
        .lines()
        .filter(|line| !line.starts_with("2020-01-01") && !line.starts_with("2020-01-20"))
        .collect::<Vec<_>>()
        .join("\n");
    let printed = Sandbox::with_file(open).json("forecast y.csv --horizon 1 --holidays US");
    assert_eq!(printed["forecasts"][0]["date"], "2020-02-18");
}

#[test]
fn a_model_that_read_a_covariates_future_is_stale_once_that_is_not_known() {
    let sandbox = Sandbox::with_series(
        daily(400, sales),
        "covariates.plan.path = 'plan.csv'\nmodels.m.kind = 'linear'",
    );
    let plan = |days: std::ops::Range<usize>| {
        days.map(|number| format!("{},{}\n", day(number), flag(number)))
            .collect::<String>()
    };
    sandbox.write(
        "plan.csv",
        format!("date,on\n{}{}", plan(0..401), plan(402..405)),
    );
    sandbox.run("train -c my.toml --set data.known=plan --horizon 3");
    sandbox.fails(
        "evaluate -c my.toml --horizon 3",
        &["stale", "`data.known`"],
    );
    sandbox.fails(
        "forecast -c my.toml --set data.known=plan --horizon 3",
        &[&format!("no value for {}", day(401))],
    );
}

#[test]
fn a_date_that_is_special_every_year_is_kept_through_a_leap_year() {
    let mut noise = noise(6);
    // The last row is 23 December 2024.
    let file = daily(1_086, |number| {
        if day(number).to_string().ends_with("12-25") {
            0.0
        } else {
            100.0 + 3.0 * noise()
        }
    });
    assert_near(
        &forecast(&Sandbox::with_file(file), "--horizon 3"),
        &[100.0, 0.0, 100.0],
        8.0,
    );
}

#[test]
fn a_weekly_plan_follows_order_lines_and_an_odd_price_is_pointed_out() {
    let line =
        |number: usize| format!("{},{},{}", day(number), 10 + number % 3, 4 + number / 7 % 2);
    let file = table("date,y,price", 283, line) + &format!("{},,4\n{},,400\n", day(287), day(294));
    let sandbox = Sandbox::with_file(file);
    let said = sandbox
        .output(
            "forecast y.csv --every 1w --aggregate sum --known price -o out",
            0,
        )
        .stderr;
    // The week that is under way is forecast, and not taken for a collapse.
    assert_near(
        &sandbox.column("out/forecast.csv", "forecast"),
        &[77.0; 3],
        4.0,
    );
    assert_holds(
        &said,
        &[&format!("`price` is unlike any past value on {}", day(294))],
    );
}

#[test]
fn a_plan_that_only_lists_its_days_has_none_on_the_others() {
    let config = "data.known = 'plan'\ncovariates.plan.path = 'plan.csv'\nsplit.horizon = 7\nmodels.m.kind = 'linear'";
    let sandbox = Sandbox::with_series(planned(flag).replacen("plan", "unused", 1), config);
    let days = (0..407)
        .filter(|&number| is_promoted(number))
        .map(|number| format!("{},1\n", day(number)));
    sandbox.write(
        "plan.csv",
        "date,on\n".to_owned() + &days.collect::<String>(),
    );
    assert_near(&sandbox.points(), &planned_sales(), 12.0);
}

#[test]
fn a_gathered_promotion_does_the_same_whether_written_as_words_or_numbers() {
    let forecasts = [["0", "1"], ["", "Yes"], ["No", "Yes"]].map(|words| {
        let mut noise = noise(3);
        let line = |row: usize| {
            let is_on = noise() > 0.5;
            let sales = 100.0 + 50.0 * f64::from(is_on) + noise();
            let sales = if row < 420 {
                sales.to_string()
            } else {
                String::new()
            };
            format!("{},{sales},{}", day(row), words[usize::from(is_on)])
        };
        let sandbox = Sandbox::with_file(table("date,sales,promo", 448, line));
        let options = "--known promo --every 1w --aggregate sum --horizon 4 -o out";
        assert_holds(
            &sandbox.run(&format!("forecast y.csv {options}")),
            &["effects of promo"],
        );
        sandbox.column("out/forecast.csv", "forecast")
    });
    assert_eq!(forecasts[0], forecasts[1]);
    assert_eq!(forecasts[0], forecasts[2]);
}

#[test]
fn the_zeros_that_fill_a_column_of_marks_are_said() {
    let mark = |row: usize| if row.is_multiple_of(10) { "1" } else { "" };
    let sandbox = Sandbox::with_file(table("date,y,promo", 100, |row| {
        format!("{},{},{}", day(row), WEEK[row % 7], mark(row))
    }));
    let notes = sandbox.json("inspect y.csv --known promo")["notes"].to_string();
    assert_holds(&notes, &["`promo` is empty on 90 rows"]);
}

#[test]
fn the_hint_at_planned_rows_names_columns_of_text_too() {
    let data = table("date,y,price,offer", 40, |row| {
        let sales = if row < 35 {
            WEEK[row % 7].to_string()
        } else {
            String::new()
        };
        format!("{},{sales},2.5,{}", day(row), ["none", "flyer"][row % 2])
    });
    assert_holds(
        &Sandbox::with_file(data).output("inspect y.csv", 0).stderr,
        &["--known price", "`offer`"],
    );
}

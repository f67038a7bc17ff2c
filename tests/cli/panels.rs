use serde_json::json;

use crate::sandbox::*;

/// Series `a` has 300 rows, `b` ends 10 rows earlier, and `short` has only the last 42.
fn members() -> [(&'static str, Vec<String>); 3] {
    let rows = |seed, skipped: usize, rows| {
        prices(seed, rows)
            .lines()
            .skip(1 + skipped)
            .map(str::to_owned)
            .collect()
    };
    [
        ("a", rows(0, 0, 300)),
        ("b", rows(1, 0, 290)),
        ("short", rows(2, 258, 300)),
    ]
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_prices();
    let long = members()
        .into_iter()
        .flat_map(|(name, rows)| rows.into_iter().map(move |row| format!("{name},{row}\n")));
    sandbox.write(
        "prices.csv",
        "Ticker,Date,Open,Close\n".to_owned() + &long.rev().collect::<String>(),
    );
    sandbox
}

#[test]
fn a_dated_panel_is_cut_at_one_date_and_a_short_series_is_named() {
    let sandbox = sandbox();
    sandbox.fails("train -c my.toml --set data.series=[]", &["data.series"]);
    let options = "-c my.toml --set data.series=ticker";
    assert_holds(
        &sandbox.output(&format!("train {options}"), 0).stderr,
        &["left out 1 series", "short"],
    );
    let result = sandbox.json(&format!("evaluate {options}"));
    assert_close(
        &result,
        &json!({ "series": 2, "origins": 40, "models": { "lstm": { "by_series": { "a": { "n": 40 }, "b": { "n": 30 } } } } }),
        0.0,
    );
    let own = sandbox.json(&format!(
        "train --evaluate {options} --set split.by=series --set models.lstm.local=true"
    ));
    assert_eq!(own["models"]["lstm"]["by_series"]["b"]["n"], 40);
}

#[test]
fn a_numbered_id_column_is_recognised() {
    let sandbox = Sandbox::empty();
    let rows = weekdays()
        .take(9)
        .flat_map(|date| (1..4).map(move |store| format!("{date},{store},{store}.5\n")));
    sandbox.write(
        "stores.csv",
        "date,store,sales\n".to_owned() + &rows.collect::<String>(),
    );
    assert_eq!(sandbox.json("inspect stores.csv")["series"], 3);
}

#[test]
fn a_glob_of_files_equals_the_long_table() {
    let sandbox = sandbox();
    members().iter().for_each(|(name, rows)| {
        sandbox.write(
            &format!("each/{name}.csv"),
            format!("Date,Open,Close\n{}", rows.join("\n")),
        )
    });
    sandbox.run("train --evaluate -c my.toml --set data.series=ticker -o long");
    sandbox.run("train --evaluate -c my.toml --data each/*.csv -o glob");
    assert_eq!(
        sandbox.text("long/predictions.csv"),
        sandbox.text("glob/predictions.csv")
    );
}

#[test]
fn every_command_works_on_a_panel_that_init_recognised() {
    let sandbox = sandbox();
    sandbox.write("found.toml", sandbox.run("init prices.csv"));
    assert_eq!(sandbox.json("inspect prices.csv")["series"], 3);
    assert_eq!(
        sandbox.json("backtest -c found.toml --set backtest.folds=2")["series"],
        2
    );
    sandbox.run("tune -c found.toml --set tune.hidden=[4,8]");
    sandbox.run("train --final -c found.toml");
    let forecasts = &sandbox.json("forecast -c found.toml")["forecasts"];
    assert_close(
        forecasts,
        &json!([{ "series": "a", "date": "2021-02-24" }, { "series": "b", "date": "2021-02-10" }, { "series": "short" }]),
        0.0,
    );
}

#[test]
fn ids_may_be_numbers_with_words_among_them() {
    let ids = ["130A", "6758", "7203", "9984"];
    let expected = json!({ "series": 4, "rows": 120 });
    let long = table("date,code,sales", 120, |row| {
        format!("{},{},{}", day(row % 30), ids[row / 30], row * row % 17)
    });
    assert_reads(long, "", expected.clone());

    let days = Vec::from_iter((0..30).map(|number| day(number).to_string()));
    let wide = table(&format!("code,{}", days.join(",")), 4, |row| {
        let sales = Vec::from_iter((0..30).map(|at| ((row + at * at) % 17).to_string()));
        format!("{},{}", ids[row], sales.join(","))
    });
    assert_reads(wide, "", expected);
}

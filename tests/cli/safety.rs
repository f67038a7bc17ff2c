//! No forecast from the wrong model, and no lost file.

use serde_json::json;

use crate::sandbox::*;

const CONFIG: &str = "data = { path = 'sales.csv', target = 'y' }\nmodels.m.kind = 'linear'\n";

fn shop(days: usize, level: f64) -> String {
    let mut noise = noise(0);
    daily(days, |_| level * (1.0 + 0.05 * noise()))
}

fn two_cities() -> Sandbox {
    let sandbox = Sandbox::empty();
    for (city, level) in [("tokyo", 100.0), ("osaka", 5_000.0)] {
        sandbox.write(&format!("{city}/sales.csv"), shop(300, level));
        sandbox.write(&format!("{city}/my.toml"), CONFIG);
    }
    sandbox
}

#[track_caller]
fn assert_forecasts(sandbox: &Sandbox, options: &str, level: f64) {
    assert_close(
        &sandbox.json(&format!("forecast {options}"))["forecasts"][0]["m"],
        &json!(level),
        0.1,
    );
}

#[test]
fn configs_and_files_with_one_name_keep_their_own_models() {
    let sandbox = two_cities();
    sandbox.write("kyoto/sales.csv", shop(300, 700.0));
    let experiments = [
        ("-c tokyo/my.toml", 100.0),
        ("-c osaka/my.toml", 5_000.0),
        ("-c tokyo/my.toml --data osaka/sales.csv", 5_000.0),
        ("-c tokyo/my.toml --data kyoto/sales.csv", 700.0),
    ];
    for (options, _) in experiments {
        sandbox.run(&format!("train --final {options}"));
    }
    for (options, level) in experiments {
        assert_forecasts(&sandbox, options, level);
    }
    sandbox.fails(
        "train -c osaka/my.toml -o outputs/my",
        &["another experiment", "tokyo"],
    );
    sandbox.fails(
        "forecast -c osaka/my.toml -o outputs/my",
        &["another experiment"],
    );
}

#[test]
fn a_few_recent_rows_do_not_change_a_models_calendar() {
    let months = table("date,y", 36, |row| {
        format!(
            "{}-{:02}-01,{}",
            2020 + row / 12,
            1 + row % 12,
            50 + row % 5
        )
    });
    // The shop opens daily, and its last five rows are Monday to Friday.
    let cases = [
        (months, 1, "2023-01-01"),
        (shop(306, 100.0), 5, "2022-11-05"),
    ];
    for (text, too_few, next_date) in cases {
        let sandbox = Sandbox::empty();
        sandbox.write("sales.csv", &text);
        sandbox.write("my.toml", CONFIG.replace("linear", "pretrained"));
        sandbox.run("train --final -c my.toml");
        let lines = Vec::from_iter(text.lines());
        let last = |rows: usize| format!("date,y\n{}", lines[lines.len() - rows..].join("\n"));
        let command = "forecast -c my.toml --data recent.csv";
        sandbox.write("recent.csv", last(too_few));
        sandbox.fails(command, &["not the calendar", "add earlier rows"]);
        sandbox.write("recent.csv", last(too_few + 1));
        assert_eq!(sandbox.json(command)["forecasts"][0]["date"], next_date);
    }
}

#[test]
fn forecast_refuses_changed_settings_and_restated_rows_but_takes_recent_ones() {
    let sandbox = two_cities();
    let options = "-c tokyo/my.toml --set covariates.x.path=osaka/sales.csv";
    sandbox.run(&format!("train --final {options}"));
    for (change, cause) in [
        ("models.m.window=9", "`window`"),
        ("covariates.x.delay=1d", "`delay`"),
        ("split.horizon=2", "`horizon`"),
    ] {
        sandbox.fails(
            &format!("forecast {options} --set {change}"),
            &[cause, "train --final"],
        );
    }
    let from = |first: usize, text: String| {
        "date,y\n".to_owned() + &text.lines().skip(1 + first).collect::<Vec<_>>().join("\n")
    };
    for first in [250, 302] {
        sandbox.write("recent.csv", from(first, shop(310, 100.0)));
        assert_forecasts(&sandbox, &format!("{options} --data recent.csv"), 100.0);
        sandbox.write("recent.csv", from(first, shop(310, 0.1)));
        sandbox.fails(&format!("forecast {options} --data recent.csv"), &["stale"]);
    }
    sandbox.write(
        "tokyo/sales.csv",
        shop(300, 100.0).replacen("2022-01-04,", "2022-01-04,1", 1),
    );
    sandbox.fails(
        &format!("forecast {options}"),
        &["rows that it was trained on have changed"],
    );
}

#[test]
fn the_final_fit_keeps_the_choices_that_were_judged() {
    // Only with its test rows does the series look as if it wandered.
    let mut noise = noise(0);
    let data = daily(300, |day| 100.0 + noise() + day.saturating_sub(200) as f64);
    let sandbox = Sandbox::with_series(
        data,
        "models.m = { kind = 'lstm', hidden = 4 }\nmodels.l.kind = 'linear'",
    );
    let unprompted = sandbox.json("train --final -c my.toml -o alone")["models"].take();
    let judged = sandbox.json("train -c my.toml")["models"].take();
    assert_eq!(
        unprompted,
        sandbox.json("train --final -c my.toml")["models"]
    );
    assert_eq!(unprompted["l"]["description"], judged["l"]["description"]);
    assert_holds(
        &unprompted["m"]["description"].to_string(),
        &["standard scaling"],
    );
    let file = |folder: &str| sandbox.bytes(&format!("{folder}/final/models/m.safetensors"));
    assert!(file("alone") == file("outputs/my"));
}

#[test]
fn an_input_is_never_overwritten() {
    for (name, command) in [
        ("forecast.csv", "forecast"),
        ("predictions.csv", "evaluate"),
        ("metrics.json", "train --evaluate"),
    ] {
        let sandbox = Sandbox::empty();
        sandbox.write(name, shop(300, 100.0));
        sandbox.write("my.toml", CONFIG.replace("sales.csv", name));
        sandbox.run("train -c my.toml -o .");
        sandbox.fails(
            &format!("{command} -c my.toml -o ."),
            &["would replace", name],
        );
        assert_eq!(sandbox.text(name), shop(300, 100.0));
    }
}

#[test]
fn a_model_that_is_left_out_is_named_in_every_output() {
    let sandbox = Sandbox::with_prices();
    sandbox.run("train -c my.toml");
    let stdout = sandbox
        .output("evaluate -c my.toml --set models.lstm.hidden=9", 1)
        .stdout;
    for text in [
        stdout,
        sandbox.text("outputs/my/report.html"),
        sandbox.text("outputs/my/metrics.json"),
    ] {
        assert_holds(&text, &["lstm is left out: it is stale"]);
    }
}

#[test]
fn a_failed_write_leaves_the_old_models_beside_the_old_report() {
    let sandbox = Sandbox::with_prices();
    sandbox.run("train --evaluate -c my.toml -o out");
    let outputs = || {
        ["models/lstm.safetensors", "predictions.csv"]
            .map(|name| sandbox.bytes(&format!("out/{name}")))
    };
    let before = outputs();
    std::fs::remove_file(sandbox.path("out/metrics.json")).unwrap();
    sandbox.write("out/metrics.json/in the way", "");
    sandbox.fails(
        "train --evaluate -c my.toml -o out --set seed=1",
        &["cannot write to out"],
    );
    assert!(before == outputs());
}

#[test]
fn a_damaged_model_does_not_block_an_intact_final_one() {
    let sandbox = Sandbox::with_prices();
    sandbox.run("train -c my.toml");
    sandbox.run("train --final -c my.toml");
    sandbox.write("outputs/my/models/lstm.safetensors", "damaged");
    assert_eq!(
        sandbox.json("forecast -c my.toml")["trained_until"]["lstm"],
        "2021-02-23"
    );
}

#[test]
fn limits_hold_over_all_series_and_refuse_before_any_training() {
    let rows = (0..6_000).flat_map(|series| {
        (0..30).map(move |step| format!("{series},{step},{}\n", (series + step * step) % 17))
    });
    let data = "id,step,y\n".to_owned() + &rows.collect::<String>();
    let sandbox = Sandbox::with_series(
        data,
        "data.series = 'id'\nsplit.test = 2\nmodels.quick.kind = 'linear'\nmodels.m = { kind = 'lstm', local = true }",
    );
    sandbox.fails(
        "train -c my.toml",
        &["model `m`", "weights, past the limit", "`local`"],
    );
    sandbox.fails(
        "train -c my.toml --set models.m.hidden=1 --set models.m.ensemble=20",
        &["metadata, past the limit"],
    );
    sandbox.fails(
        "backtest -c my.toml --set backtest.folds=10000",
        &["needs at least"],
    );
    assert!(!sandbox.path("outputs/my/models").exists());
}

#[test]
fn importance_is_measured_from_a_single_origin_of_each_local_model() {
    let mut noise = noise(0);
    let mut data = "id,step,x,y\n".to_owned();
    for series in 0..20 {
        let mut last = 0.0;
        for step in 0..150 {
            let next = noise();
            data += &format!("{series},{step},{next},{}\n", last + 0.1 * noise());
            last = next;
        }
    }
    let rest = "data.series = 'id'\nsplit.test = 1\nmodels.m = { kind = 'linear', local = true, features = ['x', 'y'] }";
    let importance = &Sandbox::with_series(data, rest).json("train --evaluate -c my.toml")["models"]
        ["m"]["importance"];
    assert!(
        number(&importance["x"]) > 3.0 && number(&importance["y"]) < 1.0,
        "{importance}"
    );
}

#[test]
#[cfg(unix)]
fn a_stored_job_has_the_permissions_of_any_other_file() {
    let sandbox = Sandbox::with_prices();
    sandbox.run("backtest -c my.toml --set backtest.folds=1");
    let job = std::fs::read_dir(sandbox.path("outputs/my/backtest/jobs"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        job.metadata().unwrap().permissions(),
        sandbox.path("my.toml").metadata().unwrap().permissions()
    );
}

#[test]
fn a_users_own_file_under_one_of_our_names_is_never_replaced() {
    let sandbox = Sandbox::with_series(
        daily(60, |day| WEEK[day % 7]),
        "split.test = 7\nmodels.m.kind = 'drift'",
    );
    sandbox.write("forecast.xlsx", "mine");
    sandbox.write("models/mine.pkl", "mine");
    sandbox.write("metrics.json", "{}");
    for command in ["forecast y.csv", "train -c my.toml"] {
        sandbox.fails(
            &format!("{command} -o ."),
            &["metrics.json", "no record of writing"],
        );
    }
    std::fs::remove_file(sandbox.path("metrics.json")).unwrap();
    sandbox.fails("train -c my.toml -o .", &["forecast.xlsx"]);
    assert_eq!(sandbox.text("forecast.xlsx"), "mine");
}

#[test]
fn a_users_hidden_folder_is_not_swept_away() {
    let sandbox = Sandbox::with_file(daily(60, |day| WEEK[day % 7]));
    sandbox.write("out/.staging/mine.txt", "mine");
    sandbox.run("forecast y.csv -o out");
    assert_eq!(sandbox.text("out/.staging/mine.txt"), "mine");
}

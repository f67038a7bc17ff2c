use std::fmt::Write;

use serde_json::json;

use crate::sandbox::*;

#[test]
fn the_main_job_runs_on_the_sample_in_an_empty_folder() {
    let sandbox = Sandbox::empty();
    let short = "--set models.lstm-open.epochs=3 --set models.lstm-ohlc.epochs=3";
    assert!(
        sandbox
            .run(&format!("train {short}"))
            .starts_with("Using the bundled NASDAQ sample")
    );
    let text = sandbox.run(&format!("evaluate {short}"));
    assert_holds(
        &text,
        &["nasdaq_sample.csv", "MASE", "lstm-open", "last-close"],
    );
    assert!(
        text.lines()
            .filter(|line| !line.contains("curl"))
            .all(|line| line.chars().count() <= 100),
        "{text}"
    );
    assert!(
        sandbox
            .text("outputs/sample/predictions.csv")
            .starts_with("series,origin,date,step,actual,lstm-open,lstm-open-lo-80,")
    );
    for plot in ["predictions", "changes", "loss"] {
        assert!(
            sandbox
                .bytes(&format!("outputs/sample/{plot}.png"))
                .starts_with(b"\x89PNG")
        );
    }
    assert_eq!(
        sandbox.run(&format!("evaluate {short} --json")),
        sandbox.text("outputs/sample/metrics.json")
    );
}

#[test]
fn every_shipped_config_runs() {
    let sandbox = Sandbox::empty();
    let sample = std::fs::read(format!("{REPOSITORY}/data/nasdaq_sample.csv")).unwrap();
    ["nasdaq_sample", "nikkei_225", "sp500"]
        .iter()
        .for_each(|name| sandbox.write(&format!("data/{name}.csv"), &sample));
    for entry in std::fs::read_dir(format!("{REPOSITORY}/configs")).unwrap() {
        sandbox.write(
            "configs/shipped.toml",
            std::fs::read_to_string(entry.unwrap().path())
                .unwrap()
                .replace("epochs = 8000", "epochs = 2"),
        );
        assert!(
            sandbox.json("train --evaluate -c configs/shipped.toml")["models"]
                .as_object()
                .unwrap()
                .len()
                >= 4
        );
        sandbox.run("forecast -c configs/shipped.toml");
    }
}

#[test]
fn results_keep_their_bytes_whatever_the_threads_or_the_order_of_the_models() {
    let sandbox = Sandbox::with_prices();
    let files = |options: &str| {
        let _ = std::fs::remove_dir_all(sandbox.path("out"));
        sandbox.run(&format!("train --evaluate -o out {options}"));
        ["predictions.csv", "metrics.json", "models/lstm.safetensors"]
            .map(|name| sandbox.bytes(&format!("out/{name}")))
    };
    let alone = files("-c my.toml --threads 1");
    assert!(alone == files("-c my.toml --threads 2") && alone == files("-c my.toml --threads 5"));
    sandbox.write(
        "other.toml",
        CONFIG
            .replace("[models.linear]\nkind = \"linear\"\n", "")
            .replace("[models.lstm]", "[models.a]\nkind = 'lstm'\n[models.lstm]"),
    );
    assert!(
        alone[2] == files("-c other.toml")[2] && alone[2] != files("-c my.toml --set seed=1")[2]
    );
}

#[test]
fn stale_models_are_named_and_left_out_but_appended_rows_are_fine() {
    let sandbox = Sandbox::with_prices();
    sandbox.run("train -c my.toml");
    let Printed { stdout, stderr } =
        sandbox.output("evaluate -c my.toml --set models.lstm.hidden=9", 1);
    assert_holds(&stderr, &["model `lstm`", "`hidden` changed"]);
    assert!(stdout.contains("\nlinear  ") && !stdout.contains("\nlstm  "));
    assert_eq!(
        sandbox.json("evaluate -c my.toml --set split.test=90")["models"]["naive"]["n"],
        40
    );
    sandbox.write("prices.csv", prices(0, 310));
    assert_eq!(
        sandbox.json("evaluate -c my.toml --set split.test=90")["models"]["lstm"]["n"],
        50
    );
    sandbox.write("prices.csv", prices(1, 300));
    sandbox.fails(
        "evaluate -c my.toml",
        &["rows that it was trained on have changed"],
    );
}

#[test]
fn forecast_takes_the_later_model_and_needs_only_recent_rows() {
    let sandbox = Sandbox::with_prices();
    sandbox.run("train -c my.toml --set split.horizon=3");
    assert_eq!(
        sandbox.json("forecast -c my.toml")["trained_until"]["lstm"],
        "2020-12-29"
    );
    sandbox.run("train --final -c my.toml --set split.horizon=3");
    let whole = sandbox.json("forecast -c my.toml");
    assert_close(
        &whole,
        &json!({ "origin": "2021-02-23", "trained_until": { "lstm": "2021-02-23" } }),
        0.0,
    );
    assert_eq!(whole["forecasts"][2]["date"], "2021-02-26");
    let text = prices(0, 300);
    let last = |rows: usize| {
        [
            &["Date,Open,Close"],
            &text.lines().collect::<Vec<_>>()[301 - rows..],
        ]
        .concat()
        .join("\n")
    };
    sandbox.write("prices.csv", last(70));
    let recent = sandbox.json("forecast -c my.toml");
    let first = &whole["forecasts"][0];
    assert_close(
        &recent["forecasts"][0],
        &json!({ "linear": first["linear"], "linear-hi-95": first["linear-hi-95"] }),
        0.0,
    );
    assert!(
        sandbox
            .text("outputs/my/forecast.csv")
            .starts_with("series,origin,date,step,lstm,")
    );
    sandbox.write("prices.csv", last(3));
    sandbox.fails("forecast -c my.toml", &["needs 6 recent rows"]);
    sandbox.write(
        "prices.csv",
        text.lines().step_by(5).collect::<Vec<_>>().join("\n"),
    );
    sandbox.fails("forecast -c my.toml", &["1 day apart", "1 week apart"]);
}

#[test]
fn a_covariate_that_leads_the_target_wins_and_is_named_as_the_input_that_mattered() {
    let sandbox = Sandbox::empty();
    let mut noise = noise(3);
    let mut target = "date,y\n".to_owned();
    let mut leader = "date,close\n".to_owned();
    let mut level = 100.0;
    let mut lead = 50.0;
    for date in weekdays().take(900) {
        let news = 0.01 * noise();
        lead *= news.exp();
        writeln!(target, "{date},{level}")
            .and(writeln!(leader, "{date},{lead}"))
            .unwrap();
        level *= (news + 0.003 * noise()).exp();
    }
    sandbox.write("target.csv", target);
    sandbox.write("leader.csv", &leader);
    sandbox.write("my.toml", "data = { path = 'target.csv', target = 'y' }\ncovariates.leader.path = 'leader.csv'\nmodels.lstm.kind = 'lstm'");
    let model = &sandbox.json("train --evaluate -c my.toml")["models"]["lstm"];
    assert_eq!(model["against"]["naive"]["outcome"], "beats");
    assert!(
        number(&model["importance"]["leader"]) > 1.0 && number(&model["importance"]["y"]) < 0.2,
        "{model}"
    );
    sandbox.write("leader.csv", leader.trim_end().rsplit_once('\n').unwrap().0);
    assert_holds(
        &sandbox.output("forecast -c my.toml", 0).stderr,
        &["covariate `leader` ends on"],
    );
    let delayed = sandbox.json("train --evaluate -c my.toml --set covariates.leader.delay=1d");
    assert_ne!(
        delayed["models"]["lstm"]["against"]["naive"]["outcome"],
        "beats"
    );
}

#[test]
fn init_finds_a_season_and_its_config_beats_both_baselines() {
    let sandbox = Sandbox::empty();
    let mut noise = noise(1);
    let month = |month: usize| {
        let value = (100.0 + month as f64)
            * (1.0 + 0.3 * (month as f64 * std::f64::consts::TAU / 12.0).sin())
            + 2.0 * noise();
        format!("{}-{:02},{value}\n", 2000 + month / 12, month % 12 + 1)
    };
    sandbox.write(
        "sales.csv",
        "month,sales\n".to_owned() + &(0..216).map(month).collect::<String>(),
    );
    sandbox.write("elsewhere/my.toml", sandbox.run("init sales.csv"));
    let models = &sandbox.json("train --evaluate -c elsewhere/my.toml")["models"];
    for (model, baseline) in [
        ("lstm", "naive"),
        ("lstm", "seasonal-naive"),
        ("combination", "seasonal-naive"),
    ] {
        assert!(
            number(&models[model]["mae"]) < 0.5 * number(&models[baseline]["mae"]),
            "{model} against {baseline}"
        );
    }
    assert!(
        (models["combination"]["weights"]
            .as_object()
            .unwrap()
            .values()
            .map(number)
            .sum::<f64>()
            - 1.0)
            .abs()
            < 1e-12
    );
}

#[test]
fn the_default_lstm_claims_no_skill_on_random_walks() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "my.toml",
        "data = { path = 'prices.csv', target = 'close' }\nmodels.lstm.kind = 'lstm'",
    );
    let claims = (0..40).filter(|&seed| {
        sandbox.write("prices.csv", prices(seed, 500));
        sandbox.json("train --evaluate -c my.toml")["models"]["lstm"]["against"]["naive"]["outcome"]
            == "beats"
    });
    assert!(claims.count() <= 2);
}

/// Every later release must read these files, and give the same points from them.
#[test]
fn models_of_format_version_1_give_their_recorded_forecasts() {
    for folder in ["format_1", "format_1/panel", "format_1/ticker"] {
        let sandbox = Sandbox::empty();
        for inner in ["", "models/"] {
            let entries =
                std::fs::read_dir(format!("{REPOSITORY}/tests/fixtures/{folder}/{inner}")).unwrap();
            for path in entries
                .map(|entry| entry.unwrap().path())
                .filter(|path| path.is_file())
            {
                sandbox.write(
                    &format!("{inner}{}", path.file_name().unwrap().display()),
                    std::fs::read(&path).unwrap(),
                );
            }
        }
        let mut expected: Vec<serde_json::Map<_, _>> =
            serde_json::from_str(&sandbox.text("forecasts.json")).unwrap();
        for row in &mut expected {
            row.retain(|key, _| !key.contains("-lo-") && !key.contains("-hi-"));
        }
        let forecasts = &sandbox.json("forecast -c my.toml -o .")["forecasts"];
        assert_close(forecasts, &json!(expected), 1e-6);
        assert!(
            forecasts[1]
                .as_object()
                .unwrap()
                .values()
                .all(|figure| !figure.is_null())
        );
        sandbox.run("evaluate -c my.toml -o .");
    }
}

#[test]
#[cfg(unix)]
fn bash_completes_a_commands_options() {
    let script = Sandbox::empty().run("completions bash")
        + "COMP_WORDS=(lstm-forecast train --ev); COMP_CWORD=2; _lstm__forecast lstm-forecast --ev train; echo $COMPREPLY";
    assert_eq!(
        std::process::Command::new("bash")
            .args(["-c", &script])
            .output()
            .unwrap()
            .stdout,
        b"--evaluate\n"
    );
}

#[test]
fn a_star_sets_a_key_for_every_model_that_has_it() {
    let sandbox = Sandbox::with_prices();
    let trained = sandbox.json("train -c my.toml --set models.*.window=7 --set models.*.hidden=3");
    assert_holds(
        &trained["models"]["lstm"].to_string(),
        &["window 7", "3 units"],
    );
    assert_holds(&trained["models"]["linear"].to_string(), &["window 7"]);
    sandbox.fails(
        "evaluate -c my.toml",
        &[
            "stale",
            "with --set models.*.window=7 --set models.*.hidden=3",
        ],
    );
    sandbox.fails(
        "train -c my.toml --set models.*.epoch=3",
        &["did you mean `epochs`"],
    );
    sandbox.fails(
        "train -c my.toml --set models.lsmt.epochs=3",
        &["is no model", "`lstm` and `linear`"],
    );
}

#[test]
fn train_keeps_only_the_models_that_are_current() {
    let sandbox = Sandbox::with_prices();
    let said = |options: &str| {
        sandbox
            .output(&format!("train -c my.toml {options}"), 0)
            .stderr
    };
    assert!(!said("").contains("Kept"));
    assert_holds(&said(""), &["Kept `lstm` and `linear`,"]);
    assert!(!said("--fresh").contains("Kept"));
    assert!(!said("--final").contains("Kept"));
    assert_holds(&said("--final"), &["Kept `lstm` and `linear`,"]);
    assert_holds(&said("--set models.lstm.epochs=2"), &["Kept `linear`,"]);
    sandbox.write("prices.csv", prices(0, 301));
    assert!(!said("").contains("Kept"));
}

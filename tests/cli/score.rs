use serde_json::json;

use crate::sandbox::*;

#[test]
fn our_own_predictions_with_their_history_reproduce_evaluate() {
    let sandbox = Sandbox::with_prices();
    for options in ["", "--set split.horizon=3 --set data.season=5"] {
        let mut ours =
            sandbox.json(&format!("train --evaluate -c my.toml {options}"))["models"].take();
        for model in ours.as_object_mut().unwrap().values_mut() {
            let model = model.as_object_mut().unwrap();
            model.retain(|key, _| key != "importance" && key != "description");
            // A table of forecasts has no prices to trade at.
            if model.shift_remove("after_entry").is_some() {
                model["verdict"].as_array_mut().unwrap().pop();
            }
        }
        assert_close(
            &sandbox.json("score outputs/my/predictions.csv --history prices.csv")["models"],
            &ours,
            1e-12,
        );
    }
    sandbox.fails(
        "score outputs/my/predictions.csv --history prices.csv --target close",
        &["history differs"],
    );
    sandbox.fails(
        "score outputs/my/predictions.csv -o outputs/my",
        &["another experiment"],
    );
}

#[test]
fn step_numbers_that_look_like_years_stay_step_numbers() {
    let sandbox = Sandbox::with_prices();
    let text = prices(0, 2_000);
    sandbox.write(
        "prices.csv",
        text.lines()
            .map(|line| format!("{}\n", line.split_once(',').unwrap().1))
            .collect::<String>(),
    );
    let ours = sandbox.json("train --evaluate -c my.toml");
    let theirs = sandbox.json("score outputs/my/predictions.csv --history prices.csv");
    assert_eq!(
        (&theirs["last_date"], &theirs["models"]["lstm"]["mase"]),
        (&"2000".into(), &ours["models"]["lstm"]["mase"])
    );
}

#[test]
fn a_cross_validation_table_gets_its_steps_intervals_and_a_derived_naive() {
    let sandbox = Sandbox::empty();
    let rows = [
        "a,3,2,12,11,10,13,9",
        "a,4,2,15,11,10,13,9",
        "a,5,4,14,16,15,17,13",
        "a,6,4,18,16,15,19,13",
    ];
    sandbox.write(
        "cv.csv",
        format!(
            "unique_id,ds,cutoff,y,LSTM,LSTM-lo-90,LSTM-hi-90,ETS\n{}",
            rows.join("\n")
        ),
    );
    let alone = sandbox.json("score cv.csv");
    assert_close(
        &alone,
        &json!({ "horizon": 2, "models": { "naive": { "n": 2, "mae": 2.0, "mase": null } } }),
        0.0,
    );
    assert_holds(&alone["notes"].to_string(), &["2 rows of 4 left out"]);
    sandbox.write(
        "history.csv",
        "unique_id,ds,y\na,1,8\na,2,10\nb,1,0\nb,2,5\n",
    );
    let expected = json!({ "naive": { "mae": 2.75 }, "LSTM": { "mase": 1.125, "intervals": { "90": { "coverage": 0.5 } } }, "ETS": { "is_baseline": true } });
    assert_close(
        &sandbox.json("score cv.csv --history history.csv --baseline ets")["models"],
        &expected,
        1e-12,
    );
}

#[test]
fn a_plain_table_is_scored_on_its_common_rows() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "plain.csv",
        "Date,Actual,mine,NAIVE\n2024-01-01,1,2,0\n2024-01-02,2,,1\n2024-01-03,4,7,2\n",
    );
    let text = sandbox.run("score plain.csv");
    let result = sandbox.json("score plain.csv");
    assert_holds(&text, &["1 row of 3 left out", "too short to tell"]);
    assert_close(
        &result["models"],
        &json!({ "mine": { "n": 2, "mae": 2.0 }, "NAIVE": { "mae": 1.5, "is_baseline": true } }),
        0.0,
    );
}

#[test]
fn hostile_names_stay_text() {
    let sandbox = Sandbox::empty();
    let rows = (0..30).flat_map(|day| {
        ["=1+1", "<script>"].map(|name| format!("{name},{day},{},{},5\n", day % 7, day % 5))
    });
    sandbox.write(
        "f.csv",
        "series,ds,y,<script>alert(1)</script>,@cmd\n".to_owned() + &rows.collect::<String>(),
    );
    let first = sandbox.json("score f.csv -o out");
    let page = sandbox.text("out/report.html");
    let table = sandbox.text("out/predictions.csv");
    // The page has a script of its own, and the data for it.
    assert!(
        page.matches("<script").count() == 2
            && page.contains("&lt;script&gt;")
            && !page.contains("://")
    );
    assert!(
        table
            .split([',', '\n'])
            .all(|cell| !cell.starts_with(['=', '@']))
            && table.contains("'=1+1")
    );
    assert_eq!(
        sandbox.json("score out/predictions.csv")["models"]["@cmd"]["by_series"]["=1+1"],
        first["models"]["@cmd"]["by_series"]["=1+1"]
    );
}

#[test]
fn bounds_go_with_the_model_of_their_exact_name_and_are_never_models() {
    let header = "ds,y,a_0.5,a_0.5-lo-80,a_0.5-hi-80,a_05,a_05-lo-80,a_05-hi-80,a_lower,a_upper";
    let sandbox = Sandbox::with_file(table(header, 40, |row| {
        format!("{},{},1,0,2,11,5,20,3,30", day(row), 10 + row % 3)
    }));
    let models = &sandbox.json("score y.csv")["models"];
    let coverage = |name: &str| number(&models[name]["intervals"]["80"]["coverage"]);
    assert_eq!([coverage("a_0.5"), coverage("a_05")], [0.0, 1.0]);
    assert_eq!(
        Vec::from_iter(models.as_object().unwrap().keys()),
        ["a_0.5", "a_05", "naive"]
    );
}

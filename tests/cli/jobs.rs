use std::process::Stdio;

use crate::sandbox::*;

const FOLDS: &str = "-c my.toml --set backtest.folds=3";
const SEARCH: &str = "-c my.toml --set tune.trials=6 --set tune.hidden=[2,4,8] --set tune.learning_rate={min=0.001,max=0.1,log=true} \
                      --set models.lstm.scaling=standard";

fn stored_jobs(sandbox: &Sandbox, folder: &str) -> Vec<std::path::PathBuf> {
    let paths = std::fs::read_dir(sandbox.path(folder))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.file_name().unwrap().len() == 64)
        .collect()
}

#[test]
fn a_backtests_last_fold_is_the_evaluation() {
    let sandbox = Sandbox::with_prices();
    let pooled = sandbox.json(&format!("backtest {FOLDS}"));
    let single = sandbox.json("train --evaluate -c my.toml");
    for model in ["lstm", "linear", "naive"] {
        let pooled = &pooled["models"][model];
        let single = &single["models"][model];
        assert_eq!(
            (&pooled["n"], &pooled["by_fold"]["3"]["mae"]),
            (&120.into(), &single["mae"])
        );
        let each = pooled["by_fold"]
            .as_object()
            .unwrap()
            .values()
            .map(|fold| number(&fold["mase"]));
        assert_close(&pooled["mase"], &(each.sum::<f64>() / 3.0).into(), 1e-12);
    }
    let sliding = sandbox.json(&format!("backtest {FOLDS} --set backtest.train=60"));
    assert_ne!(
        sliding["models"]["naive"]["mase"],
        pooled["models"]["naive"]["mase"]
    );
}

#[test]
fn sharded_and_resumed_runs_give_the_bytes_of_an_uninterrupted_one() {
    let sandbox = Sandbox::with_prices();
    for (command, options, file) in [
        ("backtest", FOLDS, "predictions.csv"),
        ("tune", SEARCH, "trials.json"),
    ] {
        let start = |rest: &str| {
            sandbox
                .command(&format!("{command} {options} -q {rest}"))
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
        };
        let finish = |out: &str| {
            (
                sandbox.run(&format!("{command} {options} -o {out} --json")),
                sandbox.bytes(&format!("{out}/{command}/{file}")),
            )
        };
        let whole = finish("whole");
        let shards =
            ["1/3", "2/3", "2/3"].map(|shard| start(&format!("-o sharded --shard {shard}")));
        assert!(
            shards
                .into_iter()
                .all(|mut shard| shard.wait().unwrap().success())
        );
        assert!(whole == finish("sharded"));

        let mut child = start("-o killed --threads 1");
        let store = format!("killed/{command}/jobs");
        while stored_jobs(&sandbox, &store).is_empty() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        std::fs::write(&stored_jobs(&sandbox, &store)[0], "damaged").unwrap();
        assert!(whole == finish("killed"));
    }
}

#[test]
fn a_changed_config_redoes_only_what_changed() {
    let sandbox = Sandbox::with_prices();
    let written = || {
        stored_jobs(&sandbox, "outputs/my/backtest/jobs")
            .iter()
            .map(|path| path.metadata().unwrap().modified().unwrap())
            .collect::<Vec<_>>()
    };
    sandbox.run(&format!("backtest {FOLDS}"));
    let before = written();
    sandbox.run(&format!("backtest {FOLDS} --set models.lstm.hidden=3"));
    assert!(
        before.len() == 12
            && written().len() == 15
            && before.iter().all(|time| written().contains(time))
    );
}

#[test]
fn tuning_never_sees_the_test_rows_and_its_rows_are_never_scored() {
    let sandbox = Sandbox::with_prices();
    let tuning = sandbox.json(&format!("tune {SEARCH}"));
    assert_eq!(tuning["tuned_until"], "2020-12-29");
    assert!(
        tuning["trials"][0]["mase_by_fold"]
            .as_array()
            .unwrap()
            .len()
            > tuning["trials"][5]["mase_by_fold"]
                .as_array()
                .unwrap()
                .len()
    );
    let old = prices(0, 300);
    let new = prices(9, 300);
    sandbox.write(
        "prices.csv",
        old.lines()
            .take(261)
            .chain(new.lines().skip(261))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    assert_eq!(sandbox.json(&format!("tune {SEARCH} -o again")), tuning);

    let best = "-c outputs/my/tune/best.toml";
    sandbox.run(&format!("train --evaluate {best}"));
    assert!(sandbox.path("outputs/my-best/metrics.json").exists());
    let again = sandbox.json(&format!(
        "tune {best} --set tune.clip={{min=0,max=1}} --set tune.trials=3 --set backtest.folds=2"
    ));
    assert!(
        again["tuned_until"] == "2020-12-29" && again["trials"][0]["settings"]["clip"].is_f64()
    );
    sandbox.fails(
        &format!("backtest {best} --set backtest.folds=2"),
        &["tuned on rows up to 2020-12-29"],
    );
    sandbox.fails(
        &format!("train --evaluate {best} --set split.test=41"),
        &["tuned on rows"],
    );
    assert_eq!(
        sandbox.json(&format!("tune {SEARCH} --set backtest.folds=2"))["tuned_until"],
        "2020-11-03"
    );
    sandbox.fails(
        &format!("tune {SEARCH} --set tune.budget=1m --shard 1/2"),
        &["budget"],
    );
    assert_eq!(
        sandbox.json(&format!("tune {SEARCH} --set tune.budget=0s"))["trials"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_search_can_rank_by_the_pinball_loss() {
    let tuning =
        Sandbox::with_prices().json(&format!("tune {SEARCH} --set tune.folds=1 --loss pinball"));
    let trials = tuning["trials"].as_array().unwrap();
    assert_eq!(tuning["loss"], "pinball");
    assert!(
        trials
            .iter()
            .map(|trial| number(&trial["pinball"]))
            .is_sorted()
    );
}

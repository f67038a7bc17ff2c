#![cfg(unix)]

use std::process::{Command, Stdio};
use std::time::Instant;

use crate::sandbox::*;

/// Runs the program under a shell's `limits`, and returns its errors.
fn fails_under(sandbox: &Sandbox, limits: &str, arguments: &str) -> String {
    let script = format!("{limits}; exec \"$0\" {arguments}");
    let output = Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_lstm-forecast")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_run_killed_at_any_moment_leaves_the_old_results_or_the_new() {
    let sandbox = Sandbox::with_prices();
    let results = |seed: usize| {
        sandbox.run(&format!(
            "train --evaluate -c my.toml --set seed={seed} -o {seed}"
        ));
        ["models/lstm.safetensors", "predictions.csv", "metrics.json"]
            .map(|name| (name, sandbox.bytes(&format!("{seed}/{name}"))))
    };
    let started = Instant::now();
    let old = results(0);
    let whole_run = started.elapsed();
    let new = results(1);
    for (moment, signal) in (0..16).zip(["-KILL", "-INT"].iter().cycle()) {
        old.iter()
            .for_each(|(name, bytes)| sandbox.write(&format!("0/{name}"), bytes));
        let mut child = sandbox
            .command("train --evaluate -c my.toml --set seed=1 -o 0 -q")
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(whole_run * moment / 14);
        Command::new("sh")
            .args(["-c", &format!("kill {signal} {}", child.id())])
            .status()
            .unwrap();
        child.wait().unwrap();
        for ((name, old), (_, new)) in old.iter().zip(&new) {
            assert!(
                [old, new].contains(&&sandbox.bytes(&format!("0/{name}"))),
                "{name}"
            );
        }
    }
    assert!(
        results(0) == old
            && std::fs::read_dir(sandbox.path("0"))
                .unwrap()
                .all(|entry| !entry
                    .unwrap()
                    .file_name()
                    .to_string_lossy()
                    .contains("staging"))
    );
}

#[test]
fn a_full_disk_or_an_unwritable_folder_leaves_the_old_results() {
    let sandbox = Sandbox::with_prices();
    sandbox.run("train --evaluate -c my.toml -o out");
    let outputs = || {
        [
            "metrics.json",
            "predictions.csv",
            "models/linear.safetensors",
        ]
        .map(|name| sandbox.bytes(&format!("out/{name}")))
    };
    let before = outputs();
    // A limit on file size fails a write halfway, as a full disk does.
    for command in ["train --set seed=1", "evaluate --set split.test=30"] {
        assert_holds(
            &fails_under(
                &sandbox,
                "trap '' XFSZ; ulimit -f 4",
                &format!("{command} -c my.toml -o out"),
            ),
            &["cannot write to out"],
        );
        assert!(before == outputs());
    }
    sandbox.fails(
        "train -c my.toml -o prices.csv/out",
        &["cannot write to prices.csv/out"],
    );
}

#[test]
fn two_runs_into_one_folder_leave_one_runs_models() {
    let sandbox = Sandbox::with_prices();
    for _ in 0..4 {
        let start = |seed| {
            sandbox
                .command(&format!("train --evaluate -c my.toml -q --set seed={seed}"))
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
        };
        assert!(
            [0, 1]
                .map(start)
                .into_iter()
                .all(|mut child| child.wait().unwrap().success())
        );
        let is_whole = |seed| {
            sandbox
                .command(&format!("evaluate -c my.toml --set seed={seed}"))
                .output()
                .unwrap()
                .status
                .success()
        };
        assert!(is_whole(0) != is_whole(1));
    }
}

#[test]
fn models_from_runs_with_different_cutoffs_are_not_scored_together() {
    let sandbox = Sandbox::with_prices();
    sandbox.run("train -c my.toml");
    sandbox.write("prices.csv", prices(0, 310));
    sandbox.fails(
        "train -c my.toml --set models.lstm.learning_rate=1e30",
        &["NaN"],
    );
    sandbox.fails("evaluate -c my.toml", &["model `lstm`", "earlier run"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = Sandbox::with_prices();
    let mut child = sandbox
        .command("train --evaluate -c my.toml")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    assert!(child.wait().unwrap().success() && sandbox.path("outputs/my/metrics.json").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_network_too_large_for_a_memory_cap_is_refused() {
    let options = "train -c my.toml --threads 2 --set models.lstm.hidden=3000";
    assert_holds(
        &fails_under(&Sandbox::with_prices(), "ulimit -v 2000000", options),
        &["GB of memory", "`hidden`"],
    );
}

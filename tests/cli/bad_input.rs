use crate::sandbox::*;

#[test]
fn bad_input_gets_one_clear_message_and_earlier_outputs_stay() {
    let sandbox = Sandbox::with_prices();
    sandbox.fails("evaluate -c my.toml", &["run `train` first"]);
    sandbox.run("train --evaluate -c my.toml");
    let outputs = || {
        ["metrics.json", "models/lstm.safetensors"]
            .map(|name| sandbox.bytes(&format!("outputs/my/{name}")))
    };
    let before = outputs();
    let cases: [(&str, &[&str]); 9] = [
        ("--data absent.csv", &["absent.csv"]),
        ("--set data.target=opn", &["prices.csv", "`opn`", "`Open`"]),
        (
            "--set split.test=290 --set models.lstm.window=20",
            &["300 rows", "`lstm` needs at least 311"],
        ),
        ("--set models.lstm.hiden=3", &["`hidden`"]),
        (
            "--set models.lstm.dropout=1",
            &["models.lstm.dropout", "below 1"],
        ),
        ("--set models.lstm.hidden=1000000", &["limit of 4096"]),
        (
            "--set models.lstm.hidden=4096",
            &["weights, past the limit"],
        ),
        (
            "--set models.lstm.learning_rate=1e30",
            &["model `lstm`", "NaN"],
        ),
        (
            "--set split.test_from=2030-01-01",
            &["test_from", "2021-02-23"],
        ),
    ];
    for (options, parts) in cases {
        sandbox.fails(&format!("train -c my.toml {options}"), parts);
        assert!(before == outputs(), "{options}");
    }
    sandbox.fails("train -c absent.toml", &["absent.toml"]);
    #[cfg(not(feature = "cuda"))]
    sandbox.fails("train -c my.toml --device cuda", &["--features cuda"]);
    for usage in [
        "train --bogus",
        "backtest --shard 0/2",
        "train --set seed",
        "train --threads 0",
    ] {
        sandbox.output(usage, 2);
    }
}

#[test]
fn one_failing_model_does_not_discard_the_others() {
    let sandbox = Sandbox::with_prices();
    sandbox.fails(
        "train --evaluate -c my.toml --set models.lstm.learning_rate=1e30",
        &["model `lstm`"],
    );
    assert_eq!(
        sandbox.column("outputs/my/predictions.csv", "linear").len(),
        40
    );
}

#[test]
fn a_damaged_or_newer_model_file_is_refused() {
    let sandbox = Sandbox::with_prices();
    let name = "outputs/my/models/lstm.safetensors";
    sandbox.run("train -c my.toml");
    let whole = sandbox.bytes(name);
    let flipped = |at: usize, bits: u8| {
        let mut bytes = whole.clone();
        bytes[at] ^= bits;
        bytes
    };
    let version = whole
        .windows(17)
        .position(|window| window == br#"format_version\":"#)
        .unwrap()
        + 17;
    let spread = (0..whole.len())
        .step_by(whole.len() / 15)
        .map(|at| (flipped(at, 1), "lstm.safetensors"));
    for (bytes, cause) in [
        (whole[..whole.len() / 2].to_vec(), "truncated"),
        (flipped(whole.len() - 1, 1), "checksum"),
        (flipped(version, 1), "newer"),
    ]
    .into_iter()
    .chain(spread)
    {
        sandbox.write(name, bytes);
        sandbox.fails("evaluate -c my.toml", &["lstm.safetensors", cause]);
    }
}

#[test]
fn another_data_file_gets_its_own_output_folder() {
    let sandbox = Sandbox::with_prices();
    sandbox.write("other.csv", prices(1, 200));
    sandbox.run("train -c my.toml --data other.csv");
    assert!(
        sandbox.path("outputs/my-other/models").exists() && !sandbox.path("outputs/my").exists()
    );
}

#[test]
fn a_combination_outlives_a_member_and_names_it() {
    let sandbox = Sandbox::with_prices();
    let options = "--set models.lstm.learning_rate=1e30 --set models.both={kind='combination',members=['lstm','linear']}";
    let output = sandbox.output(&format!("train --evaluate -c my.toml {options}"), 1);
    assert_holds(&output.stderr, &["leaves out its member `lstm`"]);
    assert_holds(
        &sandbox.text("outputs/my/report.html"),
        &["leaves out its member `lstm`"],
    );
    let column = |name| sandbox.column("outputs/my/predictions.csv", name);
    assert_eq!(column("both"), column("linear"));
}

#[test]
fn few_rows_that_would_make_too_many_are_refused_at_once() {
    let shops = |number: usize| {
        table("date,id,y", 3 * number, |row| {
            format!("{},s{},{}", day(row % 3), row / 3, row % 5)
        })
    };
    let late = (0..3).map(|number| format!("{},late,1\n", day(60_000 + number)));
    let sandbox = Sandbox::with_file(shops(2_000) + &late.collect::<String>());
    sandbox.fails(
        "forecast y.csv --missing zero",
        &["periods, past the limit"],
    );
    sandbox.write("y.csv", shops(26_000));
    sandbox.fails(
        "forecast y.csv --horizon 2000",
        &["past the limit", "lower the horizon"],
    );
}

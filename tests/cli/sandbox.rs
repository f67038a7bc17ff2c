//! An empty folder to run the program in, and data of our own making.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use chrono::{Datelike, NaiveDate};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

pub(crate) const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub(crate) const CONFIG: &str = r#"[data]
path = "prices.csv"
target = "open"
[split]
test = 40
[models.lstm]
kind = "lstm"
hidden = 8
epochs = 5
ensemble = 2
[models.linear]
kind = "linear"
"#;

pub(crate) struct Sandbox(tempfile::TempDir);

pub(crate) struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub(crate) fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `prices.csv` and [`CONFIG`] as `my.toml`.
    pub(crate) fn with_prices() -> Self {
        let sandbox = Self::empty();
        sandbox.write("prices.csv", prices(0, 300));
        sandbox.write("my.toml", CONFIG);
        sandbox
    }

    /// With `data` as `y.csv`, and a `my.toml` that forecasts its `y` and goes on with `rest`.
    pub(crate) fn with_series(data: impl AsRef<[u8]>, rest: &str) -> Self {
        let sandbox = Self::empty();
        sandbox.write("y.csv", data);
        sandbox.write(
            "my.toml",
            format!("data.path = 'y.csv'\ndata.target = 'y'\n{rest}"),
        );
        sandbox
    }

    /// With `data` as `y.csv`, and nothing else.
    pub(crate) fn with_file(data: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::empty();
        sandbox.write("y.csv", data);
        sandbox
    }

    /// The model `m`'s forecasts, from a fit on all rows.
    pub(crate) fn points(&self) -> Vec<f64> {
        self.forecasts()
            .iter()
            .map(|row| number(&row["m"]))
            .collect()
    }

    /// Fits `my.toml` on all rows, and returns its forecasts.
    pub(crate) fn forecasts(&self) -> Vec<Value> {
        self.run("train --final -c my.toml");
        self.json("forecast -c my.toml")["forecasts"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// A column of a CSV file; NaN for an empty cell.
    pub(crate) fn column(&self, name: &str, column: &str) -> Vec<f64> {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        let at = reader
            .headers()
            .unwrap()
            .iter()
            .position(|label| label == column)
            .unwrap();
        reader
            .records()
            .map(|record| record.unwrap()[at].parse().unwrap_or(f64::NAN))
            .collect()
    }

    /// Arguments are separated by spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lstm-forecast"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command
    }

    pub(crate) fn output(&self, arguments: &str, status: i32) -> Printed {
        let Output {
            status: actual,
            stdout,
            stderr,
        } = self.command(arguments).output().unwrap();
        let stdout = String::from_utf8(stdout).unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert_eq!(actual.code(), Some(status), "{arguments}\n{stdout}{stderr}");
        Printed { stdout, stderr }
    }

    pub(crate) fn run(&self, arguments: &str) -> String {
        self.output(arguments, 0).stdout
    }

    pub(crate) fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// Expects exit status 1, and a message that holds each of `parts`.
    pub(crate) fn fails(&self, arguments: &str, parts: &[&str]) {
        assert_holds(&self.output(arguments, 1).stderr, parts);
    }
}

#[track_caller]
pub(crate) fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn assert_close(ours: &Value, theirs: &Value, tolerance: f64) {
    match (ours, theirs) {
        (Value::Number(_), Value::Number(_)) => {
            assert!(
                (number(ours) - number(theirs)).abs() <= tolerance * number(theirs).abs().max(1.0),
                "{ours} against {theirs}"
            );
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter()
                .zip(theirs)
                .for_each(|(ours, theirs)| assert_close(ours, theirs, tolerance));
        }
        (Value::Object(_), Value::Object(theirs)) => theirs
            .iter()
            .for_each(|(key, theirs)| assert_close(&ours[key], theirs, tolerance)),
        _ => assert_eq!(ours, theirs),
    }
}

#[track_caller]
pub(crate) fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

pub(crate) fn noise(seed: u64) -> impl FnMut() -> f64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || rng.sample(rand_distr::StandardNormal)
}

pub(crate) fn weekdays() -> impl Iterator<Item = NaiveDate> {
    NaiveDate::from_ymd_opt(2020, 1, 1)
        .unwrap()
        .iter_days()
        .filter(|date| date.weekday().number_from_monday() <= 5)
}

/// A random walk of opens and closes. A longer one from the same seed starts with the same rows.
pub(crate) fn prices(seed: u64, rows: usize) -> String {
    let mut noise = noise(seed);
    let mut close = 1_000.0;
    let mut text = "Date,Open,Close\n".to_owned();
    for date in weekdays().take(rows) {
        let open = close * (0.005 * noise()).exp();
        close = open * (0.01 * noise()).exp();
        writeln!(text, "{date},{open:.2},{close:.2}").unwrap();
    }
    text
}

/// A day of a calendar that starts on Monday, 3 January 2022.
pub(crate) fn day(number: usize) -> NaiveDate {
    NaiveDate::from_ymd_opt(2022, 1, 3).unwrap() + chrono::Days::new(number as u64)
}

/// A shop's sales, from Monday.
pub(crate) const WEEK: [f64; 7] = [100.0, 100.0, 110.0, 120.0, 160.0, 220.0, 50.0];

/// A file of `date,y`, with a row for each day that has a value.
pub(crate) fn daily<V: Into<Option<f64>>>(
    days: usize,
    mut value: impl FnMut(usize) -> V,
) -> String {
    let row = |number| Some(format!("{},{}\n", day(number), value(number).into()?));
    "date,y\n".to_owned() + &(0..days).filter_map(row).collect::<String>()
}

/// A header, and a line for each number below `rows`.
pub(crate) fn table(header: &str, rows: usize, line: impl FnMut(usize) -> String) -> String {
    let lines: Vec<String> = (0..rows).map(line).collect();
    format!("{header}\n{}\n", lines.join("\n"))
}

/// Expects `inspect` with these options to give at least `expected`.
#[track_caller]
pub(crate) fn assert_reads(data: impl AsRef<[u8]>, options: &str, expected: Value) {
    let found = Sandbox::with_file(data).json(&format!("inspect y.csv {options}"));
    assert_close(&found, &expected, 1e-9);
}

#[track_caller]
pub(crate) fn assert_near(ours: &[f64], right: &[f64], tolerance: f64) {
    let is_near = ours
        .iter()
        .zip(right)
        .all(|(ours, right)| (ours - right).abs() <= tolerance);
    assert!(
        is_near && ours.len() == right.len(),
        "{ours:?} against {right:?}"
    );
}

pub(crate) fn walk(seed: u64, rows: usize) -> Vec<f64> {
    let mut noise = noise(seed);
    let levels = (0..rows).scan(500.0, |level, _| {
        *level += noise();
        Some(*level)
    });
    levels.collect()
}

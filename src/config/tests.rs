use std::path::Path;

use super::*;
use crate::data::{Source, TestRows};
use crate::keys::Document;

const CONFIG: &str = "[data]\npath = 'a.csv'\ntarget = 'y'\n[split]\ntest = 5\n[models.b]\nkind = \
                      'lstm'\n[models.a]\nkind = 'linear'\n";

fn config(text: &str, assignments: &[&str]) -> anyhow::Result<Config> {
    let mut document = Document::parse("my.toml", text.to_owned(), Path::new("folder"))?;
    assignments
        .iter()
        .try_for_each(|assignment| document.assign(assignment, crate::config::set))?;
    Config::new(document)
}

#[test]
fn models_keep_their_written_order() {
    let names: Vec<String> = config(CONFIG, &["models.0.kind=mean"])
        .unwrap()
        .models
        .into_iter()
        .map(|model| model.name)
        .collect();
    assert_eq!(names, ["b", "a", "0"]);
}

#[test]
fn written_paths_start_at_the_config_and_set_paths_at_the_shell() {
    assert_eq!(
        config(CONFIG, &["data.season=2"]).unwrap().data.source,
        Source::File("folder/a.csv".into())
    );
    assert_eq!(
        config(CONFIG, &["data.path=b.csv"]).unwrap().data.source,
        Source::File("b.csv".into())
    );
}

#[test]
fn setting_a_test_date_replaces_the_test_length() {
    let test = config(CONFIG, &["split.test_from=2025-01-23"])
        .unwrap()
        .split
        .test;
    assert_eq!(test, TestRows::From("2025-01-23".parse().unwrap()));
}

#[test]
fn errors_name_the_place_and_the_remedy() {
    let error = |extra: &str, assignments: &[&str]| {
        config(&format!("{CONFIG}{extra}"), assignments)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        error("windw = 3", &[]),
        "my.toml, line 10: `models.a.windw` is an unknown key\nhelp: did you mean `window`?"
    );
    assert!(
        error("", &["models.b.hidden=1000000"])
            .starts_with("--set models.b.hidden=1000000: `models.b.hidden` must be")
    );
    assert!(error("", &["models.b.loss=hubber"]).ends_with("did you mean `huber`?"));
    assert!(error("window = ", &[]).starts_with("my.toml, line 10"));
    for name in ["'../escape'", "'a/b'", "Naive", "x-lo-80", "A"] {
        assert!(
            error(&format!("[models.{name}]\nkind = 'mean'"), &[]).contains("line 10"),
            "{name}"
        );
    }
}

#[test]
fn any_assignment_is_taken_or_refused_with_its_origin() {
    let seeds = [
        "models.b.head=[4, 9223372036854775807]",
        "models.b.scaling={divide_by=1e308}",
        "split.test_from=2025-01-23T09:00:00Z",
        "covariates.x={path='é',delay='99999w'}",
        "tune.hidden={min=1,max=9,log=true}",
        "models.c={kind='combination',members=['c','b']}",
    ];
    for assignment in crate::testing::mutations(&seeds) {
        if let Err(error) = config(CONFIG, &[&assignment]) {
            assert!(
                error.to_string().starts_with("--set") || error.to_string().starts_with("my.toml"),
                "{assignment}: {error}"
            );
        }
    }
}

#[test]
fn the_reference_describes_every_key() {
    let reference = include_str!("../../docs/config.md");
    let mut keys: Vec<String> = crate::models::registry::keys().into_keys().collect();
    for table in [
        "",
        "data.",
        "covariates.x.",
        "split.",
        "forecast.",
        "backtest.",
        "tune.",
    ] {
        // An unknown key that resembles none is answered with a list of the table's keys.
        let error = config(CONFIG, &[&format!("{table}qqqq=1")])
            .unwrap_err()
            .to_string();
        let listed = error.split_once("choose from").unwrap().1;
        keys.extend(listed.split('`').skip(1).step_by(2).map(str::to_owned));
    }
    for key in keys {
        let is_row = reference.contains(&format!("| `{key}` |"));
        assert!(
            is_row || reference.contains(&format!("## `[{key}")),
            "{key}"
        );
    }
}

//! The `[models.NAME]` tables. Each kind reads its own keys.

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use toml::Value;

use crate::keys::{Document, Section};
use crate::limits;
use crate::models::{ModelSpec, registry};
use crate::words::{list, plain, suggestion};

/// Baselines that may be members without a table of their own.
const BUILT_IN: [&str; 4] = ["naive", "last-close", "seasonal-naive", "smoothed-mean"];

/// The columns that `score` takes for something else than a model.
const COLUMNS: [&str; 7] = [
    "series", "origin", "date", "step", "actual", "fold", "index",
];

/// Sets a key of a config. `models.*.KEY` sets it for every model whose kind has it.
pub(crate) fn set(document: &mut Document, path: &[&str], value: Value, cause: &str) -> Result<()> {
    let ["models", "*", key, rest @ ..] = path else {
        return document.set(path, value, cause);
    };
    let models = document
        .table
        .get("models")
        .and_then(Value::as_table)
        .into_iter()
        .flatten();
    let keys = models.map(|(name, model)| {
        (
            name.clone(),
            registry::keys_of(model.get("kind").and_then(Value::as_str)),
        )
    });
    let keys: IndexMap<String, Vec<String>> = keys.collect();
    let names: Vec<&String> = keys
        .iter()
        .filter(|(_, own)| own.iter().any(|own| own == key))
        .map(|(name, _)| name)
        .collect();
    let known = IndexSet::<&String>::from_iter(keys.values().flatten());
    ensure!(
        !names.is_empty(),
        "{cause}: no model has the key `{key}`\nhelp: {}",
        suggestion(key, &Vec::from_iter(known))
    );
    names.into_iter().try_for_each(|name| {
        document.set(
            &[&["models", name, key], rest].concat(),
            value.clone(),
            cause,
        )
    })
}

pub(super) fn read_all(models: &Section) -> Result<Vec<ModelSpec>> {
    let names = models.keys();
    let mut specs = Vec::new();
    for (index, name) in names.iter().enumerate() {
        check_name(name, &names[..index]).map_err(|problem| models.error(name, problem))?;
        let table = models.child(name)?;
        if !models.is_written(name) && table.value("kind").is_none() {
            let others = names
                .iter()
                .filter(|&other| other != name)
                .map(|other| format!("`{other}`"));
            let problem = format!(
                "is no model\n\
                 help: the models are {}, and `*` stands for all; a new one needs its `kind`",
                list(others, limits::MODELS)
            );
            return Err(models.error(name, &problem));
        }
        let mut model = registry::read(name, &table)?;
        let members = model
            .spec
            .members()
            .iter()
            .map(|name| member(name, &table, models));
        model.members = members.collect::<Result<_>>()?;
        specs.push(model);
    }
    Ok(specs)
}

fn member(name: &str, owner: &Section, models: &Section) -> Result<ModelSpec> {
    if BUILT_IN.contains(&name) {
        return registry::with_defaults(name);
    }
    let refuse =
        |problem: &str| owner.error("members", &format!("names `{name}`, which {problem}"));
    let table = models.child(name)?;
    if !table.exists() {
        let known = [models.keys(), BUILT_IN.to_vec()].concat();
        return Err(refuse(&format!(
            "is no model\nhelp: {}",
            suggestion(name, &known)
        )));
    }
    let member = registry::read(name, &table)?;
    if !member.spec.members().is_empty() {
        return Err(refuse(
            "is itself a combination\nhelp: list its members instead",
        ));
    }
    Ok(member)
}

/// A model's name becomes a file's and a column's, on any system.
fn check_name(name: &str, earlier: &[&str]) -> Result<(), &'static str> {
    let interval = name
        .rsplit('-')
        .nth(1)
        .is_some_and(|bound| ["lo", "hi"].contains(&bound));
    let allowed = |c: char| c.is_alphanumeric() || "-_+. ".contains(c);
    match name {
        _ if interval
            || BUILT_IN
                .iter()
                .chain(&COLUMNS)
                .any(|reserved| plain(reserved) == plain(name)) =>
        {
            Err("is a reserved name\nhelp: rename the model")
        }
        _ if !name.starts_with(char::is_alphanumeric)
            || !name.chars().all(allowed)
            || name.len() > 100
            || name.ends_with(' ') =>
        {
            Err("is not a usable name\n\
                 help: start with a letter or digit, and use at most 100 letters, digits, spaces \
                 and - _ + .")
        }
        _ if earlier
            .iter()
            .any(|other| other.to_lowercase() == name.to_lowercase()) =>
        {
            Err("differs from another model's name only in case")
        }
        _ => Ok(()),
    }
}

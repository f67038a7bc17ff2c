//! The `[models.NAME]` tables. Each kind reads its own keys.

use anyhow::Result;

use crate::keys::Section;
use crate::models::{ModelSpec, registry};
use crate::words::{plain, suggestion};

/// Baselines that may be members without a table of their own.
const BUILT_IN: [&str; 4] = ["naive", "last-close", "seasonal-naive", "smoothed-mean"];

/// The columns that `score` takes for something else than a model.
const COLUMNS: [&str; 7] = [
    "series", "origin", "date", "step", "actual", "fold", "index",
];

pub(super) fn read_all(models: &Section) -> Result<Vec<ModelSpec>> {
    let names = models.keys();
    let mut specs = Vec::new();
    for (index, name) in names.iter().enumerate() {
        check_name(name, &names[..index]).map_err(|problem| models.error(name, problem))?;
        let table = models.child(name)?;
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
            Err(
                "is not a usable name\nhelp: start with a letter or digit, and use at most 100 letters, digits, spaces and - _ + .",
            )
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

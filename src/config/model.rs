//! The `[models.NAME]` tables.

use anyhow::Result;

use super::section::{Section, whole};
use crate::limits;
use crate::models::{BatchSize, Decoder, InputSpec, LinearSpec, LstmSpec, Scaling, Spec};
use crate::nn::{Loss, Schedule};
use crate::words::{plain, suggestion};

pub(super) const INPUT_KEYS: [&str; 5] = ["kind", "features", "window", "scaling", "local"];
pub(super) const LSTM_KEYS: [&str; 18] = [
    "rows_per_step",
    "hidden",
    "layers",
    "head",
    "skip",
    "decoder",
    "dropout",
    "loss",
    "epochs",
    "patience",
    "batch_size",
    "learning_rate",
    "schedule",
    "weight_decay",
    "clip",
    "validation",
    "refit",
    "ensemble",
];
pub(super) const OTHER_KEYS: [&str; 3] = ["penalty", "season", "members"];

/// The baselines, and the columns that `score` takes for something else than a model.
const RESERVED: [&str; 10] = [
    "naive",
    "last-close",
    "seasonal-naive",
    "series",
    "origin",
    "date",
    "step",
    "actual",
    "fold",
    "index",
];

type Reader = fn(&Section, &Section) -> Result<Spec>;

const KINDS: [(&str, Reader); 6] = [
    ("lstm", |model, _| lstm(model)),
    ("linear", |model, _| linear(model)),
    ("drift", |model, _| {
        model.allow(&["kind"]).map(|()| Spec::Drift)
    }),
    ("mean", |model, _| {
        model.allow(&["kind"]).map(|()| Spec::Mean)
    }),
    ("seasonal-naive", |model, _| {
        model.allow(&["kind", "season"])?;
        Ok(Spec::SeasonalNaive {
            season: model.count("season", 1..=limits::WINDOW)?,
        })
    }),
    ("combination", combination),
];

pub(super) fn read_all(models: &Section) -> Result<Vec<(String, Spec)>> {
    let names = models.keys();
    let read = |(index, &name): (usize, &&str)| {
        check_name(name, &names[..index]).map_err(|problem| models.error(name, problem))?;
        Ok((name.to_owned(), read(&models.child(name)?, models)?))
    };
    names.iter().enumerate().map(read).collect()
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
            || RESERVED
                .iter()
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

fn read(model: &Section, models: &Section) -> Result<Spec> {
    model.allow(&[&INPUT_KEYS[..], &LSTM_KEYS, &OTHER_KEYS].concat())?;
    model.required("kind", model.choice("kind", &KINDS)?)?(model, models)
}

fn inputs(model: &Section) -> Result<InputSpec> {
    let scaling = if model.value("scaling").is_some_and(toml::Value::is_table) {
        let table = model.child("scaling")?;
        table.allow(&["divide_by"])?;
        Some(Scaling::DivideBy(table.required(
            "divide_by",
            table.number("divide_by", "a number above 0", |n| n > 0.0)?,
        )?))
    } else {
        let named = [
            ("relative", Some(Scaling::Relative)),
            ("window", Some(Scaling::Window)),
            ("standard", Some(Scaling::Standard)),
            ("auto", None),
        ];
        model.choice("scaling", &named)?.flatten()
    };
    Ok(InputSpec {
        features: model.names("features")?,
        window: model.count("window", 1..=limits::WINDOW)?,
        local: model.flag("local")?.unwrap_or(false),
        scaling,
    })
}

fn linear(model: &Section) -> Result<Spec> {
    model.allow(&[&INPUT_KEYS[..], &["penalty"]].concat())?;
    Ok(Spec::Linear(LinearSpec {
        inputs: inputs(model)?,
        penalty: model.number("penalty", "a number from 0 up", |n| n >= 0.0)?,
    }))
}

fn lstm(model: &Section) -> Result<Spec> {
    model.allow(&[&INPUT_KEYS[..], &LSTM_KEYS].concat())?;
    let share = |key| {
        model.number(key, "a share from 0 to below 1", |n| {
            (0.0..1.0).contains(&n)
        })
    };
    let size = |key| model.number(key, "a number from 0 up", |n| n >= 0.0);
    let widths = format!(
        "a list of at most {} widths, each from 1 to the limit of {}",
        limits::LAYERS,
        limits::HIDDEN
    );
    Ok(Spec::Lstm(Box::new(LstmSpec {
        inputs: inputs(model)?,
        rows_per_step: model.count("rows_per_step", 1..=limits::WINDOW)?,
        hidden: model.count("hidden", 1..=limits::HIDDEN)?,
        layers: model.count("layers", 1..=limits::LAYERS)?,
        head: model.get("head", &widths, |value| {
            let widths = value
                .as_array()
                .filter(|widths| widths.len() <= limits::LAYERS)?;
            widths
                .iter()
                .map(|width| whole(width).filter(|width| (1..=limits::HIDDEN).contains(width)))
                .collect()
        })?,
        skip: model.flag("skip")?,
        decoder: model.choice(
            "decoder",
            &[("direct", Decoder::Direct), ("lstm", Decoder::Lstm)],
        )?,
        dropout: share("dropout")?,
        loss: model.choice(
            "loss",
            &[
                ("mse", Loss::Mse),
                ("mae", Loss::Mae),
                ("huber", Loss::Huber),
            ],
        )?,
        epochs: model.count("epochs", 1..=limits::EPOCHS)?,
        patience: model.count("patience", 1..=limits::EPOCHS)?,
        batch_size: model.get(
            "batch_size",
            "\"full\" or a whole number from 1 up",
            |value| match value.as_str() {
                Some(word) => word.eq_ignore_ascii_case("full").then_some(BatchSize::Full),
                None => whole(value).filter(|&rows| rows > 0).map(BatchSize::Rows),
            },
        )?,
        learning_rate: model.number("learning_rate", "a number above 0", |n| n > 0.0)?,
        schedule: model.choice(
            "schedule",
            &[
                ("constant", Schedule::Constant),
                ("cosine", Schedule::Cosine),
            ],
        )?,
        weight_decay: size("weight_decay")?,
        clip: size("clip")?,
        validation: share("validation")?,
        refit: model.flag("refit")?,
        ensemble: model.count("ensemble", 1..=limits::ENSEMBLE)?,
    })))
}

fn combination(model: &Section, models: &Section) -> Result<Spec> {
    model.allow(&["kind", "members"])?;
    let member = |name: String| {
        let other = models.child(&name)?;
        let kind = other.value("kind").and_then(toml::Value::as_str);
        let spec = match name.as_str() {
            "naive" => Spec::Naive,
            "last-close" => Spec::LastClose,
            "seasonal-naive" => Spec::SeasonalNaive { season: None },
            _ if !other.exists() => {
                let known = [models.keys(), RESERVED[..3].to_vec()].concat();
                return Err(model.error(
                    "members",
                    &format!(
                        "names `{name}`, which is no model\nhelp: {}",
                        suggestion(&name, &known)
                    ),
                ));
            }
            _ if kind.is_some_and(|kind| kind.eq_ignore_ascii_case("combination")) => {
                return Err(model.error(
                    "members",
                    &format!("names `{name}`, which is itself a combination\nhelp: list its members instead"),
                ));
            }
            _ => read(&other, models)?,
        };
        Ok((name, spec))
    };
    let members = model.required("members", model.names("members")?)?;
    Ok(Spec::Combination {
        members: members.into_iter().map(member).collect::<Result<_>>()?,
    })
}

//! The options of the commands that run a config.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use toml::{Table, Value};

use super::console::Console;
use super::folders::{experiment_name, out_folder, stem};
use super::options::{AheadArgs, DataArgs};
use crate::config::Config;
use crate::data::Source;
use crate::experiment::plan::Plan;
use crate::experiment::{Experiment, Folder, Owner, real_path};
use crate::keys::{Document, items};
use crate::nn::Device;
use crate::words::plain;

const DEFAULT_CONFIG: &str = "configs/nikkei.toml";

/// What `forecast FILE` saves its config as.
pub(super) const SAVED_CONFIG: &str = "experiment.toml";

const SAMPLE_NOTICE: &str = "\
Using the bundled NASDAQ sample, since data/nikkei_225.csv is absent. To get the Nikkei file:
  curl --create-dirs -o data/nikkei_225.csv \
https://raw.githubusercontent.com/azukiimo/qiita/a66699ae28993cd197bf3980766adf8c2738af2a/data/nikkei_225.csv\n";

#[derive(Args)]
pub(super) struct ExperimentArgs {
    /// The experiment's config [default: configs/nikkei.toml, or its built-in copy]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A data file to use in place of `data.path`
    #[arg(long, value_name = "FILE")]
    data: Option<String>,
    /// Sets any config key, as in --set split.test=250 (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<String>,
    #[command(flatten)]
    ahead: AheadArgs,
    /// Where models and results go [default: outputs/<the config's name>]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where to train: cpu, cuda or wgpu
    #[arg(long, default_value = "cpu")]
    device: Device,
}

fn assignment(text: &str) -> Result<String, &'static str> {
    text.contains('=')
        .then(|| text.to_owned())
        .ok_or("expected KEY=VALUE, as in split.test=250")
}

/// An experiment, and the folder that its results belong in.
pub(super) struct Opened<'a> {
    pub experiment: Experiment<'a>,
    pub out: Folder,
    /// Under `--data` without `--out`, the folder of the config with its own data.
    pub plain_out: Option<Folder>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Fit,
    /// Saved models are checked against the rows, so they may serve another file of the same data.
    UseModels,
}

impl ExperimentArgs {
    pub(super) fn open<'a>(&self, purpose: Purpose, console: &'a Console) -> Result<Opened<'a>> {
        let path = self.config.as_deref().unwrap_or(Path::new(DEFAULT_CONFIG));
        let mut document = self.document(path)?;
        let written = document.written_path(&["data", "path"]);
        self.apply_overrides(&mut document)?;
        let mut config = Config::new(document)?;

        let plain_owner = Owner {
            config: Some(path.to_owned()),
            data: Vec::new(),
        };
        let plain_name = experiment_name(path);
        let mut owner = plain_owner.clone();
        let mut name = plain_name.clone();
        if let Source::File(file) = config.data.source.clone() {
            if written.as_deref().map(real_path) != Some(real_path(&file)) {
                name = format!("{name}-{}", stem(&file));
                owner.data.push(file);
            } else if self.config.is_none() && self.data.is_none() && !file.exists() {
                console.preface(SAMPLE_NOTICE)?;
                config.data.source = Source::Sample;
                name = "sample".to_owned();
            }
        }
        let inputs = [config.data.inputs(), vec![path.to_owned()]].concat();
        let home = match self.out {
            None => home_of_saved(path, &inputs)?,
            Some(_) => None,
        };
        let plain_out = (self.out.is_none() && owner != plain_owner).then(|| match &home {
            Some(home) => Ok(home.clone()),
            None => Folder::new(
                plain_owner.default_folder(&plain_name),
                plain_owner,
                &inputs,
            ),
        });
        let out = match &self.out {
            _ if let Some(home) = home.filter(|_| owner.data.is_empty()) => home,
            Some(out) if purpose == Purpose::UseModels => {
                Folder::new(out.clone(), owner.or_sibling_in(out), &inputs)?
            }
            Some(out) => Folder::new(out.clone(), owner, &inputs)?,
            None => Folder::new(owner.default_folder(&name), owner, &inputs)?,
        };
        Ok(Opened {
            experiment: Experiment::load(config, self.device, console)?,
            plain_out: plain_out.transpose()?,
            out,
        })
    }

    /// The experiment that judges `auto` on `file`, with no config.
    pub(super) fn open_file<'a>(
        &self,
        file: &Path,
        options: DataArgs,
        console: &'a Console,
    ) -> Result<Opened<'a>> {
        let spec = options.spec(file.to_owned());
        let out =
            out_folder(self.out.as_ref(), &stem(file), &[file.to_owned()])?.sparing(&spec.inputs());
        let plan = Plan::of(&spec, self.ahead.horizon.map(usize::from))?;
        let mut document = Document::parse(SAVED_CONFIG, plan.config, Path::new(""))?;
        let planned = document.table.get("data").cloned();
        self.apply_overrides(&mut document)?;
        let config = Config::new(document)?;
        let is_same_data = config.document.table.get("data") == planned.as_ref()
            && config.data.covariates.is_empty()
            && config.totals.columns.is_empty()
            && config
                .models
                .iter()
                .all(|model| model.named_features().next().is_none());
        let experiment = match is_same_data {
            true => Experiment::on(plan.data, config, self.device, console)?,
            false => Experiment::load(config, self.device, console)?,
        };
        Ok(Opened {
            experiment,
            out,
            plain_out: None,
        })
    }

    /// `file`, read as it was when `forecast` was last given it, unless `options` say otherwise.
    pub(super) fn reopen_file<'a>(
        &self,
        file: &Path,
        options: DataArgs,
        console: &'a Console,
    ) -> Result<Opened<'a>> {
        let out = out_folder(self.out.as_ref(), &stem(file), &[file.to_owned()])?;
        let saved = out.path().join(SAVED_CONFIG);
        if options != DataArgs::default() || !saved.exists() {
            return self.open_file(file, options, console);
        }
        let mut document = Document::read(&saved)?;
        document.set(
            &["data", "path"],
            (*file.to_string_lossy()).into(),
            &file.display().to_string(),
        )?;
        self.apply_overrides(&mut document)?;
        Ok(Opened {
            experiment: Experiment::load(Config::new(document)?, self.device, console)?,
            out,
            plain_out: None,
        })
    }

    fn document(&self, path: &Path) -> Result<Document> {
        if self.config.is_some() || path.exists() {
            return Document::read(path);
        }
        let text = include_str!("../../configs/nikkei.toml").replace("\"../data/", "\"data/");
        Document::parse("the built-in nikkei.toml", text, Path::new(""))
    }

    fn apply_overrides(&self, document: &mut Document) -> Result<()> {
        let written = document.table.clone();
        for assignment in &self.set {
            document.assign(assignment, crate::config::set)?;
        }
        follow_target(document, &written);
        if !self.ahead.levels.is_empty() {
            document.set(
                &["forecast", "levels"],
                self.ahead.levels.clone().into(),
                "--levels",
            )?;
        }
        if !self.ahead.totals.is_empty() {
            document.set(
                &["forecast", "totals"],
                self.ahead.totals.clone().into(),
                "--totals",
            )?;
        }
        if let Some(horizon) = self.ahead.horizon {
            document.set(
                &["split", "horizon"],
                i64::from(horizon).into(),
                "--horizon",
            )?;
        }
        if let Some(data) = &self.data {
            document.set(
                &["data", "path"],
                data.as_str().into(),
                &format!("--data {data}"),
            )?;
        }
        Ok(())
    }
}

/// When the command line changes the target, the new one takes the old one's place among each
/// model's written features, so that no model is left to forecast one column from another alone.
fn follow_target(document: &mut Document, written: &Table) {
    let target = |table: &Table| Some(table.get("data")?.get("target")?.as_str()?.to_owned());
    let Some((old, new)) = target(written).zip(target(&document.table)) else {
        return;
    };
    let is = |feature: &Value, name: &str| {
        feature
            .as_str()
            .is_some_and(|own| plain(own) == plain(name))
    };
    let models = document
        .table
        .get_mut("models")
        .and_then(Value::as_table_mut);
    for (name, model) in models.into_iter().flatten() {
        let before = written
            .get("models")
            .and_then(|models| models.get(name)?.get("features"));
        let Some(features) = model
            .get_mut("features")
            .filter(|features| Some(&**features) == before)
        else {
            continue;
        };
        if !items(features).iter().any(|feature| is(feature, &new)) {
            let follow = |feature: &Value| {
                if is(feature, &old) {
                    new.as_str().into()
                } else {
                    feature.clone()
                }
            };
            *features = Value::Array(items(features).iter().map(follow).collect());
        }
    }
}

/// A config that `forecast FILE` saved goes on in the folder that it was saved in.
fn home_of_saved(config: &Path, inputs: &[PathBuf]) -> Result<Option<Folder>> {
    let whole = Path::new(".").join(config);
    let Some(home) = whole.parent().filter(|_| config.ends_with(SAVED_CONFIG)) else {
        return Ok(None);
    };
    Owner::without_config_in(home)
        .map(|owner| Folder::new(home.to_owned(), owner, inputs))
        .transpose()
}

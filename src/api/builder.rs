//! An experiment's settings, given in code.

use anyhow::Result;
use toml::Value;

use super::{Data, Experiment};
use crate::config;
use crate::config::Config;
use crate::keys::Document;

/// Collects the keys of a config. [`Builder::build`] checks them as it would a file's.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    data: Data,
    keys: Vec<Setting>,
}

#[derive(Clone, Debug)]
struct Setting {
    path: Vec<String>,
    value: Value,
}

impl Experiment {
    /// Starts an experiment on `data`, with no config file. It needs at least one model.
    pub fn builder(data: Data) -> Builder {
        let target = data.target.clone();
        Builder {
            data,
            keys: Vec::new(),
        }
        .set("data.target", target)
    }
}

impl Builder {
    /// Adds a model of a kind such as `"lstm"`, with its defaults.
    pub fn model(mut self, name: &str, kind: &str) -> Self {
        self.keys.push(Setting {
            path: ["models", name, "kind"].map(String::from).into(),
            value: kind.into(),
        });
        self
    }

    /// How many rows ahead to forecast.
    pub fn horizon(self, rows: u32) -> Self {
        self.set("split.horizon", rows)
    }

    /// How many of the last rows are scored, and not trained on.
    pub fn test(self, rows: u32) -> Self {
        self.set("split.test", rows)
    }

    /// The central intervals to give, in percent.
    pub fn levels(self, levels: &[f64]) -> Self {
        self.set("forecast.levels", levels.to_vec())
    }

    /// The column that tells several series apart.
    pub fn series(self, column: &str) -> Self {
        self.set("data.series", column)
    }

    /// Sets any key of the config reference, as in `set("models.lstm.hidden", 16)`.
    pub fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.keys.push(Setting {
            path: key.split('.').map(String::from).collect(),
            value: value.into(),
        });
        self
    }

    /// Checks the settings, and loads the data.
    pub fn build(self) -> Result<Experiment> {
        let mut document = Document::empty("the experiment");
        for Setting { path, value } in self.keys {
            let path: Vec<&str> = path.iter().map(String::as_str).collect();
            config::set(&mut document, &path, value, "the experiment")?;
        }
        Experiment::new(Config::with_source(document, Some(self.data.source))?, None)
    }
}

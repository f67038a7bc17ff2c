//! The keys that say what a model on windows sees. `None` leaves a choice to the training rows.

use anyhow::Result;

use super::Scaling;
use crate::data::Panel;
use crate::keys::Section;
use crate::limits;
use crate::models::contract::Needs;

#[derive(Clone, Debug)]
pub(crate) struct InputSpec {
    features: Option<Vec<String>>,
    pub window: Option<usize>,
    pub scaling: Option<Scaling>,
    /// One model a series, not one across all.
    pub local: bool,
}

impl InputSpec {
    pub(crate) fn read(keys: &Section) -> Result<Self> {
        Ok(Self {
            features: keys.names("features")?,
            window: keys.count("window", 1..=limits::WINDOW)?,
            scaling: scaling(keys, "scaling")?,
            local: keys.switch("local")?,
        })
    }

    /// A window, and one example's outcomes.
    pub(crate) fn needs(&self, horizon: usize) -> Needs {
        Needs {
            window: self.window.unwrap_or(1),
            outcomes: horizon,
        }
    }

    pub(crate) fn named_features(&self) -> &[String] {
        self.features.as_deref().unwrap_or_default()
    }

    pub(crate) fn columns(&self, panel: &Panel) -> Result<Vec<usize>> {
        match &self.features {
            Some(names) => panel.positions(names),
            None => Ok(panel.default_features.to_vec()),
        }
    }
}

fn scaling(keys: &Section, key: &str) -> Result<Option<Scaling>> {
    if !keys.value(key).is_some_and(toml::Value::is_table) {
        let named = [
            ("relative", Scaling::Relative),
            ("window", Scaling::Window),
            ("standard", Scaling::Standard),
        ];
        return keys.choice_or_auto(key, &named);
    }
    let table = keys.child(key)?;
    let divisor = table.number("divide_by", "a number above 0", |n| n > 0.0)?;
    table.finish()?;
    Ok(Some(Scaling::DivideBy(
        table.required("divide_by", divisor)?,
    )))
}

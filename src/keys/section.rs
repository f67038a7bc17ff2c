//! Reads one table of a config key by key, with errors that say where and what is allowed.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Error, Result, anyhow};
use indexmap::IndexMap;
use toml::{Table, Value};

use super::Document;
use crate::data::{DAY, Time};
use crate::sorting;
use crate::words::{excerpt, list, suggestion};

/// A table that remembers which keys were asked of it, so that each key is spelt only where it
/// is read.
pub(crate) struct Section<'a> {
    document: &'a Document,
    path: Vec<String>,
    table: Option<&'a Table>,
    asked: RefCell<IndexMap<String, Key>>,
}

/// What reading a key showed about it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Key {
    /// Whether it takes any number, not only whole ones.
    pub is_real: bool,
    /// Whether it was written, but only to say what leaving it out says.
    is_default: bool,
}

impl<'a> Section<'a> {
    pub(crate) fn root(document: &'a Document) -> Self {
        Self {
            document,
            path: Vec::new(),
            table: Some(&document.table),
            asked: RefCell::default(),
        }
    }

    pub(crate) fn exists(&self) -> bool {
        self.table.is_some()
    }

    fn path_of(&self, key: &str) -> Vec<String> {
        self.path.iter().cloned().chain([key.to_owned()]).collect()
    }

    /// "file, line 3: `a.b` " followed by `problem`.
    pub(crate) fn error(&self, key: &str, problem: &str) -> Error {
        let path = self.path_of(key);
        anyhow!(
            "{}: `{}` {problem}",
            self.document.locate(&path),
            path.join(".")
        )
    }

    /// The keys asked for so far.
    pub(crate) fn asked(&self) -> IndexMap<String, Key> {
        self.asked.borrow().clone()
    }

    /// Fails on a key that was never asked for.
    pub(crate) fn finish(&self) -> Result<()> {
        let asked = self.asked.borrow();
        let mut written = self.table.into_iter().flat_map(Table::keys);
        let Some(unknown) = written.find(|key| !asked.contains_key(*key)) else {
            return Ok(());
        };
        let help = suggestion(unknown, &Vec::from_iter(asked.keys()));
        Err(self.error(unknown, &format!("is an unknown key\nhelp: {help}")))
    }

    /// The values that differ from leaving their key out.
    pub(crate) fn settings(&self) -> Table {
        let asked = self.asked.borrow();
        let set = asked.iter().filter(|(_, key)| !key.is_default);
        set.filter_map(|(name, _)| Some((name.clone(), self.table?.get(name)?.clone())))
            .collect()
    }

    fn note(&self, key: &str, change: impl FnOnce(&mut Key)) {
        change(self.asked.borrow_mut().entry(key.to_owned()).or_default());
    }

    /// The keys in the order in which they were written, then those set afterwards.
    pub(crate) fn keys(&self) -> Vec<&'a str> {
        let mut keys: Vec<&str> = self
            .table
            .into_iter()
            .flat_map(Table::keys)
            .map(String::as_str)
            .collect();
        sorting::by_key(&mut keys, |key| {
            let place = self.document.place(&self.path_of(key));
            (place.depth <= self.path.len(), place.offset)
        });
        keys
    }

    /// Whether the config's text has it, and not only an override.
    pub(crate) fn is_written(&self, key: &str) -> bool {
        self.document.place(&self.path_of(key)).depth > self.path.len()
    }

    pub(crate) fn len(&self) -> usize {
        self.table.map_or(0, Table::len)
    }

    pub(crate) fn value(&self, key: &str) -> Option<&'a Value> {
        self.note(key, |_| {});
        self.table?.get(key)
    }

    /// The key's value through `convert`; `expected` completes "must be".
    pub(crate) fn get<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = |value: &Value| {
            self.error(
                key,
                &format!("must be {expected}, not {}", excerpt(&value.to_string())),
            )
        };
        self.value(key)
            .map(|value| convert(value).ok_or_else(|| wrong(value)))
            .transpose()
    }

    pub(crate) fn child(&self, key: &str) -> Result<Self> {
        Ok(Self {
            document: self.document,
            path: self.path_of(key),
            table: self.get(key, "a table", Value::as_table)?,
            asked: RefCell::default(),
        })
    }

    pub(crate) fn required<T>(&self, key: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.error(key, "is missing"))
    }

    pub(crate) fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.get(key, "true or false", Value::as_bool)
    }

    /// A flag that is off by default.
    pub(crate) fn switch(&self, key: &str) -> Result<bool> {
        let is_on = self.flag(key)?.unwrap_or(false);
        self.note(key, |key| key.is_default = !is_on);
        Ok(is_on)
    }

    pub(crate) fn text(&self, key: &str) -> Result<Option<String>> {
        self.get(key, "a name in quotes", name)
    }

    pub(crate) fn names(&self, key: &str) -> Result<Option<Vec<String>>> {
        self.get(
            key,
            "a list of different names, such as [\"a\", \"b\"]",
            |value| {
                let names: Vec<String> = items(value).iter().map(name).collect::<Option<_>>()?;
                let different: std::collections::HashSet<String> =
                    names.iter().map(|name| name.to_lowercase()).collect();
                (!names.is_empty() && different.len() == names.len()).then_some(names)
            },
        )
    }

    /// Names, of which there may be none.
    pub(crate) fn list(&self, key: &str) -> Result<Option<Vec<String>>> {
        let is_empty = self.value(key).is_some_and(|value| items(value).is_empty());
        if is_empty {
            Ok(Some(Vec::new()))
        } else {
            self.names(key)
        }
    }

    /// A path that this key holds.
    pub(crate) fn resolve(&self, key: &str, path: &str) -> PathBuf {
        self.document.resolve(&self.path_of(key), path)
    }

    pub(crate) fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        Ok(self.text(key)?.map(|path| self.resolve(key, &path)))
    }

    pub(crate) fn count(&self, key: &str, range: RangeInclusive<usize>) -> Result<Option<usize>> {
        let expected = format!(
            "a whole number from {} to the limit of {}",
            range.start(),
            range.end()
        );
        self.get(key, &expected, |value| {
            whole(value).filter(|number| range.contains(number))
        })
    }

    pub(crate) fn number(
        &self,
        key: &str,
        expected: &str,
        allowed: fn(f64) -> bool,
    ) -> Result<Option<f64>> {
        self.note(key, |key| key.is_real = true);
        self.get(key, expected, |value| {
            real(value).filter(|&number| allowed(number))
        })
    }

    pub(crate) fn choice<T: Clone>(&self, key: &str, options: &[(&str, T)]) -> Result<Option<T>> {
        let names: Vec<&str> = options.iter().map(|option| option.0).collect();
        let expected = format!(
            "one of {}",
            list(names.iter().map(|name| format!("\"{name}\"")), names.len())
        );
        let Some(given) = self.get(key, &expected, Value::as_str)? else {
            return Ok(None);
        };
        match options
            .iter()
            .find(|option| option.0.eq_ignore_ascii_case(given))
        {
            Some(option) => Ok(Some(option.1.clone())),
            None => Err(self.error(
                key,
                &format!(
                    "cannot be \"{}\"\nhelp: {}",
                    excerpt(given),
                    suggestion(given, &names)
                ),
            )),
        }
    }

    /// One of `options`, or `"auto"` for none of them.
    pub(crate) fn choice_or_auto<T: Clone>(
        &self,
        key: &str,
        options: &[(&str, T)],
    ) -> Result<Option<T>> {
        let named = options
            .iter()
            .map(|(name, value)| (*name, Some(value.clone())));
        let options: Vec<_> = named.chain([("auto", None)]).collect();
        let chosen = self.choice(key, &options)?.flatten();
        self.note(key, |key| key.is_default = chosen.is_none());
        Ok(chosen)
    }

    pub(crate) fn time(&self, key: &str) -> Result<Option<Time>> {
        self.get(
            key,
            "a date such as 2025-01-23, or a step number",
            |value| match value {
                Value::String(text) => text.parse().ok(),
                other => other.to_string().parse().ok(),
            },
        )
    }

    /// In microseconds.
    pub(crate) fn duration(&self, key: &str) -> Result<Option<i64>> {
        self.get(
            key,
            "a duration such as \"2d\" (units: s, m, h, d, w)",
            |value| {
                let units = [
                    ('s', DAY / 86_400),
                    ('m', DAY / 1_440),
                    ('h', DAY / 24),
                    ('d', DAY),
                    ('w', 7 * DAY),
                ];
                let text = value
                    .as_str()
                    .or((value.as_integer() == Some(0)).then_some("0s"))?
                    .trim();
                let (number, unit) = units
                    .into_iter()
                    .find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)))?;
                let ticks = number.trim().parse::<f64>().ok()? * unit as f64;
                (0.0..1e17).contains(&ticks).then_some(ticks as i64)
            },
        )
    }
}

/// A column may be named by a number.
fn name(value: &Value) -> Option<String> {
    value
        .as_str()
        .map(str::to_owned)
        .or_else(|| value.as_integer().map(|number| number.to_string()))
        .filter(|name| !name.trim().is_empty())
}

pub(crate) fn whole(value: &Value) -> Option<usize> {
    value.as_integer()?.try_into().ok()
}

pub(crate) fn real(value: &Value) -> Option<f64> {
    value
        .as_float()
        .or(value.as_integer().map(|number| number as f64))
        .filter(|number| number.is_finite())
}

/// A list's items. A lone value is a list of one.
pub(crate) fn items(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), |items| items)
}

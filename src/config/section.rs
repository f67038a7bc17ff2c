//! Reads one table of a config key by key, with errors that say where and what is allowed.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Error, Result, anyhow};
use toml::{Table, Value};

use super::Document;
use crate::data::{DAY, Time};
use crate::words::{excerpt, list, suggestion};

pub(super) struct Section<'a> {
    document: &'a Document,
    path: Vec<String>,
    table: Option<&'a Table>,
}

impl<'a> Section<'a> {
    pub(super) fn root(document: &'a Document) -> Self {
        Self {
            document,
            path: Vec::new(),
            table: Some(&document.table),
        }
    }

    pub(super) fn exists(&self) -> bool {
        self.table.is_some()
    }

    fn path_of(&self, key: &str) -> Vec<String> {
        self.path.iter().cloned().chain([key.to_owned()]).collect()
    }

    /// "file, line 3: `a.b` " followed by `problem`.
    pub(super) fn error(&self, key: &str, problem: &str) -> Error {
        let path = self.path_of(key);
        anyhow!(
            "{}: `{}` {problem}",
            self.document.locate(&path),
            path.join(".")
        )
    }

    pub(super) fn allow(&self, keys: &[&str]) -> Result<()> {
        match self
            .table
            .into_iter()
            .flat_map(Table::keys)
            .find(|key| !keys.contains(&key.as_str()))
        {
            Some(unknown) => Err(self.error(
                unknown,
                &format!("is an unknown key\nhelp: {}", suggestion(unknown, keys)),
            )),
            None => Ok(()),
        }
    }

    /// The keys in the order in which they were written, then those set afterwards.
    pub(super) fn keys(&self) -> Vec<&'a str> {
        let mut keys: Vec<&str> = self
            .table
            .into_iter()
            .flat_map(Table::keys)
            .map(String::as_str)
            .collect();
        keys.sort_by_cached_key(|key| {
            let (offset, depth) = self.document.offset(&self.path_of(key));
            (depth <= self.path.len(), offset)
        });
        keys
    }

    pub(super) fn len(&self) -> usize {
        self.table.map_or(0, Table::len)
    }

    pub(super) fn value(&self, key: &str) -> Option<&'a Value> {
        self.table?.get(key)
    }

    /// The key's value through `convert`; `expected` completes "must be".
    pub(super) fn get<T>(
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

    pub(super) fn child(&self, key: &str) -> Result<Self> {
        Ok(Self {
            document: self.document,
            path: self.path_of(key),
            table: self.get(key, "a table", Value::as_table)?,
        })
    }

    pub(super) fn required<T>(&self, key: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.error(key, "is missing"))
    }

    pub(super) fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.get(key, "true or false", Value::as_bool)
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<String>> {
        self.get(key, "a name in quotes", name)
    }

    pub(super) fn names(&self, key: &str) -> Result<Option<Vec<String>>> {
        self.get(
            key,
            "a list of different names, such as [\"a\", \"b\"]",
            |value| {
                let names: Vec<String> = value
                    .as_array()
                    .map_or(std::slice::from_ref(value), |items| items)
                    .iter()
                    .map(name)
                    .collect::<Option<_>>()?;
                let different: std::collections::HashSet<String> =
                    names.iter().map(|name| name.to_lowercase()).collect();
                (!names.is_empty() && different.len() == names.len()).then_some(names)
            },
        )
    }

    pub(super) fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        Ok(self
            .text(key)?
            .map(|path| self.document.resolve(&self.path_of(key), &path)))
    }

    pub(super) fn count(&self, key: &str, range: RangeInclusive<usize>) -> Result<Option<usize>> {
        let expected = format!(
            "a whole number from {} to the limit of {}",
            range.start(),
            range.end()
        );
        self.get(key, &expected, |value| {
            whole(value).filter(|number| range.contains(number))
        })
    }

    pub(super) fn number(
        &self,
        key: &str,
        expected: &str,
        allowed: fn(f64) -> bool,
    ) -> Result<Option<f64>> {
        self.get(key, expected, |value| {
            real(value).filter(|&number| allowed(number))
        })
    }

    pub(super) fn choice<T: Clone>(&self, key: &str, options: &[(&str, T)]) -> Result<Option<T>> {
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

    pub(super) fn time(&self, key: &str) -> Result<Option<Time>> {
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
    pub(super) fn duration(&self, key: &str) -> Result<Option<i64>> {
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

pub(super) fn whole(value: &Value) -> Option<usize> {
    value.as_integer()?.try_into().ok()
}

pub(super) fn real(value: &Value) -> Option<f64> {
    value
        .as_float()
        .or(value.as_integer().map(|number| number as f64))
        .filter(|number| number.is_finite())
}

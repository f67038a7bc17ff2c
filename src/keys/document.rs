//! A config's text and its overrides, and where each key was written.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use toml::de::DeTable;
use toml::{Table, Value};

use crate::data::read_text;
use crate::limits;

#[derive(Clone, Debug)]
pub(crate) struct Document {
    /// What messages call the config.
    pub name: String,
    pub text: String,
    /// The folder that the text's relative paths start from.
    folder: PathBuf,
    pub table: Table,
    /// The keys that were set afterwards.
    pub overrides: Vec<Override>,
}

#[derive(Clone, Debug)]
pub(crate) struct Override {
    path: Vec<String>,
    /// The option that set it, as in `--set seed=1`.
    pub cause: String,
}

/// Where the longest written prefix of a key's path stands in the text.
#[derive(Default)]
pub(super) struct Place {
    pub offset: usize,
    /// The prefix's length.
    pub depth: usize,
}

impl Document {
    pub(crate) fn empty(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            text: String::new(),
            folder: PathBuf::new(),
            table: Table::new(),
            overrides: Vec::new(),
        }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::parse(
            &path.display().to_string(),
            read_text(path, limits::CONFIG_BYTES)?,
            path.parent().unwrap_or(Path::new("")),
        )
    }

    pub(crate) fn parse(name: &str, text: String, folder: &Path) -> Result<Self> {
        let table = text.parse().map_err(|error: toml::de::Error| {
            let line = line_of(&text, error.span().map_or(0, |span| span.start));
            let source = text.lines().nth(line - 1).unwrap_or("");
            let help = if source.contains('\\') {
                "\nhelp: write a Windows path in 'single quotes', or with /"
            } else {
                ""
            };
            anyhow!(
                "{name}, line {line}: {}, in `{}`{help}",
                error.message().trim(),
                crate::words::excerpt(source.trim())
            )
        })?;
        Ok(Self {
            text,
            folder: folder.to_owned(),
            table,
            ..Self::empty(name)
        })
    }

    /// Applies `KEY=VALUE` through `set`. The value is TOML, or else a bare string.
    pub(crate) fn assign(
        &mut self,
        assignment: &str,
        set: impl Fn(&mut Self, &[&str], Value, &str) -> Result<()>,
    ) -> Result<()> {
        let cause = format!("--set {assignment}");
        let (key, value) = assignment
            .split_once('=')
            .with_context(|| format!("{cause}: expected KEY=VALUE"))?;
        let mut quoted = false;
        let parts = key.split(|c| {
            quoted ^= c == '"' || c == '\'';
            c == '.' && !quoted
        });
        let path: Vec<&str> = parts
            .map(|part| part.trim().trim_matches(['"', '\'']))
            .collect();
        let value = value
            .trim()
            .parse()
            .unwrap_or_else(|_| Value::from(value.trim()));
        set(self, &path, value, &cause)
    }

    pub(crate) fn set(&mut self, path: &[&str], value: Value, cause: &str) -> Result<()> {
        let [parents @ .., key] = path else {
            bail!("{cause}: the key is empty")
        };
        if path.contains(&"") || path.len() > 8 {
            bail!("{cause}: expected a dotted key such as `split.test`");
        }
        let mut table = &mut self.table;
        for parent in parents {
            let entry = table.entry(*parent).or_insert_with(|| Table::new().into());
            if !entry.is_table() {
                *entry = Table::new().into();
            }
            table = entry
                .as_table_mut()
                .context("the entry was just made a table")?;
        }
        table.insert((*key).to_owned(), value);
        // Either way of naming the test rows replaces the other.
        if let ["split", key @ ("test" | "test_from")] = path {
            table.remove(if *key == "test" { "test_from" } else { "test" });
        }
        self.overrides.push(Override {
            path: path.iter().map(|&part| part.to_owned()).collect(),
            cause: cause.to_owned(),
        });
        Ok(())
    }

    /// The override that last wrote this key, a table around it, or a key inside it.
    fn override_of(&self, path: &[String]) -> Option<&str> {
        let written = self.place(path).depth == path.len();
        let covers = |set: &[String]| path.starts_with(set) || (!written && set.starts_with(path));
        let last = self.overrides.iter().rfind(|set| covers(&set.path))?;
        Some(&last.cause)
    }

    pub(super) fn place(&self, path: &[String]) -> Place {
        let mut place = Place::default();
        let Ok(root) = DeTable::parse(&self.text) else {
            return place;
        };
        let mut table = Some(root.get_ref());
        for part in path {
            let entry = table.and_then(|table| table.iter().find(|(key, _)| key.get_ref() == part));
            let Some((key, value)) = entry else { break };
            table = value.get_ref().as_table();
            place.offset = key.span().start;
            place.depth += 1;
        }
        place
    }

    /// The file and line of a key, or the option that set it.
    pub(super) fn locate(&self, path: &[String]) -> String {
        if let Some(cause) = self.override_of(path) {
            return cause.to_owned();
        }
        match self.place(path) {
            Place { depth: 0, .. } => self.name.clone(),
            Place { offset, .. } => format!("{}, line {}", self.name, line_of(&self.text, offset)),
        }
    }

    /// The path that a key of a top-level table holds.
    pub(crate) fn written_path(&self, [table, key]: &[&str; 2]) -> Option<PathBuf> {
        Some(
            self.folder
                .join(self.table.get(*table)?.get(key)?.as_str()?),
        )
    }

    /// A path in the text is relative to the config; one on the command line, to the shell.
    pub(super) fn resolve(&self, key: &[String], path: &str) -> PathBuf {
        if self.override_of(key).is_some() {
            path.into()
        } else {
            self.folder.join(path)
        }
    }
}

fn line_of(text: &str, offset: usize) -> usize {
    text.bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
        + 1
}

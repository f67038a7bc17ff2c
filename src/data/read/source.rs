//! Where a table comes from, and which reader opens it.

use std::borrow::Cow;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use polars::prelude::{Column, DataFrame};

use super::cells::TypedTable;
use super::grid::Grid;
use super::workbook::Worksheet;
use super::{ReadOptions, archive, delimited, frame, workbook};
use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    File(PathBuf),
    /// The NASDAQ Composite rows that ship inside the program.
    Sample,
    /// Rows that a program handed over.
    Frame(Arc<DataFrame>),
}

pub(super) enum Content {
    Text(Grid),
    Worksheet(Worksheet),
    Typed(TypedTable),
}

/// One file of a glob, or the only one.
pub(crate) struct Part {
    /// Names its series; empty for the only file.
    pub stem: String,
    pub source: Source,
}

impl Source {
    /// The file's name without its folder.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::File(path) => path
                .file_name()
                .unwrap_or(path.as_os_str())
                .to_string_lossy()
                .into_owned(),
            Self::Sample => "nasdaq_sample.csv".to_owned(),
            Self::Frame(_) => "the data".to_owned(),
        }
    }

    pub(crate) fn parts(&self) -> Result<Vec<Part>> {
        let pattern = match self {
            Self::File(path) if !path.exists() && path.to_string_lossy().contains(['*', '?']) => {
                path.to_string_lossy()
            }
            source => {
                return Ok(vec![Part {
                    stem: String::new(),
                    source: source.clone(),
                }]);
            }
        };
        // Brackets are common in folder names, so only `*` and `?` are special.
        let paths = glob::glob(&pattern.replace('[', "[[]"))?.collect::<Result<Vec<_>, _>>()?;
        ensure!(!paths.is_empty(), "no file matches {pattern}");
        let stem = |path: &Path| {
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        Ok(paths
            .into_iter()
            .map(|path| Part {
                stem: stem(&path),
                source: Self::File(path),
            })
            .collect())
    }

    /// The files that it stands for.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let files = self.parts().unwrap_or_default().into_iter();
        files
            .filter_map(|part| match part.source {
                Self::File(path) => Some(path),
                _ => None,
            })
            .collect()
    }

    pub(super) fn content(&self, options: &ReadOptions) -> Result<Content> {
        match self {
            Self::Sample => {
                let text = include_str!("../../../data/nasdaq_sample.csv");
                delimited::read(text.to_owned(), options.skip_rows).map(Content::Text)
            }
            Self::Frame(frame) => frame::table((**frame).clone()).map(Content::Typed),
            Self::File(path) => {
                let content = if path.is_dir() {
                    read_parts(path)
                } else {
                    read_file(path, options)
                };
                content.with_context(|| format!("cannot read {}", path.display()))
            }
        }
    }
}

fn read_file(path: &Path, options: &ReadOptions) -> Result<Content> {
    let bytes = archive::unpack(read_bytes(path, limits::FILE_BYTES)?)?;
    limits::ensure_memory(bytes.len(), "use a smaller file")?;
    match bytes.first_chunk() {
        Some(b"PAR1") => frame::table(frame::read_parquet(bytes)?).map(Content::Typed),
        Some(b"PK\x03\x04" | b"\xD0\xCF\x11\xE0") => {
            workbook::read(bytes, options).map(Content::Worksheet)
        }
        _ => {
            let text = decode(bytes);
            if let Some(form) = unread_form(&text) {
                bail!(
                    "it is {form}, which is not read\nhelp: save the table as CSV, Parquet or xlsx"
                );
            }
            delimited::read(text, options.skip_rows).map(Content::Text)
        }
    }
}

/// Forms of text that would be misread as a table.
fn unread_form(text: &str) -> Option<&'static str> {
    let start: String = text
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(9)
        .collect();
    let starts_with = |signs: &[&str]| {
        signs
            .iter()
            .any(|sign| start.to_lowercase().starts_with(sign))
    };
    let first_statement = text
        .lines()
        .find(|line| !line.starts_with('#') && !line.trim().is_empty())?;
    if starts_with(&["{\"", "[{", "[[", "[\""]) {
        Some("JSON")
    } else if starts_with(&["<?xml", "<!doctype", "<html", "<table"]) {
        Some("XML or HTML")
    } else if ["@relation", "@attribute"]
        .iter()
        .any(|word| first_statement.to_lowercase().starts_with(word))
    {
        Some("a .tsf or .arff file")
    } else {
        None
    }
}

/// A folder of Parquet parts as one table. A folder such as `store=3` gives its parts a column.
fn read_parts(folder: &Path) -> Result<Content> {
    let pattern = format!(
        "{}/**/*.parquet",
        glob::Pattern::escape(&folder.to_string_lossy())
    );
    let mut whole: Option<DataFrame> = None;
    let mut bytes_left = limits::FILE_BYTES;
    for path in glob::glob(&pattern)? {
        let path = path?;
        let bytes = read_bytes(&path, limits::FILE_BYTES)?;
        bytes_left = bytes_left
            .checked_sub(bytes.len() as u64)
            .with_context(|| limits::too_large(limits::FILE_BYTES))?;
        let mut part = frame::read_parquet(bytes).with_context(|| path.display().to_string())?;
        let inner = pathdiff::diff_paths(&path, folder).unwrap_or_default();
        for (key, value) in inner
            .iter()
            .filter_map(|name| name.to_str()?.split_once('='))
        {
            part.with_column(Column::new(key.into(), vec![value; part.height()]))?;
        }
        match &mut whole {
            Some(whole) => drop(whole.vstack_mut(&part).with_context(|| {
                format!(
                    "{} has other columns than the earlier parts",
                    path.display()
                )
            })?),
            None => whole = Some(part),
        }
    }
    let whole = whole.context(
        "it is a folder with no Parquet parts\n\
         help: name a file, or a glob such as \"prices/*.csv\"",
    )?;
    frame::table(whole).map(Content::Typed)
}

/// A text file in whatever encoding it was saved.
pub(crate) fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    let text = read_bytes(path, most_bytes).map(decode);
    text.with_context(|| format!("cannot read {}", path.display()))
}

fn read_bytes(path: &Path, most_bytes: u64) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    limits::read_at_most(file, length, most_bytes)?.with_context(|| limits::too_large(most_bytes))
}

fn decode(bytes: Vec<u8>) -> String {
    let label = csv_nose::detect_encoding(&bytes).name;
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap_or(encoding_rs::UTF_8);
    match encoding.decode(&bytes).0 {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).unwrap_or_default()
        }
        text => text.into_owned(),
    }
}

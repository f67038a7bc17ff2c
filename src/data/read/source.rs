//! Where a table comes from, and which reader opens it.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use polars::prelude::DataFrame;

use super::grid::Grid;
use super::{delimited, parquet, workbook};
use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    File(PathBuf),
    /// The NASDAQ Composite rows that ship inside the program.
    Sample,
    /// Rows that a program handed over.
    Frame(Arc<DataFrame>),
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

    /// Each file of a glob, with the name of the series that it holds.
    pub(crate) fn files(&self) -> Result<Vec<(String, Self)>> {
        let pattern = match self {
            Self::File(path) if !path.exists() && path.to_string_lossy().contains(['*', '?']) => {
                path.to_string_lossy()
            }
            source => return Ok(vec![(String::new(), source.clone())]),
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
            .map(|path| (stem(&path), Self::File(path)))
            .collect())
    }

    /// The files that it stands for.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let files = self.files().unwrap_or_default().into_iter();
        files
            .filter_map(|(_, source)| match source {
                Self::File(path) => Some(path),
                _ => None,
            })
            .collect()
    }

    /// The file itself, or the first of a glob.
    pub(crate) fn first_file(&self) -> Result<Self> {
        Ok(self.files()?.remove(0).1)
    }

    pub(super) fn grid(&self, skip_rows: usize) -> Result<Grid> {
        if let Self::Frame(frame) = self {
            return parquet::grid(frame);
        }
        let Self::File(path) = self else {
            return delimited::read(
                include_str!("../../../data/nasdaq_sample.csv").to_owned(),
                skip_rows,
            );
        };
        let bytes = read_bytes(path, limits::FILE_BYTES)?;
        limits::ensure_memory(bytes.len(), "use a smaller file")?;
        match bytes.first_chunk() {
            Some(b"PAR1") => parquet::read(bytes),
            Some(b"PK\x03\x04" | b"\xD0\xCF\x11\xE0") => workbook::read(bytes, skip_rows),
            _ => delimited::read(decode(bytes), skip_rows),
        }
        .with_context(|| format!("cannot read {}", path.display()))
    }
}

/// A text file in whatever encoding it was saved.
pub(crate) fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    read_bytes(path, most_bytes).map(decode)
}

fn read_bytes(path: &Path, most_bytes: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        let length = file.metadata()?.len();
        if length <= most_bytes {
            bytes.try_reserve(length as usize)?;
            file.take(most_bytes + 1).read_to_end(&mut bytes)?;
        }
        ensure!(
            length.max(bytes.len() as u64) <= most_bytes,
            "it is larger than the limit of {} MiB",
            most_bytes >> 20
        );
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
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

//! Where results go.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::data::Source;
use crate::experiment::{Folder, Owner};

/// The folder given, or else one named `name`, for the results of a command with no config.
pub(super) fn out_folder(given: Option<&PathBuf>, name: &str, files: &[PathBuf]) -> Result<Folder> {
    let owner = Owner {
        config: None,
        data: files.to_vec(),
    };
    let path = given.cloned().unwrap_or_else(|| owner.default_folder(name));
    let inputs: Vec<PathBuf> = files
        .iter()
        .flat_map(|file| Source::File(file.clone()).paths())
        .collect();
    Folder::new(path, owner, &inputs)
}

/// A file's name without its extension, fit to name a folder. A glob is named after its folder too.
pub(super) fn stem(path: &Path) -> String {
    let own = path
        .file_stem()
        .map(OsStr::to_string_lossy)
        .unwrap_or_default();
    match path.parent().and_then(Path::file_name) {
        Some(folder) if own.contains(['*', '?']) => format!("{}-{own}", folder.to_string_lossy()),
        _ => own.into_owned(),
    }
    .replace(['*', '?'], "_")
}

/// Every search writes a `tune/best.toml`, so that one is named after its experiment too.
pub(super) fn experiment_name(config: &Path) -> String {
    let whole = std::path::absolute(config).unwrap_or_default();
    match whole.ancestors().nth(2).and_then(Path::file_name) {
        Some(experiment) if whole.ends_with("tune/best.toml") => {
            format!("{}-best", experiment.to_string_lossy())
        }
        _ => stem(config),
    }
}

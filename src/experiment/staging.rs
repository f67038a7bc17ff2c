//! Replaces a set of files so that a failed or concurrent run never spoils what is there.

use std::fs::{self, File};
use std::io;
use std::io::BufRead;
use std::path::Path;

use anyhow::Result;
use tempfile::NamedTempFile;

use crate::report;

const LOCK: &str = ".lock";
/// Folders that start so are deleted, so no user may have one by chance.
pub(super) const STAGING: &str = ".lstm-forecast-staging";

/// With the permissions of any new file, not the private ones of a temporary file.
pub(super) fn temporary_file(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |path| File::create_new(path))
}

pub(super) fn was_written_to(folder: &Path) -> bool {
    folder.join(LOCK).is_file()
}

/// Holds off writers until the result is dropped. A folder never written to has no lock.
pub(super) fn hold(folder: &Path) -> Option<File> {
    File::open(folder.join(LOCK))
        .ok()
        .filter(|lock| lock.lock_shared().is_ok())
}

/// Writes all of `files` in full before it moves the first into place, and moves the earlier ones
/// back if one will not go. Then it removes those of `outdated` that are not among them.
pub(super) fn replace(folder: &Path, files: &[report::File], outdated: &[&str]) -> Result<()> {
    let lock = File::create(folder.join(LOCK))?;
    // Some network file systems have no locks. Each file is still replaced whole there.
    if lock.lock().is_ok() {
        // Under the lock, whatever lies here was left by a run that was killed.
        for entry in fs::read_dir(folder)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGING) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
    let staging = tempfile::Builder::new()
        .prefix(STAGING)
        .tempdir_in(folder)?;
    let new = |index: usize| staging.path().join(format!("{index}.new"));
    let old = |index: usize| staging.path().join(format!("{index}.old"));
    let target = |index: usize| folder.join(&files[index].name);
    let mut existed = Vec::new();
    for (index, file) in files.iter().enumerate() {
        file.save_as(&new(index))?;
        fs::create_dir_all(target(index).parent().unwrap_or(folder))?;
        existed.push(target(index).exists());
        // Without hard links there is no way back, but the run can still succeed.
        let _ = fs::hard_link(target(index), old(index));
    }
    for index in 0..files.len() {
        if let Err(error) = fs::rename(new(index), target(index)) {
            for (moved, &existed) in existed[..index].iter().enumerate() {
                let _ = if existed {
                    fs::rename(old(moved), target(moved))
                } else {
                    fs::remove_file(target(moved))
                };
            }
            return Err(error.into());
        }
    }
    for name in outdated
        .iter()
        .filter(|&&name| files.iter().all(|file| file.name != name))
    {
        let path = folder.join(name);
        if may_be_ours(&path) {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

/// A user's own table may well have one of our names, such as `totals.csv`, but hardly our header.
fn may_be_ours(path: &Path) -> bool {
    let header = || {
        io::BufReader::new(File::open(path).ok()?)
            .lines()
            .next()?
            .ok()
    };
    path.extension().is_none_or(|extension| extension != "csv")
        || header().is_some_and(|header| header.contains("series,origin,date"))
}

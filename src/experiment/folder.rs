//! An output folder, written so that a failed or concurrent run never spoils what is there.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::report;

const LOCK: &str = ".lock";
const STAGING: &str = ".staging";

#[derive(Clone, Debug)]
pub(crate) struct Folder(pub PathBuf);

impl Folder {
    pub(crate) fn join(&self, name: &str) -> Self {
        Self(self.0.join(name))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// Fails now, not after hours of training, if nothing can be written here.
    pub(crate) fn ensure_writable(&self) -> Result<()> {
        let existing = self
            .0
            .ancestors()
            .find(|path| path.exists())
            .unwrap_or(Path::new("."));
        tempfile::tempfile_in(existing)
            .map(drop)
            .with_context(|| self.cannot_write())
    }

    /// Fails if writing `name` here would replace the user's own `input`.
    pub(crate) fn ensure_spares(&self, input: &Path, name: &str) -> Result<()> {
        let same = fs::canonicalize(input).is_ok_and(|input| {
            fs::canonicalize(self.0.join(name)).is_ok_and(|output| input == output)
        });
        anyhow::ensure!(
            !same,
            "the results would replace {}\nhelp: choose another folder with --out",
            input.display()
        );
        Ok(())
    }

    /// Replaces `files` as a set, and removes those of `outdated` that are not among them. All are
    /// written in full before the first is moved into place.
    pub(crate) fn write(&self, files: &[report::File], outdated: &[&str]) -> Result<()> {
        let write = || -> std::io::Result<()> {
            fs::create_dir_all(&self.0)?;
            let lock = File::create(self.0.join(LOCK))?;
            lock.lock()?;
            // Under the lock, whatever lies here was left by a run that was killed.
            let _ = fs::remove_dir_all(self.0.join(STAGING));
            let staging = tempfile::Builder::new()
                .prefix(STAGING)
                .rand_bytes(0)
                .tempdir_in(&self.0)?;
            for report::File { name, bytes } in files {
                let mut file = File::create(staging.path().join(name))?;
                file.write_all(bytes)?;
                file.sync_all()?;
            }
            for name in outdated
                .iter()
                .filter(|name| files.iter().all(|file| file.name != **name))
            {
                let _ = fs::remove_file(self.0.join(name));
            }
            files.iter().try_for_each(|report::File { name, .. }| {
                fs::rename(staging.path().join(name), self.0.join(name))
            })
        };
        write().with_context(|| self.cannot_write())
    }

    /// Replaces one file that belongs to no set. Several runs may do so at once.
    pub(super) fn write_one(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let write = || -> std::io::Result<()> {
            fs::create_dir_all(&self.0)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(bytes)?;
            file.persist(self.0.join(name))?;
            Ok(())
        };
        write().with_context(|| self.cannot_write())
    }

    /// Holds off writers until the result is dropped. A folder never written to has no lock.
    pub(super) fn hold(&self) -> Option<File> {
        File::open(self.0.join(LOCK))
            .ok()
            .filter(|lock| lock.lock_shared().is_ok())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to {}", self.0.display())
    }
}

//! An output folder. It knows whose it is, and never replaces an input.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{Owner, real_path, staging};
use crate::report::{Evaluation, File, Outlook};

/// Where in an experiment's folder results are written.
const PLACES: [&str; 4] = ["", "final", "backtest", "tune"];

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    path: PathBuf,
    /// The experiment's own folder, which may be this one or lie around it.
    root: PathBuf,
    owner: Owner,
    inputs: Vec<PathBuf>,
}

impl Folder {
    /// `inputs` are the files that the run reads.
    pub(crate) fn new(path: PathBuf, owner: Owner, inputs: &[PathBuf]) -> Result<Self> {
        owner.ensure_may_use(&path)?;
        Ok(Self {
            root: path.clone(),
            inputs: inputs.iter().map(|input| real_path(input)).collect(),
            path,
            owner,
        })
    }

    /// With more files that the run reads.
    pub(crate) fn sparing(mut self, inputs: &[PathBuf]) -> Self {
        self.inputs
            .extend(inputs.iter().map(|input| real_path(input)));
        self
    }

    /// Anyone may read a folder.
    pub(crate) fn to_read(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            root: path.to_owned(),
            owner: Owner::default(),
            inputs: Vec::new(),
        }
    }

    pub(crate) fn join(&self, name: &str) -> Self {
        Self {
            path: self.path.join(name),
            ..self.clone()
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Fails now, not after hours of training, if these files cannot or must not be written here.
    pub(crate) fn prepare<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let names = Vec::from_iter(names);
        for name in &names {
            let target = self.path.join(name);
            if self.inputs.contains(&real_path(&target)) {
                bail!(
                    "the results would replace {}, which is an input\n\
                     help: choose another folder with --out",
                    target.display()
                );
            }
        }
        self.ensure_nothing_foreign(&names)?;
        let make = || {
            self.owner.claim(&self.root)?;
            std::fs::create_dir_all(&self.path)?;
            anyhow::Ok(tempfile::tempfile_in(&self.path).map(drop)?)
        };
        make().with_context(|| self.cannot_write())
    }

    /// A folder that we have never written to may hold the user's own `forecast.xlsx`. A later
    /// command could replace it too, so every usual name counts.
    fn ensure_nothing_foreign(&self, names: &[&str]) -> Result<()> {
        let has_results = |place: &&str| staging::was_written_to(&self.root.join(place));
        if Owner::has_claimed(&self.root) || PLACES.iter().any(has_results) {
            return Ok(());
        }
        let usual = Evaluation::file_names().chain(Outlook::FILES);
        let usual = usual.map(|name| self.root.join(name));
        let mut targets = names.iter().map(|name| self.path.join(name)).chain(usual);
        let is_foreign =
            |target: &PathBuf| target.is_file() && !self.inputs.contains(&real_path(target));
        if let Some(target) = targets.find(is_foreign) {
            bail!(
                "the results could replace {}, which this program has no record of writing\n\
                 help: choose another folder with --out, or move that file",
                target.display()
            );
        }
        Ok(())
    }

    /// Replaces `files` as a set, and removes those of `outdated` that are not among them.
    pub(crate) fn write(&self, files: &[File], outdated: &[&str]) -> Result<()> {
        let names = files.iter().map(|file| file.name.as_str());
        self.prepare(names.chain(outdated.iter().copied()))?;
        staging::replace(&self.path, files, outdated).with_context(|| self.cannot_write())
    }

    /// Replaces one file that belongs to no set. Several runs may do so at once.
    pub(super) fn write_one(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(&self.path)?;
            let mut file = staging::temporary_file(&self.path)?;
            file.write_all(bytes)?;
            file.persist(self.path.join(name))?;
            Ok(())
        };
        write().with_context(|| self.cannot_write())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to {}", self.path.display())
    }
}

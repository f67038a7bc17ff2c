//! Whose results a folder holds.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::words::list;

const FILE: &str = ".owner";

/// Its file holds the paths relative to the folder, so that a project can be moved whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Owner {
    pub config: Option<PathBuf>,
    /// The data files that were named beside the config, or without one.
    pub data: Vec<PathBuf>,
}

impl Owner {
    /// `outputs/<name>` or, where that is another's, the first free name that tells the two apart.
    pub(crate) fn default_folder(&self, name: &str) -> PathBuf {
        let telling = self
            .data
            .last()
            .or(self.config.as_ref())
            .map(|path| real_path(path))
            .unwrap_or_default();
        let parent = telling
            .parent()
            .and_then(Path::file_name)
            .unwrap_or_default();
        let digest = Digest::of(format!("{:?}", self.seen_from(Path::new("."))).as_bytes());
        let names = [
            name.to_owned(),
            format!("{name}-{}", parent.display()),
            format!("{name}-{}", &digest[..8]),
        ];
        let [first, second, last] = names.map(|name| Path::new("outputs").join(name));
        let folders = [&first, &second, &last];
        let own = folders
            .into_iter()
            .find(|folder| Self::of(folder) == Some(self.seen_from(folder)));
        own.or(folders
            .into_iter()
            .find(|folder| Self::of(folder).is_none()))
            .unwrap_or(&last)
            .clone()
    }

    /// The owner of `folder` if it has the same config, whatever its data; or else this one.
    pub(crate) fn or_sibling_in(self, folder: &Path) -> Self {
        match Self::of(folder).filter(|owner| owner.config == self.seen_from(folder).config) {
            Some(owner) => Self {
                data: owner.data.iter().map(|path| folder.join(path)).collect(),
                ..self
            },
            None => self,
        }
    }

    /// The owner of `folder`, if a command with no config made it.
    pub(crate) fn without_config_in(folder: &Path) -> Option<Self> {
        let owner = Self::of(folder).filter(|owner| owner.config.is_none())?;
        Some(Self {
            config: None,
            data: owner.data.iter().map(|path| folder.join(path)).collect(),
        })
    }

    /// Fails if the folder holds another experiment's results. Results that no config made are
    /// quickly made again, and those of a config that is gone are anyone's.
    pub(super) fn ensure_may_use(&self, folder: &Path) -> Result<()> {
        let Some(owner) = Self::of(folder).filter(|owner| *owner != self.seen_from(folder)) else {
            return Ok(());
        };
        let is_claimed = owner
            .config
            .as_ref()
            .is_some_and(|config| folder.join(config).exists());
        let paths = owner
            .config
            .iter()
            .chain(&owner.data)
            .map(|path| real_path(&folder.join(path)).display().to_string());
        ensure!(
            !is_claimed,
            "{} holds the results of another experiment, that of {}\n\
             help: choose another folder with --out and train there, or delete {} to hand this \
             one over",
            folder.display(),
            list(paths, 3),
            folder.join(FILE).display()
        );
        Ok(())
    }

    pub(super) fn claim(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        let own = self.seen_from(folder);
        if Self::of(folder).as_ref() == Some(&own) {
            return Ok(());
        }
        let mut file = super::staging::temporary_file(folder)?;
        file.write_all(&serde_json::to_vec(&own)?)?;
        // Of two experiments that start at once, only one gets the folder.
        if let Err(taken) = file.persist_noclobber(folder.join(FILE)) {
            self.ensure_may_use(folder)?;
            taken.file.persist(folder.join(FILE))?;
        }
        Ok(())
    }

    pub(super) fn has_claimed(folder: &Path) -> bool {
        Self::of(folder).is_some()
    }

    fn of(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()
    }

    fn seen_from(&self, folder: &Path) -> Self {
        let relative = |path: &PathBuf| {
            let path = real_path(path);
            let relative = pathdiff::diff_paths(&path, real_path(folder)).unwrap_or(path);
            PathBuf::from(&*relative.to_string_lossy())
        };
        Self {
            config: self.config.as_ref().map(relative),
            data: self.data.iter().map(relative).collect(),
        }
    }
}

/// Absolute and free of links, as far as it exists. A glob does not.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = |start: &Path| {
        let rest = whole.strip_prefix(start).ok()?;
        Some(
            start
                .canonicalize()
                .ok()?
                .components()
                .chain(rest.components())
                .collect(),
        )
    };
    whole
        .ancestors()
        .find_map(resolved)
        .unwrap_or(whole.clone())
}

//! Gives the build a fingerprint of its source.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// It covers the dependencies' versions too, so that a stored job or model is reused only by a
/// program that would compute the same.
fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // As a dependency of another project, the crate may have no lock file.
    for path in ["src", "Cargo.lock"]
        .map(Path::new)
        .into_iter()
        .filter(|path| path.exists())
    {
        println!("cargo::rerun-if-changed={}", path.display());
        add(path, &mut hasher)?;
    }
    println!(
        "cargo::rustc-env=SOURCE_FINGERPRINT={:016x}",
        hasher.finish()
    );
    Ok(())
}

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| add(path, hasher))
}

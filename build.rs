//! Gives the build a fingerprint of its source, and a table of public holidays.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    fingerprint()?;
    let folder = std::env::var("OUT_DIR")?;
    Ok(fs::write(
        Path::new(&folder).join("holidays.tsv"),
        holidays()?,
    )?)
}

/// A line a country: its code, and then each date and name. The crate holds them as code, which
/// would add megabytes to the program.
fn holidays() -> Result<String, Box<dyn Error>> {
    let mut lines = Vec::new();
    for (country, years) in holidays2::build(None)? {
        let mut days = Vec::from_iter(
            years
                .values()
                .flatten()
                .map(|(date, holiday)| format!("\t{date}{}", holiday.name)),
        );
        days.sort();
        lines.push(format!("{country}{}", days.concat()));
    }
    lines.sort();
    Ok(lines.join("\n"))
}

/// Of the source and the dependencies' versions, so that a stored job or model is reused only by a
/// program that would compute the same.
fn fingerprint() -> io::Result<()> {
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

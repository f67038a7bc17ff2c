//! gzip and zip files that hold one table.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail};

use crate::limits;
use crate::words::list;

/// The file inside, or the same bytes if they are no archive. A workbook is a zip, but no archive.
pub(super) fn unpack(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.starts_with(b"\x1f\x8b") {
        return within_limit(flate2::read::MultiGzDecoder::new(&bytes[..]));
    }
    if !bytes.starts_with(b"PK\x03\x04") {
        return Ok(bytes);
    }
    let mut archive = zip::ZipArchive::new(Cursor::new(&bytes))?;
    if ["[Content_Types].xml", "mimetype"]
        .iter()
        .any(|name| archive.index_for_name(name).is_some())
    {
        return Ok(bytes);
    }
    let mut names = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        // A Mac adds a hidden twin of each file.
        if entry.is_file()
            && !name
                .split('/')
                .any(|part| part.starts_with('.') || part == "__MACOSX")
        {
            names.push((index, name));
        }
    }
    match names[..] {
        [(index, _)] => within_limit(archive.by_index(index)?),
        [] => bail!("the archive is empty"),
        _ => bail!(
            "the archive holds several files: {}\nhelp: unpack it, and name the one to read",
            list(names.iter().map(|(_, name)| name), 5)
        ),
    }
}

fn within_limit(reader: impl Read) -> Result<Vec<u8>> {
    let bytes = limits::read_at_most(reader, 0, limits::FILE_BYTES)?;
    bytes.with_context(|| format!("unpacked, {}", limits::too_large(limits::FILE_BYTES)))
}

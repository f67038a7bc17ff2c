//! Reads TOML key by key, with errors that say where each was written and what is allowed.

mod document;
mod section;

pub(crate) use document::Document;
pub(crate) use section::{Key, Section, items, real, whole};

//! The container: tensors, one entry of metadata, and a checksum over both.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use super::format::{FORMAT_VERSION, StoredModel};
use super::migration;
use crate::digest::Digest;
use crate::models::Model;
use crate::nn::{Tensors, tensors_from_bytes, tensors_to_bytes};

/// safetensors writes its metadata in random order, so the same bytes every time need one key.
const KEY: &str = "lstm_forecast";

/// Stands in for the checksum while the file is hashed.
const BLANK: &str = "0000000000000000000000000000000000000000000000000000000000000000";

#[derive(Serialize, Deserialize)]
struct Envelope<M> {
    format_version: u32,
    checksum: String,
    model: M,
}

impl Model {
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut tensors = Tensors::new();
        let model = StoredModel::of(self, &mut tensors)?;
        let envelope = Envelope {
            format_version: FORMAT_VERSION,
            checksum: BLANK.to_owned(),
            model,
        };
        let metadata = HashMap::from([(KEY.to_owned(), serde_json::to_string(&envelope)?)]);
        let mut bytes = tensors_to_bytes(&tensors, Some(metadata))?;
        let checksum = Digest::of(&bytes);
        replace(&mut bytes, BLANK, &checksum)?;
        Ok(bytes)
    }

    pub(crate) fn from_bytes(mut bytes: Vec<u8>) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(&bytes)
            .ok()
            .context("the file is truncated or damaged")?;
        let json = header
            .metadata()
            .as_ref()
            .and_then(|metadata| metadata.get(KEY))
            .context("the file is damaged, or is not a model of this program")?;
        let envelope: Envelope<serde::de::IgnoredAny> = serde_json::from_str(json)
            .ok()
            .context("the file is damaged")?;
        ensure!(
            envelope.format_version <= FORMAT_VERSION,
            "the file has format version {}, newer than the version {FORMAT_VERSION} that this \
             program reads; upgrade lstm-forecast",
            envelope.format_version
        );
        let intact = replace(&mut bytes, &envelope.checksum, BLANK).is_ok()
            && Digest::of(&bytes) == envelope.checksum;
        ensure!(intact, "the file is damaged: its checksum does not match");

        let unreadable = "its metadata cannot be read";
        let model = match envelope.format_version {
            FORMAT_VERSION => {
                serde_json::from_str::<Envelope<StoredModel>>(json)
                    .context(unreadable)?
                    .model
            }
            _ => migration::from_format_1(serde_json::from_str::<Envelope<_>>(json)?.model)
                .context(unreadable)?,
        };
        model.restore(&tensors_from_bytes(&bytes)?)
    }
}

/// Overwrites the first `old` with `new`, which is as long.
fn replace(bytes: &mut [u8], old: &str, new: &str) -> Result<()> {
    let at = bytes
        .windows(new.len())
        .position(|window| window == old.as_bytes())
        .context("the checksum is missing")?;
    bytes[at..at + new.len()].copy_from_slice(new.as_bytes());
    Ok(())
}

//! The shared certificates and keys: how inputs refer to them, and how snapshots show them.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::paths::{entries, root};

/// Each file that holds one PEM block, with that block's content.
static BLOCKS: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let only_block = |name: String| {
        let blocks = pem::parse_many(read(&name).ok()?).ok()?;
        let [block] = &blocks[..] else { return None };
        Some((name, block.contents().to_vec()))
    };
    entries(&folder()).unwrap().into_iter().filter_map(only_block).collect()
});

pub(super) fn folder() -> PathBuf {
    root().join("certificates")
}

pub(super) fn read(name: &str) -> Result<String> {
    fs::read_to_string(folder().join(name)).with_context(|| format!("cannot read certificates/{name}"))
}

/// Replaces each string `$text:NAME` or `$base64:NAME` with that file.
pub(super) fn expand(value: &mut Value) -> Result<()> {
    match value {
        Value::String(text) => {
            if let Some(name) = text.strip_prefix("$text:") {
                *text = read(name)?;
            } else if let Some(name) = text.strip_prefix("$base64:") {
                *text = BASE64_STANDARD.encode(read(name)?);
            }
            Ok(())
        }
        Value::Object(fields) => fields.values_mut().try_for_each(expand),
        _ => Ok(()),
    }
}

/// Abbreviates PEM, plain or in base64, to each block's file name and a hash of the exact text.
pub(super) fn label(text: &str) -> Option<String> {
    let decoded = BASE64_STANDARD.decode(text).ok();
    let blocks = pem::parse_many(decoded.as_deref().unwrap_or(text.as_bytes())).ok()?;
    let file_of = |block: &pem::Pem| {
        let known = BLOCKS.iter().find(|(_, content)| content == block.contents());
        known.map_or(block.tag(), |(name, _)| name).to_owned()
    };
    let files: Vec<_> = blocks.iter().map(file_of).collect();
    (!files.is_empty()).then(|| format!("(PEM {} {})", files.join(" "), short_hash(text)))
}

pub(super) fn short_hash(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) as u32)
}

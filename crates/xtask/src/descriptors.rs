//! Copies the descriptor set out of the `envoy-types` package, which no Rust item exposes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, Value};

use crate::shell::{metadata, root};

const COPY: &str = "crates/steerway-xds/descriptors/envoy.binpb";

pub(crate) fn regenerate(check: bool) -> Result<()> {
    let metadata = metadata(&[])?;
    let manifest = metadata["packages"]
        .as_array()
        .and_then(|packages| packages.iter().find(|package| package["name"] == "envoy-types"))
        .and_then(|package| package["manifest_path"].as_str())
        .context("envoy-types is not a dependency")?;
    let original = fs::read(Path::new(manifest).with_file_name("src/generated/types.bin"))?;
    let slim = without_source_info(&original)?;
    if check {
        ensure!(fs::read(root().join(COPY))? == slim, "{COPY} is out of date: run `cargo xtask descriptors`");
        return Ok(());
    }
    Ok(fs::write(root().join(COPY), slim)?)
}

/// A dynamic message keeps the option extensions, which hold Envoy's validation rules.
fn without_source_info(original: &[u8]) -> Result<Vec<u8>> {
    let descriptor = DescriptorPool::global()
        .get_message_by_name("google.protobuf.FileDescriptorSet")
        .context("prost-reflect lacks FileDescriptorSet")?;
    let mut set = DynamicMessage::decode(descriptor, original)?;
    let files = set.get_field_by_name_mut("file").and_then(Value::as_list_mut).context("no files")?;
    for file in files.iter_mut().filter_map(Value::as_message_mut) {
        file.clear_field_by_name("source_code_info");
    }
    Ok(set.encode_to_vec())
}

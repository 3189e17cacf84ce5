//! Copies the descriptor set out of the `envoy-types` package, which no Rust item exposes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use prost::Message;
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{
    DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet,
};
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
    let mut slim = without_source_info(&original)?;
    FileDescriptorSet { file: vec![typed_struct(), ip_matcher()] }.encode(&mut slim)?;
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

fn field(number: i32, name: &str, kind: Type, type_name: Option<&str>) -> FieldDescriptorProto {
    FieldDescriptorProto {
        name: Some(name.into()),
        number: Some(number),
        r#type: Some(kind.into()),
        type_name: type_name.map(Into::into),
        ..Default::default()
    }
}

/// `TypedStruct`, which Envoy takes in place of any extension's type. No file of its API imports it, so the package
/// lacks it.
fn typed_struct() -> FileDescriptorProto {
    let field = vec![
        field(1, "type_url", Type::String, None),
        field(2, "value", Type::Message, Some(".google.protobuf.Struct")),
    ];
    FileDescriptorProto {
        name: Some("xds/type/v3/typed_struct.proto".into()),
        package: Some("xds.type.v3".into()),
        dependency: vec!["google/protobuf/struct.proto".into()],
        message_type: vec![DescriptorProto { name: Some("TypedStruct".into()), field, ..Default::default() }],
        syntax: Some("proto3".into()),
        ..Default::default()
    }
}

/// `IPMatcher`, which a sidecar's listener has, and which the package lacks for the same reason.
fn ip_matcher() -> FileDescriptorProto {
    let list = |name, of| FieldDescriptorProto {
        label: Some(Label::Repeated.into()),
        ..field(1, name, Type::Message, Some(of))
    };
    let on_match = field(2, "on_match", Type::Message, Some(".xds.type.matcher.v3.Matcher.OnMatch"));
    let ranges = DescriptorProto {
        name: Some("IPRangeMatcher".into()),
        field: vec![list("ranges", ".xds.core.v3.CidrRange"), on_match],
        ..Default::default()
    };
    let matcher = DescriptorProto {
        name: Some("IPMatcher".into()),
        field: vec![list("range_matchers", ".xds.type.matcher.v3.IPMatcher.IPRangeMatcher")],
        nested_type: vec![ranges],
        ..Default::default()
    };
    FileDescriptorProto {
        name: Some("xds/type/matcher/v3/ip.proto".into()),
        package: Some("xds.type.matcher.v3".into()),
        dependency: vec!["xds/core/v3/cidr.proto".into(), "xds/type/matcher/v3/matcher.proto".into()],
        message_type: vec![matcher],
        syntax: Some("proto3".into()),
        ..Default::default()
    }
}

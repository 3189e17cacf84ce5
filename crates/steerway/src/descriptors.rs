//! Envoy's API by reflection. It is loaded on first use, since that takes time and memory.

use std::sync::LazyLock;

use prost_reflect::prost_types::field_descriptor_proto::Type;
use prost_reflect::prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto};
use prost_reflect::{DescriptorError, DescriptorPool, DynamicMessage, FieldDescriptor};

pub(crate) fn pool() -> Result<&'static DescriptorPool, &'static DescriptorError> {
    static POOL: LazyLock<Result<DescriptorPool, DescriptorError>> = LazyLock::new(|| {
        let mut pool = DescriptorPool::decode(steerway_xds::internal::DESCRIPTORS)?;
        pool.add_file_descriptor_proto(typed_struct()).map(|()| pool)
    });
    POOL.as_ref()
}

/// Envoy takes it in place of any extension's type. No file of its API imports it, so the descriptors lack it.
fn typed_struct() -> FileDescriptorProto {
    let field = |number, name: &str, kind: Type, type_name: Option<&str>| FieldDescriptorProto {
        name: Some(name.into()),
        number: Some(number),
        r#type: Some(kind.into()),
        type_name: type_name.map(Into::into),
        ..Default::default()
    };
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

/// `None` for a type that is not known, and for bytes that are not of that type.
pub(crate) fn decode(pool: &DescriptorPool, url: &str, bytes: &[u8]) -> Option<DynamicMessage> {
    DynamicMessage::decode(pool.get_message_by_name(url.rsplit('/').next()?)?, bytes).ok()
}

pub(crate) fn is_sensitive(pool: &DescriptorPool, field: &FieldDescriptor) -> bool {
    pool.get_extension_by_name("udpa.annotations.sensitive")
        .is_some_and(|mark| field.options().has_extension(&mark))
}

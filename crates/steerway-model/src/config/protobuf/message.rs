//! Protobuf messages from their JSON form, as leniently as Envoy reads them.

use crate::config::formats::{Boolean, Regex};
use crate::config::{Format, Json, Node, Reader, Span, Value, quoted};
use crate::descriptors;
use prost_reflect::prost::Message;
use prost_reflect::{
    DescriptorPool, DynamicMessage, EnumDescriptor, FieldDescriptor, Kind, MessageDescriptor, ReflectMessage,
    Value as Proto,
};
use steerway_util::text::did_you_mean;

use super::rules;

pub const URL_PREFIX: &str = "type.googleapis.com/";

/// A map that names its own type in `"@type"`.
pub fn typed_message(reader: &mut Reader, node: &Node) -> Option<DynamicMessage> {
    let entries = reader.map(node)?;
    let Some((_, url)) = entries.iter().find(|(key, _)| key.key() == "@type") else {
        let fix = format!("add a line such as `\"@type\": {URL_PREFIX}envoy.config.cluster.v3.Cluster`");
        return reader.refuse(node.span, "`\"@type\"` is missing", fix);
    };
    let pool = pool(reader, url.span)?;
    let name = reader.text(url)?.rsplit('/').next()?;
    let Some(descriptor) = pool.get_message_by_name(name) else {
        let known: Vec<_> = pool.all_messages().collect();
        let fix = did_you_mean(name, known.iter().map(MessageDescriptor::full_name)).unwrap_or_else(|| {
            "use a type of Envoy's v3 API, or wrap an extension's own in `xds.type.v3.TypedStruct`".into()
        });
        return reader.refuse(url.span, format!("there is no type {}", quoted(name)), fix);
    };
    match entries.iter().find(|(key, _)| key.key() == "value") {
        // Types with a JSON form of their own are under `value`.
        Some((_, value)) if descriptor.package_name() == "google.protobuf" => {
            message(reader, value, &descriptor)
        }
        _ => message_fields(reader, node, &descriptor, true),
    }
}

fn message(reader: &mut Reader, node: &Node, descriptor: &MessageDescriptor) -> Option<DynamicMessage> {
    match descriptor.full_name().strip_prefix("google.protobuf.") {
        Some("Any") if matches!(&node.value, Value::Map(entries) if entries.is_empty()) => {
            Some(DynamicMessage::new(descriptor.clone()))
        }
        Some("Any") => {
            let inner = typed_message(reader, node)?;
            let mut any = DynamicMessage::new(descriptor.clone());
            any.set_field_by_number(
                1,
                Proto::String(format!("{URL_PREFIX}{}", inner.descriptor().full_name())),
            );
            any.set_field_by_number(2, Proto::Bytes(inner.encode_to_vec().into()));
            Some(any)
        }
        Some(_) => well_known(reader, node, descriptor),
        None => message_fields(reader, node, descriptor, false),
    }
}

fn message_fields(
    reader: &mut Reader,
    node: &Node,
    descriptor: &MessageDescriptor,
    has_type: bool,
) -> Option<DynamicMessage> {
    let mut message = DynamicMessage::new(descriptor.clone());
    let mut written = Vec::new();
    for (key, value) in reader.map(node)?.iter().filter(|(key, _)| !(has_type && key.key() == "@type")) {
        let Some(field) = field_named(reader, descriptor, key) else { continue };
        // As in protobuf's JSON, null is the same as leaving the field out.
        if matches!(value.value, Value::Null) {
            continue;
        }
        let exclusive: Vec<_> =
            field.containing_oneof().map_or_else(|| vec![field.clone()], |oneof| oneof.fields().collect());
        if let Some(other) = exclusive.iter().find(|other| written.contains(*other)) {
            reader.error(
                key.span,
                format!("`{}` cannot be combined with `{}`", key.key(), other.name()),
                "keep one of the two",
            );
        }
        written.push(field.clone());
        checked_value(reader, value, &field, &mut message);
    }
    for missing in rules::missing(descriptor, &written) {
        reader.error(
            node.span,
            format!("Envoy requires that this {} has {missing}", descriptor.name()),
            "add it",
        );
    }
    Some(message)
}

pub(super) fn pool(reader: &mut Reader, span: Span) -> Option<&'static DescriptorPool> {
    descriptors::pool().map_or_else(
        |error| reader.refuse(span, format!("Envoy's API did not load: {error}"), "install Steerway again"),
        Some,
    )
}

pub(super) fn field_named(
    reader: &mut Reader,
    descriptor: &MessageDescriptor,
    key: &Node,
) -> Option<FieldDescriptor> {
    descriptor.get_field_by_name(key.key()).or_else(|| descriptor.get_field_by_json_name(key.key())).or_else(
        || {
            let fields: Vec<_> = descriptor.fields().collect();
            let fix = did_you_mean(key.key(), fields.iter().map(|field| field.name()))
                .unwrap_or_else(|| format!("see Envoy's API reference for {}", descriptor.full_name()));
            reader.refuse(key.span, format!("{} has no field {}", descriptor.name(), quoted(key.key())), fix)
        },
    )
}

/// Sets a field of `message` from `node`. Returns whether it could.
pub(super) fn checked_value(
    reader: &mut Reader,
    node: &Node,
    field: &FieldDescriptor,
    message: &mut DynamicMessage,
) -> bool {
    if field.full_name() == "envoy.type.matcher.v3.RegexMatcher.regex" {
        Regex::read(node, reader);
    }
    let Some(content) = field_value(reader, node, field) else { return false };
    if let Some(broken) = rules::broken_by(field, &content) {
        reader.error(
            node.span,
            format!("Envoy requires that `{}` {broken}", field.name()),
            "change the value",
        );
    }
    let is_set = message.try_set_field(field, content).is_ok();
    if !is_set {
        reader.error(node.span, format!("this does not fit `{}`", field.name()), "see Envoy's API reference");
    }
    is_set
}

fn field_value(reader: &mut Reader, node: &Node, field: &FieldDescriptor) -> Option<Proto> {
    match (field.kind(), &node.value) {
        (Kind::Message(entry), _) if field.is_map() => {
            let (key_kind, value_kind) =
                (entry.map_entry_key_field().kind(), entry.map_entry_value_field().kind());
            let entries = reader.map(node)?.iter().filter_map(|(key, value)| {
                Some((single(reader, key, &key_kind)?.into_map_key()?, single(reader, value, &value_kind)?))
            });
            Some(Proto::Map(entries.collect()))
        }
        (kind, Value::List(items)) if field.is_list() => {
            let items: Vec<_> = items.iter().map(|item| single(reader, item, &kind)).collect();
            items.into_iter().collect::<Option<_>>().map(Proto::List)
        }
        // Envoy takes one value for a list of one.
        (kind, _) if field.is_list() => single(reader, node, &kind).map(|item| Proto::List(vec![item])),
        (kind, _) => single(reader, node, &kind),
    }
}

fn single(reader: &mut Reader, node: &Node, kind: &Kind) -> Option<Proto> {
    Some(match kind {
        Kind::Message(descriptor) => Proto::Message(message(reader, node, descriptor)?),
        Kind::Enum(descriptor) => Proto::EnumNumber(enum_number(reader, node, descriptor)?),
        Kind::String => Proto::String(reader.text(node)?.into()),
        Kind::Bytes => base64(reader, node)?,
        Kind::Bool => Proto::Bool(Boolean::read(node, reader)?),
        Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => Proto::I32(reader.number(node, i32::MIN..=i32::MAX)?),
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => Proto::I64(reader.number(node, i64::MIN..=i64::MAX)?),
        Kind::Uint32 | Kind::Fixed32 => Proto::U32(reader.number(node, 0..=u32::MAX)?),
        Kind::Uint64 | Kind::Fixed64 => Proto::U64(reader.number(node, 0..=u64::MAX)?),
        Kind::Float => Proto::F32(decimal(reader, node)? as f32),
        Kind::Double => Proto::F64(decimal(reader, node)?),
    })
}

fn decimal(reader: &mut Reader, node: &Node) -> Option<f64> {
    node.scalar()
        .and_then(|text| text.parse().ok())
        .or_else(|| reader.expected(node, "a number", "digits, as in 2.5"))
}

fn enum_number(reader: &mut Reader, node: &Node, descriptor: &EnumDescriptor) -> Option<i32> {
    let typed = reader.text(node)?;
    let values: Vec<_> = descriptor.values().collect();
    let found = values
        .iter()
        .find(|value| value.name().eq_ignore_ascii_case(typed) || typed.parse() == Ok(value.number()));
    found.map(|value| value.number()).or_else(|| {
        let fix = steerway_util::text::guess_or_list(typed, values.iter().map(|value| value.name()));
        reader.refuse(node.span, format!("{} is not a {}", quoted(typed), descriptor.name()), fix)
    })
}

fn base64(reader: &mut Reader, node: &Node) -> Option<Proto> {
    let text: String = reader.text(node)?.split_whitespace().collect();
    let wrapper = DescriptorPool::global().get_message_by_name("google.protobuf.BytesValue")?;
    match DynamicMessage::deserialize(wrapper, Json::String(text)) {
        Ok(bytes) => bytes.get_field_by_number(1).map(|value| value.into_owned()),
        Err(_) => reader.refuse(
            node.span,
            "these bytes are not base64",
            "encode them, or use the field's `_string` twin",
        ),
    }
}

/// `Duration`, `Struct`, the wrappers and the other well-known types, which each have a JSON form of their own.
fn well_known(reader: &mut Reader, node: &Node, descriptor: &MessageDescriptor) -> Option<DynamicMessage> {
    if descriptor.name().ends_with("Value")
        && let Some(field) = descriptor.get_field_by_name("value")
    {
        let mut wrapper = DynamicMessage::new(descriptor.clone());
        wrapper.set_field(&field, single(reader, node, &field.kind())?);
        return Some(wrapper);
    }
    if descriptor.name() == "Duration" && matches!(node.value, Value::Map(_)) {
        return message_fields(reader, node, descriptor, false);
    }
    DynamicMessage::deserialize(descriptor.clone(), json(node)).ok().or_else(|| match descriptor.name() {
        "Duration" => {
            reader.expected(node, "a duration", "seconds, as in 0.25s or 60s: Envoy takes no other unit")
        }
        name => reader.expected(node, &format!("a {name}"), "it as in protobuf's JSON form"),
    })
}

fn json(node: &Node) -> Json {
    match &node.value {
        Value::Null => Json::Null,
        Value::Scalar { text, plain: true } => match &**text {
            "true" | "True" | "TRUE" => true.into(),
            "false" | "False" | "FALSE" => false.into(),
            _ => text.parse().map_or_else(|_| (**text).into(), Json::Number),
        },
        Value::Scalar { text, .. } => (**text).into(),
        Value::List(items) => items.iter().map(json).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.key(), json(value))).collect(),
    }
}

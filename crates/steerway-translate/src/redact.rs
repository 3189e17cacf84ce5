//! A resource in the form that people write it, with nothing secret in it.

use anyhow::{Context, Result};
use prost::Message;
use prost_reflect::{
    DescriptorPool, DynamicMessage, FieldDescriptor, ReflectMessage, SerializeOptions, Value,
};
use serde_json::json;
use steerway_model::descriptors;
use steerway_util::text::names_a_credential;
use steerway_xds::{Resource, ResourceType};

const REDACTED: &str = "[redacted]";

/// The values that were redacted. They are for comparing, and must never be shown.
type RedactedValues = Vec<Vec<u8>>;

pub fn to_json(resource: &Resource) -> Result<serde_json::Value> {
    split(resource).map(|(shown, _)| shown)
}

pub fn split(resource: &Resource) -> Result<(serde_json::Value, RedactedValues)> {
    let mut hidden = RedactedValues::new();
    let pool = descriptors::pool()?;
    let url = resource.resource_type().url();
    let Some(mut message) = decode(pool, url, resource.as_bytes()) else {
        return Ok((
            json!({"@type": url, "name": resource.name(), "opaque_bytes": resource.as_bytes().len()}),
            hidden,
        ));
    };
    redact(pool, &mut message, false, &mut hidden);
    let fields = message.serialize_with_options(
        serde_json::value::Serializer,
        &SerializeOptions::new().use_proto_field_name(true),
    );
    let mut value = json!({"@type": url});
    if let (Some(all), serde_json::Value::Object(fields)) =
        (value.as_object_mut(), fields.with_context(|| format!("cannot show {resource:?}"))?)
    {
        all.extend(fields);
    }
    Ok((value, hidden))
}

/// The resource encoded again without its secrets, or `None` if its type is unknown.
pub fn redacted(resource: &Resource, encoded_as: &ResourceType) -> Option<Vec<u8>> {
    let pool = descriptors::pool().ok()?;
    let mut message = decode(pool, encoded_as.url(), resource.as_bytes())?;
    redact(pool, &mut message, false, &mut Vec::new());
    Some(message.encode_to_vec())
}

fn decode(pool: &DescriptorPool, url: &str, bytes: &[u8]) -> Option<DynamicMessage> {
    DynamicMessage::decode(pool.get_message_by_name(url.rsplit('/').next()?)?, bytes).ok()
}

/// Blanks what Envoy's API marks as sensitive, and makes an `Any` of an unknown type printable.
fn redact(pool: &DescriptorPool, message: &mut DynamicMessage, secret: bool, hidden: &mut RedactedValues) {
    if message.descriptor().full_name() != "google.protobuf.Any" {
        // Nothing marks the secrets in a `TypedStruct`.
        let has_secret_value = is_about_a_credential(message) || message.descriptor().name() == "TypedStruct";
        for (field, value) in message.fields_mut() {
            let is_its_value = has_secret_value && field.number() != 1;
            redact_value(pool, value, secret || is_its_value || is_sensitive(pool, &field), hidden);
        }
        return;
    }
    let field = |number| message.get_field_by_number(number).map(|value| value.into_owned());
    let (Some(Value::String(url)), Some(Value::Bytes(bytes))) = (field(1), field(2)) else { return };
    let stand_in = || {
        let mut typed = DynamicMessage::new(pool.get_message_by_name("xds.type.v3.TypedStruct")?);
        typed.try_set_field_by_name("type_url", Value::String(url.clone())).ok().map(|()| typed)
    };
    if let Some(mut inner) = decode(pool, &url, &bytes).or_else(stand_in) {
        redact(pool, &mut inner, secret, hidden);
        message.set_field_by_number(
            1,
            Value::String(format!("type.googleapis.com/{}", inner.descriptor().full_name())),
        );
        message.set_field_by_number(2, Value::Bytes(inner.encode_to_vec().into()));
    }
}

fn redact_value(pool: &DescriptorPool, value: &mut Value, secret: bool, hidden: &mut RedactedValues) {
    match value {
        Value::Message(message) => redact(pool, message, secret, hidden),
        Value::List(items) => items.iter_mut().for_each(|item| redact_value(pool, item, secret, hidden)),
        Value::Map(entries) => entries.values_mut().for_each(|item| redact_value(pool, item, secret, hidden)),
        // A key may also sit in a field that is meant for certificates.
        Value::String(text) if secret || text.contains("PRIVATE KEY") => {
            hidden.push(std::mem::replace(text, REDACTED.into()).into())
        }
        Value::Bytes(bytes) if secret || String::from_utf8_lossy(bytes).contains("PRIVATE KEY") => {
            hidden.push(std::mem::replace(bytes, REDACTED.into()).into())
        }
        _ => {}
    }
}

/// Each of these message types has the name in its first field.
fn is_about_a_credential(message: &DynamicMessage) -> bool {
    matches!(message.descriptor().name(), "HeaderValue" | "HeaderMatcher" | "QueryParameterMatcher")
        && message.get_field_by_number(1).is_some_and(|name| name.as_str().is_some_and(names_a_credential))
}

fn is_sensitive(pool: &DescriptorPool, field: &FieldDescriptor) -> bool {
    pool.get_extension_by_name("udpa.annotations.sensitive")
        .is_some_and(|mark| field.options().has_extension(&mark))
}

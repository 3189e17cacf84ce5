//! The validation rules that Envoy's API carries in its descriptors: what is required, how long, and
//! in what range. Envoy rejects a resource that breaks one.

use prost_reflect::{DynamicMessage, FieldDescriptor, MessageDescriptor, ReflectMessage, Value};

/// The rules of one field, such as its `StringRules`.
fn rules_of(field: &FieldDescriptor) -> Vec<DynamicMessage> {
    let all = option(&field.options(), field.parent_message(), "validate.rules");
    let all = all.as_ref().and_then(Value::as_message);
    all.into_iter()
        .flat_map(DynamicMessage::fields)
        .filter_map(|(_, rules)| rules.as_message().cloned())
        .collect()
}

fn option(options: &DynamicMessage, owner: &MessageDescriptor, name: &str) -> Option<Value> {
    let extension = owner.parent_pool().get_extension_by_name(name)?;
    options.has_extension(&extension).then(|| options.get_extension(&extension).into_owned())
}

fn is_set(rules: &DynamicMessage, flag: &str) -> bool {
    rules.get_field_by_name(flag).and_then(|value| value.as_bool()) == Some(true)
}

/// What the message needs and was not given.
pub(super) fn missing(descriptor: &MessageDescriptor, written: &[FieldDescriptor]) -> Vec<String> {
    let is_needed = |field: &FieldDescriptor| {
        let default_will_not_do =
            !field.supports_presence() && broken_by(field, &Value::default_value_for_field(field)).is_some();
        field.containing_oneof().is_none()
            && (default_will_not_do || rules_of(field).iter().any(|rules| is_set(rules, "required")))
    };
    let fields = descriptor.fields().filter(|field| !written.contains(field) && is_needed(field));
    let oneofs = descriptor.oneofs().filter(|oneof| {
        option(&oneof.options(), descriptor, "validate.required") == Some(Value::Bool(true))
            && !oneof.fields().any(|field| written.contains(&field))
    });
    let choices = oneofs.map(|oneof| {
        let names: Vec<_> = oneof.fields().map(|field| format!("`{}`", field.name())).collect();
        format!("one of {}", names.join(", "))
    });
    fields.map(|field| format!("`{}`", field.name())).chain(choices).collect()
}

/// The rule that this value breaks, as in "is at least 1".
pub(super) fn broken_by(field: &FieldDescriptor, value: &Value) -> Option<String> {
    let measure = measure(value)?;
    rules_of(field).iter().filter(|rules| measure != 0.0 || !is_set(rules, "ignore_empty")).find_map(
        |rules| {
            rules.fields().find_map(|(rule, bound)| {
                let bound = self::measure(bound)?;
                let (holds, words) = match rule.name() {
                    "gt" => (measure > bound, format!("is above {bound}")),
                    "gte" => (measure >= bound, format!("is at least {bound}")),
                    "lt" => (measure < bound, format!("is below {bound}")),
                    "lte" => (measure <= bound, format!("is at most {bound}")),
                    "min_len" | "min_bytes" | "min_items" | "min_pairs" => {
                        (measure >= bound, format!("has a length of at least {bound}"))
                    }
                    "max_bytes" | "max_items" | "max_pairs" => {
                        (measure <= bound, format!("has a length of at most {bound}"))
                    }
                    _ => return None,
                };
                (!holds).then_some(words)
            })
        },
    )
}

/// A number's value, a duration's seconds, or the length of anything else.
fn measure(value: &Value) -> Option<f64> {
    Some(match value {
        Value::I32(number) => (*number).into(),
        Value::U32(number) => (*number).into(),
        Value::F32(number) => (*number).into(),
        Value::F64(number) => *number,
        Value::I64(number) => *number as f64,
        Value::U64(number) => *number as f64,
        Value::String(text) => text.len() as f64,
        Value::Bytes(bytes) => bytes.len() as f64,
        Value::List(items) => items.len() as f64,
        Value::Map(entries) => entries.len() as f64,
        Value::Message(message) => {
            let part = |name| measure(message.get_field_by_name(name)?.as_ref());
            match message.descriptor().full_name().strip_prefix("google.protobuf.")? {
                "Duration" => part("seconds")? + part("nanos")? / 1e9,
                "Any" => return None,
                _ => part("value")?,
            }
        }
        Value::Bool(_) | Value::EnumNumber(_) => return None,
    })
}

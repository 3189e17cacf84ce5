//! The values of protobuf fields, as lenient as Envoy's own reader.

use prost_reflect::{
    DescriptorPool, DynamicMessage, EnumDescriptor, FieldDescriptor, Kind, MessageDescriptor, Value as Proto,
};
use serde_json::Value as Json;

use crate::source::files::fault::quoted;
use crate::source::files::reader::Reader;
use crate::source::files::yaml::{Node, Value};

impl Reader {
    pub(super) fn field_value(&mut self, node: &Node, field: &FieldDescriptor) -> Option<Proto> {
        match (field.kind(), &node.value) {
            (Kind::Message(entry), _) if field.is_map() => {
                let (key_kind, value_kind) =
                    (entry.map_entry_key_field().kind(), entry.map_entry_value_field().kind());
                let entries = self.map(node)?.iter().filter_map(|(key, value)| {
                    Some((self.single(key, &key_kind)?.into_map_key()?, self.single(value, &value_kind)?))
                });
                Some(Proto::Map(entries.collect()))
            }
            (kind, Value::List(items)) if field.is_list() => {
                let items: Vec<_> = items.iter().map(|item| self.single(item, &kind)).collect();
                items.into_iter().collect::<Option<_>>().map(Proto::List)
            }
            // Envoy takes one value for a list of one.
            (kind, _) if field.is_list() => self.single(node, &kind).map(|item| Proto::List(vec![item])),
            (kind, _) => self.single(node, &kind),
        }
    }

    fn single(&mut self, node: &Node, kind: &Kind) -> Option<Proto> {
        Some(match kind {
            Kind::Message(descriptor) => Proto::Message(self.message(node, descriptor)?),
            Kind::Enum(descriptor) => Proto::EnumNumber(self.enum_number(node, descriptor)?),
            Kind::String => Proto::String(self.text(node)?.into()),
            Kind::Bytes => self.base64(node)?,
            Kind::Bool => Proto::Bool(self.boolean(node)?),
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => {
                Proto::I32(self.number(node, i32::MIN..=i32::MAX)?)
            }
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => {
                Proto::I64(self.number(node, i64::MIN..=i64::MAX)?)
            }
            Kind::Uint32 | Kind::Fixed32 => Proto::U32(self.number(node, 0..=u32::MAX)?),
            Kind::Uint64 | Kind::Fixed64 => Proto::U64(self.number(node, 0..=u64::MAX)?),
            Kind::Float => Proto::F32(self.decimal(node)? as f32),
            Kind::Double => Proto::F64(self.decimal(node)?),
        })
    }

    fn decimal(&mut self, node: &Node) -> Option<f64> {
        node.scalar()
            .and_then(|text| text.parse().ok())
            .or_else(|| self.expected(node, "a number", "digits, as in 2.5"))
    }

    fn enum_number(&mut self, node: &Node, descriptor: &EnumDescriptor) -> Option<i32> {
        let typed = self.text(node)?;
        let values: Vec<_> = descriptor.values().collect();
        let found = values
            .iter()
            .find(|value| value.name().eq_ignore_ascii_case(typed) || typed.parse() == Ok(value.number()));
        found.map(|value| value.number()).or_else(|| {
            let mend = steerway_util::text::guess_or_list(typed, values.iter().map(|value| value.name()));
            self.refuse(node.span, format!("{} is not a {}", quoted(typed), descriptor.name()), mend)
        })
    }

    fn base64(&mut self, node: &Node) -> Option<Proto> {
        let text: String = self.text(node)?.split_whitespace().collect();
        let wrapper = DescriptorPool::global().get_message_by_name("google.protobuf.BytesValue")?;
        match DynamicMessage::deserialize(wrapper, Json::String(text)) {
            Ok(bytes) => bytes.get_field_by_number(1).map(|value| value.into_owned()),
            Err(_) => self.refuse(
                node.span,
                "these bytes are not base64",
                "encode them, or use the field's `_string` twin",
            ),
        }
    }

    /// `Duration`, `Struct`, the wrappers and their kin, which each have a JSON form of their own.
    pub(super) fn well_known(
        &mut self,
        node: &Node,
        descriptor: &MessageDescriptor,
    ) -> Option<DynamicMessage> {
        let wrapped = descriptor.get_field_by_name("value").filter(|_| descriptor.name().ends_with("Value"));
        if let Some(field) = wrapped {
            let mut wrapper = DynamicMessage::new(descriptor.clone());
            wrapper.set_field(&field, self.single(node, &field.kind())?);
            return Some(wrapper);
        }
        if descriptor.name() == "Duration" && matches!(node.value, Value::Map(_)) {
            return self.message_fields(node, descriptor, false);
        }
        DynamicMessage::deserialize(descriptor.clone(), json(node)).ok().or_else(|| match descriptor.name() {
            "Duration" => {
                self.expected(node, "a duration", "seconds, as in 0.25s or 60s: Envoy takes no other unit")
            }
            name => self.expected(node, &format!("a {name}"), "it as in protobuf's JSON form"),
        })
    }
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

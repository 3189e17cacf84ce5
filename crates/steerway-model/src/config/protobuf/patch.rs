//! Some fields of a message, to be merged into one that is generated.

use prost_reflect::prost::{DecodeError, Message, Name};
use prost_reflect::{DynamicMessage, FieldDescriptor, MessageDescriptor};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use steerway_xds::internal::{has_pem_key, has_secret};

use super::message::{checked_value, field_named, pool};
use crate::config::{Node, Reader, Value};

/// Maps are merged, lists are appended to, and any other value replaces the generated one. Protobuf's own merge would
/// skip `false` and zero, and mix the seconds of one duration with the fraction of another.
#[derive(Clone, PartialEq, Eq)]
pub struct MessagePatch {
    descriptor: MessageDescriptor,
    edits: Vec<FieldEdit>,
}

#[derive(Clone, Eq)]
struct FieldEdit {
    /// The fields that lead to the message which has `field`.
    parents: Vec<FieldDescriptor>,
    field: FieldDescriptor,
    /// That message, with only this field.
    encoded: Vec<u8>,
}

impl PartialEq for FieldEdit {
    fn eq(&self, other: &Self) -> bool {
        (&self.parents, &self.field) == (&other.parents, &other.field)
            && (self.encoded == other.encoded || self.digest().is_some_and(|own| other.digest() == Some(own)))
    }
}

impl std::fmt::Debug for MessagePatch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.paths().zip(self.edits.iter().map(FieldEdit::digest))).finish()
    }
}

#[derive(Serialize, Deserialize)]
struct StoredPatch {
    message: String,
    edits: Vec<StoredEdit>,
}

#[derive(Serialize, Deserialize)]
struct StoredEdit {
    /// The numbers of the parents, and then that of the field.
    path: Vec<u32>,
    #[serde(with = "crate::stored::bytes")]
    encoded: Vec<u8>,
}

impl Serialize for MessagePatch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let edit = |FieldEdit { parents, field, encoded }: &FieldEdit| StoredEdit {
            path: parents.iter().chain([field]).map(FieldDescriptor::number).collect(),
            encoded: encoded.clone(),
        };
        let edits = self.edits.iter().map(edit).collect();
        StoredPatch { message: self.descriptor.full_name().into(), edits }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for MessagePatch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredPatch { message, edits } = StoredPatch::deserialize(deserializer)?;
        let patch = crate::descriptors::pool().ok().and_then(|pool| {
            let descriptor = pool.get_message_by_name(&message)?;
            let edits = edits.into_iter().map(|edit| FieldEdit::from_stored(&descriptor, edit));
            Some(Self { edits: edits.collect::<Option<_>>()?, descriptor })
        });
        patch.ok_or_else(|| D::Error::custom(format!("a field of {message} is not in Envoy's API")))
    }
}

impl FieldEdit {
    fn from_stored(root: &MessageDescriptor, StoredEdit { path, encoded }: StoredEdit) -> Option<Self> {
        let mut parents: Vec<FieldDescriptor> = Vec::new();
        for number in path {
            let field = match parents.last() {
                Some(parent) => parent.kind().as_message()?.get_field(number),
                None => root.get_field(number),
            };
            parents.push(field?);
        }
        Some(Self { field: parents.pop()?, parents, encoded })
    }

    /// Of the value as sorted JSON, since the entries of a map are encoded in any order.
    fn digest(&self) -> Option<u64> {
        let message = DynamicMessage::decode(self.field.parent_message().clone(), &self.encoded[..]).ok()?;
        let mut json = serde_json::to_value(&message).ok()?;
        json.sort_all_objects();
        Some(steerway_util::digest(json.to_string()))
    }
}

impl MessagePatch {
    /// Reads the entries of a map as fields of `M`. The fields in `reserved` are refused.
    pub fn read<'n, M: Name + Default>(
        node: &Node,
        entries: impl Iterator<Item = &'n (Node<'n>, Node<'n>)>,
        reserved: &[&str],
        reader: &mut Reader,
    ) -> Option<Self> {
        let descriptor = pool(reader, node.span)?.get_message_by_name(&M::full_name())?;
        let mut patch = Self { descriptor: descriptor.clone(), edits: Vec::new() };
        for entry in entries {
            patch.read_field(&descriptor, &[], entry, reserved, reader);
        }
        let mut alone = M::default();
        if let Err(error) = patch.try_apply(&mut alone) {
            return reader.refuse(
                node.span,
                format!("this cannot be merged: {error}"),
                "nest it less deeply",
            );
        }
        let encoded = alone.encode_to_vec();
        if has_pem_key(&encoded) || has_secret(&M::type_url(), &encoded) {
            let fix = "put it in a Secret under `resources`, and refer to that";
            return reader.refuse(node.span, "this holds a secret, which would be sent to every client", fix);
        }
        Some(patch)
    }

    fn read_field(
        &mut self,
        descriptor: &MessageDescriptor,
        parents: &[FieldDescriptor],
        (key, value): &(Node, Node),
        reserved: &[&str],
        reader: &mut Reader,
    ) {
        let Some(field) = field_named(reader, descriptor, key) else { return };
        if parents.is_empty() && reserved.contains(&field.name()) {
            let problem = format!("Steerway depends on the `{}` that it generates", field.name());
            return reader.error(
                key.span,
                problem,
                "remove it, or write the whole resource under `resources`",
            );
        }
        let kind = field.kind();
        let nested = kind
            .as_message()
            .filter(|inner| !field.is_list() && !field.is_map() && inner.package_name() != "google.protobuf");
        if let (Some(inner), Value::Map(entries)) = (nested, &value.value)
            && !entries.is_empty()
        {
            let parents = [parents, &[field]].concat();
            return entries
                .iter()
                .for_each(|entry| self.read_field(inner, &parents, entry, reserved, reader));
        }
        let mut message = DynamicMessage::new(descriptor.clone());
        if checked_value(reader, value, &field, &mut message) {
            self.edits.push(FieldEdit { parents: parents.to_vec(), field, encoded: message.encode_to_vec() });
        }
    }

    /// Each field that it sets, such as `route.timeout`.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.edits.iter().map(|edit| {
            edit.parents.iter().chain([&edit.field]).map(FieldDescriptor::name).collect::<Vec<_>>().join(".")
        })
    }

    /// `M` is the type that the patch was read for.
    #[expect(clippy::expect_used, reason = "`read` has decoded each edit, and `M` decodes what it encodes")]
    pub fn apply<M: Message + Default>(&self, target: &mut M) {
        self.try_apply(target).expect("a checked patch merges");
    }

    fn try_apply<M: Message + Default>(&self, target: &mut M) -> Result<(), DecodeError> {
        let mut whole = DynamicMessage::new(self.descriptor.clone());
        whole.transcode_from(target)?;
        for FieldEdit { parents, field, encoded } in &self.edits {
            let parent = parents
                .iter()
                .try_fold(&mut whole, |message, field| message.get_field_mut(field).as_message_mut());
            let Some(parent) = parent else { continue };
            if !field.is_list() && !field.is_map() {
                parent.clear_field(field);
            }
            parent.merge(&encoded[..])?;
        }
        *target = whole.transcode_to()?;
        Ok(())
    }
}

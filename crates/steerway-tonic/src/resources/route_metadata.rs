use envoy_types::pb::envoy::config::core::v3::Metadata;
use envoy_types::pb::google::protobuf::value::Kind;
use prost::Message;

/// The `metadata` of a RouteConfiguration, for [`Builder::before_routing`](crate::Builder::before_routing).
#[derive(Debug)]
pub struct RouteMetadata(pub(super) Metadata);

impl RouteMetadata {
    /// One string in `filter_metadata`.
    pub fn text(&self, namespace: &str, key: &str) -> Option<&str> {
        match &self.0.filter_metadata.get(namespace)?.fields.get(key)?.kind {
            Some(Kind::StringValue(text)) => Some(text),
            _ => None,
        }
    }

    /// A namespace of `filter_metadata`, as an encoded `google.protobuf.Struct`.
    pub fn filter_metadata(&self, namespace: &str) -> Option<Vec<u8>> {
        self.0.filter_metadata.get(namespace).map(Message::encode_to_vec)
    }

    /// A namespace of `typed_filter_metadata`: the type URL, and the encoded message.
    pub fn typed_filter_metadata(&self, namespace: &str) -> Option<(&str, &[u8])> {
        self.0.typed_filter_metadata.get(namespace).map(|any| (&*any.type_url, &*any.value))
    }
}

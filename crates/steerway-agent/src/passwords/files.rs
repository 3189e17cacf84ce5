//! The htpasswd files of the local Envoys, read from the ECDS resources that the agent relays.

use std::collections::HashMap;
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::{TypedExtensionConfig, data_source::Specifier};
use envoy_types::pb::envoy::extensions::common::matching::v3::ExtensionWithMatcher;
use envoy_types::pb::envoy::extensions::filters::http::basic_auth::v3::BasicAuth;
use envoy_types::pb::envoy::extensions::filters::http::composite::v3::ExecuteFilterAction;
use envoy_types::pb::google::protobuf::Any;
use envoy_types::pb::xds::r#type::matcher::v3::Matcher;
use envoy_types::pb::xds::r#type::matcher::v3::matcher::{
    MatcherType, matcher_tree::TreeType, on_match::OnMatch,
};
use parking_lot::Mutex;
use prost::{Message, Name};
use steerway_util::htpasswd::{self, Htpasswd};
use steerway_xds::internal::{EXTENSION_CONFIG, Malformed, WireFields};

use crate::cache::CacheSnapshot;
use crate::wire::{EncodedResource, RawResponse};

/// Of a response, in both variants of the protocol.
const TYPE_URL_FIELD: u32 = 4;

type FilesById = HashMap<String, Arc<Htpasswd>>;

/// By proxy. They outlast a stream, since Envoy goes on serving without one.
#[derive(Default)]
pub(crate) struct PasswordFiles(Mutex<HashMap<String, FilesById>>);

impl PasswordFiles {
    pub(super) fn get(&self, id: &str) -> Option<Arc<Htpasswd>> {
        self.0.lock().values().find_map(|files| files.get(id)).cloned()
    }

    pub(crate) fn read_response(&self, proxy: &str, message: &[u8], delta: bool) -> Result<(), Malformed> {
        if WireFields(message).get(TYPE_URL_FIELD)? == EXTENSION_CONFIG.url().as_bytes()
            && let Some(files) = RawResponse::decode(message, delta)?.entries.iter().find_map(files_in)
        {
            self.0.lock().insert(proxy.into(), files);
        }
        Ok(())
    }

    /// What a server has sent is newer than any cache.
    pub(crate) fn read_cache(&self, proxy: &str, cache: &CacheSnapshot, delta: bool) {
        let entries = cache.get(EXTENSION_CONFIG.url()).into_iter().flat_map(|cached| &cached.entries);
        if let Some(files) = entries
            .filter_map(|entry| EncodedResource::decode(entry, delta).ok())
            .find_map(|entry| files_in(&entry))
        {
            self.0.lock().entry(proxy.into()).or_insert(files);
        }
    }
}

fn unpack<M: Name + Default>(any: Option<Any>) -> Option<M> {
    any.filter(|any| any.type_url == M::type_url()).and_then(|any| M::decode(&any.value[..]).ok())
}

/// `None` for any other resource than that of basic authentication.
fn files_in(resource: &EncodedResource<'_>) -> Option<FilesById> {
    let content = resource.content.filter(|_| resource.name == htpasswd::FILTER)?;
    let filter: ExtensionWithMatcher = unpack(TypedExtensionConfig::decode(content).ok()?.typed_config)?;
    let mut files = FilesById::new();
    let mut matchers = Vec::from_iter(filter.xds_matcher);
    while let Some(Matcher { matcher_type, on_no_match }) = matchers.pop() {
        let mut cases = Vec::from_iter(on_no_match.map(|case| *case));
        if let Some(MatcherType::MatcherTree(tree)) = matcher_type
            && let Some(TreeType::ExactMatchMap(by_value)) = tree.tree_type
        {
            cases.extend(by_value.map.into_values());
        }
        for case in cases.into_iter().filter_map(|case| case.on_match) {
            match case {
                OnMatch::Matcher(nested) => matchers.push(*nested),
                OnMatch::Action(action) => files.extend(unpack(action.typed_config).and_then(file_of)),
            }
        }
    }
    Some(files)
}

fn file_of(action: ExecuteFilterAction) -> Option<(String, Arc<Htpasswd>)> {
    let filter: BasicAuth = unpack(action.typed_config?.typed_config)?;
    let Specifier::InlineString(users) = filter.users?.specifier? else { return None };
    let (id, parsed) = htpasswd::from_envoy_filter(&users)?;
    let users = parsed.inspect_err(|error| {
        tracing::error!("an htpasswd file {}; is this agent older than the server?", error.problem)
    });
    Some((id.into(), Arc::new(users.ok()?)))
}

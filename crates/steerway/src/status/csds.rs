//! The client status discovery service (CSDS), for this replica's clients.

use std::sync::Arc;

use bytes::Bytes;
use envoy_types::pb::envoy::admin::v3::{ClientResourceStatus, UpdateFailureState};
use envoy_types::pb::envoy::config::core::v3::Node;
use envoy_types::pb::envoy::config::core::v3::node::UserAgentVersionType;
use envoy_types::pb::envoy::service::status::v3::client_config::GenericXdsConfig;
use envoy_types::pb::envoy::service::status::v3::{
    ClientConfig, ClientStatusRequest, ClientStatusResponse, ConfigStatus,
};
use envoy_types::pb::envoy::r#type::matcher::v3::NodeMatcher;
use envoy_types::pb::envoy::r#type::matcher::v3::string_matcher::MatchPattern;
use envoy_types::pb::google::protobuf::Any;
use prost::Message;
use regex::{Regex, RegexBuilder, escape};
use steerway_server::internal::{ResourceSync, SyncStatus};
use steerway_translate::redact;
use steerway_util::text::without_keys;
use steerway_xds::ResourceType;
use steerway_xds::internal::HOST_TABLE;
use tonic::Status;

use super::clients::{ConnectedClient, group_streams};
use super::context::StatusContext;
use crate::replica::Replica;

const MAX_RESOURCES: usize = 100_000;
const MAX_BYTES: usize = 64 << 20;
const MAX_MATCHERS: usize = 100;

pub(super) async fn client_status(context: Arc<StatusContext>, request: Bytes) -> Result<Vec<u8>, Status> {
    let request =
        ClientStatusRequest::decode(request).map_err(|error| Status::invalid_argument(error.to_string()))?;
    context
        .run_limited(move |context| Ok(describe_clients(&context.replica, &request)?.encode_to_vec()))
        .await?
}

fn describe_clients(
    replica: &Replica,
    request: &ClientStatusRequest,
) -> Result<ClientStatusResponse, Status> {
    if request.node_matchers.len() > MAX_MATCHERS {
        return Err(Status::invalid_argument(format!("give at most {MAX_MATCHERS} node_matchers")));
    }
    let patterns = request.node_matchers.iter().map(node_id_pattern).collect::<Result<Vec<_>, _>>()?;
    let mut streams = replica.streams();
    streams.retain(|stream| {
        patterns.is_empty() || patterns.iter().any(|id| id.is_match(stream.handle.client().node_id()))
    });
    let clients = group_streams(streams);
    let sync_statuses = || clients.iter().flat_map(|client| &client.sync_statuses);
    let with_content = !request.exclude_resource_contents;
    let content_bytes = || -> usize {
        let served = sync_statuses().flat_map(resource_syncs).filter_map(|resource| resource.served);
        served.map(|resource| resource.as_bytes().len()).sum()
    };
    if sync_statuses().map(SyncStatus::resources).sum::<usize>() > MAX_RESOURCES
        || (with_content && content_bytes() > MAX_BYTES)
    {
        return Err(Status::out_of_range(format!(
            "these clients hold over {MAX_RESOURCES} resources or {MAX_BYTES} bytes: choose fewer by node_matchers"
        )));
    }
    Ok(ClientStatusResponse {
        config: clients.iter().map(|client| client_config(client, with_content)).collect(),
    })
}

fn node_id_pattern(matcher: &NodeMatcher) -> Result<Regex, Status> {
    let unsupported =
        || Status::unimplemented("nodes can be matched only by their id, and by no custom matcher");
    let id = matcher.node_id.clone().unwrap_or_default();
    let text = match id.match_pattern {
        _ if !matcher.node_metadatas.is_empty() => return Err(unsupported()),
        None => String::new(),
        Some(MatchPattern::Exact(text)) => format!("^{}$", escape(&text)),
        Some(MatchPattern::Prefix(text)) => format!("^{}", escape(&text)),
        Some(MatchPattern::Suffix(text)) => format!("{}$", escape(&text)),
        Some(MatchPattern::Contains(text)) => escape(&text),
        Some(MatchPattern::SafeRegex(matcher)) => format!("^(?:{})$", matcher.regex),
        Some(MatchPattern::Custom(_)) => return Err(unsupported()),
    };
    let built = RegexBuilder::new(&text).case_insensitive(id.ignore_case).size_limit(1 << 20).build();
    built.map_err(|error| Status::invalid_argument(format!("a node matcher is not valid: {error}")))
}

fn resource_syncs(sync: &SyncStatus) -> impl Iterator<Item = ResourceSync<'_>> {
    sync.names().filter_map(|name| sync.resource(name))
}

fn client_config(client: &ConnectedClient, with_content: bool) -> ClientConfig {
    let info = client.first.handle.client();
    let node = Node {
        id: info.node_id().into(),
        cluster: info.cluster().into(),
        user_agent_name: info.user_agent_name().into(),
        user_agent_version_type: Some(UserAgentVersionType::UserAgentVersion(
            client.first.user_agent_version.to_string(),
        )),
        ..Default::default()
    };
    let resources = client
        .sync_statuses
        .iter()
        .flat_map(|sync| resource_syncs(sync).map(|resource| xds_config(sync, &resource, with_content)));
    ClientConfig { node: Some(node), generic_xds_configs: resources.collect(), ..Default::default() }
}

fn xds_config(sync: &SyncStatus, resource: &ResourceSync<'_>, with_content: bool) -> GenericXdsConfig {
    let nack = sync.rejections.iter().find(|nack| nack.suspects().any(|name| name == resource.name));
    let (config_status, client_status) = match (resource.served, nack) {
        (None, _) => (ConfigStatus::NotSent, ClientResourceStatus::DoesNotExist),
        (_, Some(_)) => (ConfigStatus::Error, ClientResourceStatus::Nacked),
        _ if resource.is_accepted => (ConfigStatus::Synced, ClientResourceStatus::Acked),
        _ if resource.is_sent => (ConfigStatus::Stale, ClientResourceStatus::Requested),
        _ => (ConfigStatus::NotSent, ClientResourceStatus::Requested),
    };
    let version = |resource: Option<&steerway_xds::Resource>| {
        resource.map(|resource| resource.version().to_string()).unwrap_or_default()
    };
    let type_url = sync.resource_type.url().to_owned();
    // A host table is no message of Envoy's API. Its hosts are shown as a route table of their own.
    let content_type =
        if sync.resource_type == HOST_TABLE { &ResourceType::ROUTES } else { &sync.resource_type };
    let content = if with_content {
        resource.served.and_then(|served| redact::redacted(served, content_type))
    } else {
        None
    };
    GenericXdsConfig {
        name: resource.name.to_string(),
        version_info: version(resource.accepted),
        xds_config: content.map(|value| Any { type_url: content_type.url().into(), value }),
        config_status: config_status.into(),
        client_status: client_status.into(),
        error_state: nack.map(|nack| UpdateFailureState {
            details: without_keys(&nack.reason).into(),
            version_info: version(resource.served),
            ..Default::default()
        }),
        type_url,
        ..Default::default()
    }
}

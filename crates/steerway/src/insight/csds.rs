//! The client status discovery service, for this replica's clients.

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
use tonic::Status;

use super::Insight;
use super::clients::{self, Row};
use steerway_translate::redact;
use steerway_util::text::without_keys;

const MOST_RESOURCES: usize = 100_000;
const MOST_BYTES: usize = 64 << 20;
const MOST_MATCHERS: usize = 100;

impl Insight {
    pub(super) async fn client_status(self: Arc<Self>, request: Bytes) -> Result<Vec<u8>, Status> {
        let request = ClientStatusRequest::decode(request)
            .map_err(|error| Status::invalid_argument(error.to_string()))?;
        self.in_turn(move |insight| Ok(insight.describe_clients(&request)?.encode_to_vec())).await?
    }

    fn describe_clients(&self, request: &ClientStatusRequest) -> Result<ClientStatusResponse, Status> {
        if request.node_matchers.len() > MOST_MATCHERS {
            return Err(Status::invalid_argument(format!("give at most {MOST_MATCHERS} node_matchers")));
        }
        let patterns = request.node_matchers.iter().map(pattern).collect::<Result<Vec<_>, _>>()?;
        let mut members = self.replica.members();
        members.retain(|member| {
            patterns.is_empty() || patterns.iter().any(|id| id.is_match(member.handle.client().node_id()))
        });
        let rows = clients::rows(members);
        let standings = || rows.iter().flat_map(|row| &row.standings);
        let contents = standings()
            .flat_map(holdings)
            .filter_map(|holding| holding.served)
            .filter(|_| !request.exclude_resource_contents);
        if standings().map(SyncStatus::resources).sum::<usize>() > MOST_RESOURCES
            || contents.map(|resource| resource.as_bytes().len()).sum::<usize>() > MOST_BYTES
        {
            return Err(Status::out_of_range(format!(
                "these clients hold over {MOST_RESOURCES} resources or {MOST_BYTES} bytes: choose fewer by node_matchers"
            )));
        }
        Ok(ClientStatusResponse {
            config: rows.iter().map(|row| describe(row, !request.exclude_resource_contents)).collect(),
        })
    }
}

fn pattern(matcher: &NodeMatcher) -> Result<Regex, Status> {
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

fn holdings(standing: &SyncStatus) -> impl Iterator<Item = ResourceSync<'_>> {
    standing.names().filter_map(|name| standing.resource(name))
}

fn describe(row: &Row, with_content: bool) -> ClientConfig {
    let client = row.first.handle.client();
    let node = Node {
        id: client.node_id().into(),
        cluster: client.cluster().into(),
        user_agent_name: client.user_agent_name().into(),
        user_agent_version_type: Some(UserAgentVersionType::UserAgentVersion(row.first.version.to_string())),
        ..Default::default()
    };
    let resources = row
        .standings
        .iter()
        .flat_map(|standing| holdings(standing).map(|holding| resource(standing, &holding, with_content)));
    ClientConfig { node: Some(node), generic_xds_configs: resources.collect(), ..Default::default() }
}

fn resource(standing: &SyncStatus, holding: &ResourceSync<'_>, with_content: bool) -> GenericXdsConfig {
    let rejection =
        standing.rejections.iter().find(|rejection| rejection.suspects().any(|name| name == holding.name));
    let (config_status, client_status) = match (holding.served, rejection) {
        (None, _) => (ConfigStatus::NotSent, ClientResourceStatus::DoesNotExist),
        (_, Some(_)) => (ConfigStatus::Error, ClientResourceStatus::Nacked),
        _ if holding.is_accepted => (ConfigStatus::Synced, ClientResourceStatus::Acked),
        _ if holding.is_sent => (ConfigStatus::Stale, ClientResourceStatus::Requested),
        _ => (ConfigStatus::NotSent, ClientResourceStatus::Requested),
    };
    let version = |resource: Option<&steerway_xds::Resource>| {
        resource.map(|one| one.version().to_string()).unwrap_or_default()
    };
    let type_url = standing.resource_type.url().to_owned();
    let content = holding.served.filter(|_| with_content).and_then(redact::redacted);
    GenericXdsConfig {
        name: holding.name.to_string(),
        version_info: version(holding.accepted),
        xds_config: content.map(|value| Any { type_url: type_url.clone(), value }),
        config_status: config_status.into(),
        client_status: client_status.into(),
        error_state: rejection.map(|rejection| UpdateFailureState {
            details: without_keys(&rejection.reason).into(),
            version_info: version(holding.served),
            ..Default::default()
        }),
        type_url,
        ..Default::default()
    }
}

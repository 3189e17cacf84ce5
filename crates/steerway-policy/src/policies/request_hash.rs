//! Chooses the backend by a consistent hash of parts of the request.

use envoy_types::pb::envoy::config::route::v3::route_action::HashPolicy;
use envoy_types::pb::envoy::config::route::v3::route_action::hash_policy::{self, PolicySpecifier};
use envoy_types::pb::envoy::r#type::matcher::v3::RegexMatchAndSubstitute;
use serde::{Deserialize, Serialize};

use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy, listed, size_of_parts};
use crate::proto::regex;

/// A request that has none of the parts goes to any backend.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestHash(pub Vec<HashedPart>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HashedPart {
    pub source: HashSource,
    /// Whether the later parts are left out for a request that has this one.
    pub is_terminal: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum HashSource {
    /// In lower case. It may be a pseudo-header.
    Header(String),
    Parameter(String),
    Cookie(String),
    ClientIp,
    /// Without the query.
    Path,
}

impl Policy for RequestHash {
    const KEY: &'static str = "sticky";
    const STORED_KEY: &'static str = "request_hash";
    const DESCRIPTION: &'static str = "Chooses the backend by a hash of the request.";
    const NEEDS_CONSISTENT_HASH: bool = true;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        listed(self.0.iter().map(|part| match &part.source {
            HashSource::Header(name) => format!("by the header {name}"),
            HashSource::Parameter(name) => format!("by the parameter {name}"),
            HashSource::Cookie(name) => format!("by the cookie {name}"),
            HashSource::ClientIp => "by the client's address".into(),
            HashSource::Path => "by the path".into(),
        }))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn size(&self) -> usize {
        size_of_parts(self.0.iter().map(|part| match &part.source {
            HashSource::Header(name) | HashSource::Parameter(name) | HashSource::Cookie(name) => name.len(),
            HashSource::ClientIp | HashSource::Path => 0,
        }))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Some(action) = route.action() else { return };
        let policy = |HashedPart { source, is_terminal }: &HashedPart| {
            let specifier = match source.clone() {
                HashSource::Header(header_name) => {
                    PolicySpecifier::Header(hash_policy::Header { header_name, regex_rewrite: None })
                }
                HashSource::Path => {
                    let query = RegexMatchAndSubstitute {
                        pattern: Some(regex(r"\?.*".into())),
                        substitution: String::new(),
                    };
                    PolicySpecifier::Header(hash_policy::Header {
                        header_name: ":path".into(),
                        regex_rewrite: Some(query),
                    })
                }
                HashSource::Parameter(name) => {
                    PolicySpecifier::QueryParameter(hash_policy::QueryParameter { name })
                }
                HashSource::Cookie(name) => {
                    PolicySpecifier::Cookie(hash_policy::Cookie { name, ..Default::default() })
                }
                HashSource::ClientIp => {
                    PolicySpecifier::ConnectionProperties(hash_policy::ConnectionProperties {
                        source_ip: true,
                    })
                }
            };
            HashPolicy { policy_specifier: Some(specifier), terminal: *is_terminal }
        };
        action.hash_policy = self.0.iter().map(policy).collect();
    }
}

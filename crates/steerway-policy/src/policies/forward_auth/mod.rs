//! Authorization by a request to a fixed URL.
//!
//! Envoy's `ext_authz` filter appends the client's path, admits only on 200, and gives the client the service's
//! answer. Here any 2xx admits, and the client never sees the answer's body.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use steerway_model::stored::{Word, words};
use steerway_model::{Backend, ClusterRef, Guard, Traffic};

use super::exemptions::{Exemptions, Waiver};
use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy, size_of_parts};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::script::{self, Step};
use crate::template::Template;
use crate::url::HttpOrigin;

const TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) const STEP: Step =
    Step { name: ForwardAuth::KEY, source: include_str!("check.lua"), keys: &[ForwardAuth::KEY] };

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForwardAuth {
    pub server: AuthServer,
    pub method: String,
    pub authority: Template,
    /// The path and the query.
    pub target: Template,
    /// These replace the client's. One that comes out empty is left out.
    pub headers_to_service: Vec<(String, Template)>,
    /// The headers of the answer that replace those of the request. In lower case.
    pub headers_to_backend: Vec<String>,
    /// Where a 401 redirects to.
    pub sign_in: Option<Template>,
    /// Whether the client gets the answer's cookies with an error too.
    pub always_sets_cookies: bool,
    /// For a service that has not agreed to answer this route. The client then gets only the cookies whose names
    /// start with this, and no challenge in the service's own words.
    #[serde(deserialize_with = "words")]
    pub only_cookies: Option<Word>,
    pub waiver: Waiver,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum AuthServer {
    Service(Backend),
    Origin(HttpOrigin),
}

impl Policy for ForwardAuth {
    const KEY: &'static str = "forward_auth";
    const DESCRIPTION: &'static str = "Asks a fixed URL about each request. Any 2xx admits it.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Access;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    /// The URL's query may hold a credential.
    fn summary(&self) -> String {
        format!("by {}", self.server_name())
    }

    fn predict(&self, _: &SampleRequest<'_>) -> Option<Prediction> {
        let or_else = self.waiver.describe();
        Prediction::at(script::STAGE, Predicted::Depends, format!("{} decides{or_else}", self.server_name()))
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        match &self.server {
            AuthServer::Service(backend) => vec![backend.cluster(Traffic::Requests)],
            AuthServer::Origin(_) => Vec::new(),
        }
    }

    /// The service may need the client's own value of such a header, so it is replaced only after the check.
    fn changed_request_headers(&self) -> Vec<&str> {
        self.headers_to_backend.iter().map(String::as_str).collect()
    }

    fn size(&self) -> usize {
        let to_service = self.headers_to_service.iter().map(|(name, value)| name.len() + value.size());
        let urls = self.sign_in.iter().chain([&self.authority, &self.target]).map(Template::size);
        size_of_parts(to_service.chain(urls).chain(self.headers_to_backend.iter().map(String::len)))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self {
            server,
            method,
            authority,
            target,
            headers_to_service,
            headers_to_backend,
            sign_in,
            always_sets_cookies,
            only_cookies,
            waiver,
        } = self;
        let cluster = match server {
            AuthServer::Service(backend) => route.proxy.cluster_name(backend.cluster(Traffic::Requests)),
            AuthServer::Origin(origin) => route.use_origin(origin),
        };
        script::refer_to(route, &STEP, &cluster);
        let to_service: Value =
            headers_to_service.iter().map(|(name, value)| json!([name, value.to_script()])).collect();
        let settings = json!({
            "cluster": cluster,
            "timeout_ms": TIMEOUT.as_millis(),
            "method": method,
            "authority": authority.to_script(),
            "target": target.to_script(),
            "to_service": to_service,
            "to_backend": headers_to_backend,
            "sign_in": sign_in.as_ref().map(Template::to_script),
            "always_sets_cookies": always_sets_cookies,
            "only_cookies": only_cookies,
            "exempt_as": waiver.by_address.then_some(Exemptions::AUTHENTICATION),
            "waived_by_password": waiver.by_other_guard,
        });
        STEP.run(route, settings);
    }
}

impl ForwardAuth {
    fn server_name(&self) -> String {
        match &self.server {
            AuthServer::Service(backend) => format!("the service {}", backend.service),
            AuthServer::Origin(origin) => format!("the server {}", origin.address),
        }
    }
}

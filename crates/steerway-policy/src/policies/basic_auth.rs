//! HTTP basic authentication, against an htpasswd file.

use envoy_types::pb::envoy::config::core::v3::{GrpcService, HeaderValue};
use envoy_types::pb::envoy::extensions::filters::http::basic_auth::v3 as api;
use envoy_types::pb::envoy::extensions::filters::http::ext_authz::v3::{ExtAuthz, ext_authz::Services};
use envoy_types::pb::envoy::r#type::matcher::v3::ListStringMatcher;
use envoy_types::pb::xds::r#type::matcher::v3::matcher::OnMatch;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{File, Loaded};
use steerway_model::config::{Config, Definitions, Format, Json, Node, Reader, quoted};
use steerway_model::{Guard, XDS_CLUSTER};
use steerway_util::htpasswd::{self, Htpasswd, HtpasswdError};
use steerway_util::keys::WITHHELD;

use super::external_auth::IdentityHeader;
use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterInstance, FilterSlot, FilterStage, Variation, fingerprint};
use crate::matcher::{refuse, run, with_unused};
use crate::policy::Policy;
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::{exactly, grpc_service, http_status, inline, seconds};

const NEEDS_AGENT: &str = "this route's passwords are bcrypt or apr1, which Envoy cannot check by itself; run Envoy with `steerway agent`";

pub(super) static SLOT: FilterSlot = FilterSlot {
    name: htpasswd::FILTER,
    stage: FilterStage::Authentication,
    varies_by: &[Variation::Keys, Variation::Agent],
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Config, Serialize, Deserialize)]
#[config(id = "basic_auth", called = "`basic_auth`")]
pub struct BasicAuth {
    /// An htpasswd file, with bcrypt, apr1 or SHA hashes. The first two need the agent.
    #[key(format = Users, required = "htpasswd")]
    pub users: Users,
    /// The header in which the backend gets the user's name. Default: none.
    #[key(format = IdentityHeader)]
    pub user_header: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Users {
    /// One `user:hash` on each line, and nothing else.
    file: Loaded,
    needs_agent: bool,
}

impl Users {
    pub fn new(file: Loaded) -> Result<Self, HtpasswdError> {
        let users = Htpasswd::parse(&file.content)?;
        Ok(Self {
            file: Loaded { content: users.to_text().into(), ..file },
            needs_agent: !users.is_all_sha(),
        })
    }
}

/// The key of the instance stays when the file's content changes, so a new password changes no route.
impl std::hash::Hash for Users {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.file.hash(state);
    }
}

impl Format for Users {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.once_for_each_file(node, |node, reader| {
            let file = File::<{ 1 << 20 }>::read(node, reader)?;
            match Self::new(file.clone()) {
                Ok(users) => Some(users),
                Err(error) => reader.refuse(
                    node.span,
                    format!("{} {}", quoted(&file.reference), error.problem),
                    error.fix,
                ),
            }
        })
    }

    fn schema(definitions: &mut Definitions) -> Json {
        File::<0>::schema(definitions)
    }
}

impl Policy for BasicAuth {
    const KEY: &'static str = "basic_auth";
    const DESCRIPTION: &'static str =
        "Asks for a user name and a password. A request without valid ones gets 401.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Access;

    type Format = Self;

    fn summary(&self) -> String {
        let checker = if self.users.needs_agent { "the agent" } else { "Envoy" };
        format!("users of {}, checked by {checker}", self.users.file.reference)
    }

    fn predict(&self, request: &SampleRequest<'_>) -> Option<Prediction> {
        if request.headers.contains_key("authorization") {
            Prediction::at(SLOT.stage, Predicted::Depends, "a wrong name or password gets 401")
        } else {
            Prediction::at(SLOT.stage, Predicted::Answers(401), "the request has no Authorization header")
        }
    }

    fn guard_headers(&self) -> Vec<&str> {
        self.user_header.as_deref().into_iter().collect()
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::Slot(&SLOT)]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let proxy = route.proxy.proxy_name();
        route.use_instance(&SLOT, self, || self.instance(proxy));
    }
}

impl BasicAuth {
    pub(super) fn instance(&self, proxy: &str) -> FilterInstance {
        let (policy, id) = (self.clone(), fingerprint(&(proxy, self)));
        FilterInstance::varying(move |node| match (policy.users.needs_agent, node.has_agent) {
            _ if node.secret_source.is_none() => refuse(WITHHELD),
            (false, _) => run(&policy.envoy_filter(&policy.users.file.content)),
            (true, true) => policy.ask_agent(&id),
            (true, false) => refuse(NEEDS_AGENT),
        })
    }

    fn envoy_filter(&self, users: &str) -> api::BasicAuth {
        let forward_username_header = self.user_header.clone().unwrap_or_default();
        api::BasicAuth { users: inline(users), forward_username_header, ..Default::default() }
    }

    /// The agent reads the hashes from this resource as it relays it. They stand in a filter that no request
    /// reaches, since every dump redacts that filter's `users`.
    fn ask_agent(&self, id: &str) -> OnMatch {
        let Self { users, user_header } = self;
        let entry = |key: &str, value: &str| HeaderValue {
            key: key.into(),
            value: value.into(),
            ..Default::default()
        };
        let mut initial_metadata = vec![entry(htpasswd::ID_HEADER, id)];
        initial_metadata.extend(user_header.iter().map(|name| entry(htpasswd::USER_HEADER, name)));
        let agent =
            GrpcService { timeout: seconds(10), initial_metadata, ..grpc_service(XDS_CLUSTER.into()) };
        let check = ExtAuthz {
            services: Some(Services::GrpcService(agent)),
            allowed_headers: Some(ListStringMatcher { patterns: vec![exactly("authorization")] }),
            status_on_error: http_status(503),
            stat_prefix: Self::KEY.into(),
            ..Default::default()
        };
        let for_agent = run(&self.envoy_filter(&htpasswd::for_agent(id, &users.file.content)));
        with_unused(run(&check), for_agent)
    }
}

//! Authentication by a JSON Web Token.

mod key_set;

use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::HttpUri;
use envoy_types::pb::envoy::config::route::v3::{RouteMatch, route_match::PathSpecifier};
use envoy_types::pb::envoy::extensions::filters::http::jwt_authn::v3::jwt_provider::JwksSourceSpecifier;
use envoy_types::pb::envoy::extensions::filters::http::jwt_authn::v3::{
    self as api, jwt_requirement, requirement_rule,
};
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{
    CertificateFile, CookieName, File, HeaderValue, List, Loaded, MapOf, Text,
};
use steerway_model::config::{Config, Fields, Format, Node, Reader, quoted};
use steerway_model::validate::pem::CertificateChain;
use steerway_model::{ClusterRef, Guard};

use super::external_auth::IdentityHeader;
use crate::envoy::{EnvoyRoute, ProxyView};
use crate::filters::{ChainFilter, FilterInstance, FilterSlot, FilterStage};
use crate::policy::{Policy, listed};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::{duration, inline, retry_unsent};
use crate::url::RemoteUrl;

const PROVIDER: &str = "provider";

static SLOT: FilterSlot =
    FilterSlot { name: "steerway.jwt", stage: FilterStage::Authentication, varies_by: &[] };

#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Jwt {
    issuer: String,
    audiences: Vec<String>,
    keys: KeySet,
    claims_to_headers: Vec<(String, String)>,
    cookie: Option<String>,
    options: JwtOptions,
}

/// What the files have no key for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct JwtOptions {
    /// Whether the backend gets the token.
    pub forwards_token: bool,
    /// For a key set at a URL. Both are above zero.
    pub fetch_timeout: Duration,
    pub cache_duration: Duration,
}

impl Default for JwtOptions {
    fn default() -> Self {
        Self {
            forwards_token: true,
            fetch_timeout: RemoteUrl::TIMEOUT,
            cache_duration: Duration::from_secs(300),
        }
    }
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum KeySet {
    Local(Loaded),
    Remote(RemoteUrl),
}

#[derive(Debug, Default, Config)]
#[config(id = "jwt", called = "`jwt`", build = Jwt)]
pub struct JwtConfig {
    /// What the token's `iss` must be.
    #[key(format = HeaderValue, required = "https://id.example.com")]
    issuer: Option<String>,
    /// The token's `aud` must have one of these. Default: any.
    #[key(format = List<HeaderValue>)]
    audiences: Vec<String>,
    /// The issuer's JSON Web Key Set: a URL, which Envoy fetches, or a file.
    #[key(format = Text, required = "https://id.example.com/keys")]
    jwks: Option<String>,
    /// A PEM file of the CAs that verify the URL. Default: those of the server's system.
    #[key(format = CertificateFile)]
    ca: Option<CertificateChain>,
    /// A map from claims to the headers in which the backend gets them. A dot leads into a nested claim.
    #[key(format = MapOf<HeaderValue, IdentityHeader>)]
    claims_to_headers: Vec<(String, String)>,
    /// A cookie that may hold the token, besides `Authorization: Bearer`.
    #[key(format = CookieName)]
    cookie: Option<String>,
}

impl JwtConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<Jwt> {
        let Self { issuer, audiences, jwks, ca, claims_to_headers, cookie } = self;
        // Envoy would take an empty issuer or list as "any".
        if issuer.as_deref() == Some("") {
            reader.forbid(fields, "issuer", "is empty", "write the `iss` of the tokens");
        }
        if fields.get("audiences").is_some_and(|node| node.is_empty_list()) {
            reader.forbid(fields, "audiences", "is empty", "name one, or remove the key to accept any");
        }
        if claims_to_headers.iter().any(|(claim, _)| claim.is_empty()) {
            reader.forbid(
                fields,
                "claims_to_headers",
                "has a claim without a name",
                "write one, such as `sub`",
            );
        }
        if claims_to_headers.iter().any(|(_, header)| header == "authorization") {
            reader.forbid(fields, "claims_to_headers", "names the header that has the token", "use another");
        }
        let (jwks, node) = jwks.zip(fields.get("jwks"))?;
        let keys = if jwks.contains("://") {
            KeySet::Remote(RemoteUrl::read(&jwks, ca.as_ref(), node.span, reader)?)
        } else {
            reader.forbid(fields, "ca", "is for a `jwks` that is a URL", "remove it");
            KeySet::Local(reader.once_for_each_file(node, read_key_set)?)
        };
        Some(Jwt {
            issuer: issuer?,
            audiences,
            keys,
            claims_to_headers,
            cookie,
            options: JwtOptions::default(),
        })
    }
}

fn read_key_set(node: &Node, reader: &mut Reader) -> Option<Loaded> {
    let file = File::<{ 256 << 10 }>::read(node, reader)?;
    match key_set::public_keys(&file.content) {
        Ok(keys) => Some(Loaded { content: keys.into(), ..file }),
        Err(error) => {
            reader.refuse(node.span, format!("{} {}", quoted(&file.reference), error.problem), error.fix)
        }
    }
}

impl Policy for Jwt {
    const KEY: &'static str = "jwt";
    const DESCRIPTION: &'static str =
        "Requires a JSON Web Token. A request without a valid one gets 401, or 403 for another audience.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Access;

    type Format = JwtConfig;

    fn summary(&self) -> String {
        let audiences =
            if self.audiences.is_empty() { "any audience".into() } else { listed(&self.audiences) };
        format!("from {} for {audiences}", if self.issuer.is_empty() { "any issuer" } else { &self.issuer })
    }

    fn predict(&self, request: &SampleRequest<'_>) -> Option<Prediction> {
        let may_have_cookie = self.cookie.is_some() && request.headers.contains_key("cookie");
        if may_have_cookie || request.headers.contains_key("authorization") {
            let why = "a token that is not valid gets 401, and one for another audience 403";
            Prediction::at(SLOT.stage, Predicted::Depends, why)
        } else {
            Prediction::at(SLOT.stage, Predicted::Answers(401), "the request has no token")
        }
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        self.url().and_then(RemoteUrl::service_cluster).into_iter().collect()
    }

    fn guard_headers(&self) -> Vec<&str> {
        self.claims_to_headers.iter().map(|(_, header)| &**header).collect()
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::Slot(&SLOT)]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let proxy = route.proxy;
        route.use_instance(&SLOT, self, || {
            let mut instance = FilterInstance::of(&self.filter(proxy));
            instance.origins.extend(self.url().and_then(RemoteUrl::origin).cloned());
            instance
        });
    }
}

impl Jwt {
    /// An empty `issuer` stands for any.
    pub fn with_remote_keys(
        issuer: String,
        audiences: Vec<String>,
        keys: RemoteUrl,
        options: JwtOptions,
    ) -> Self {
        Self {
            issuer,
            audiences,
            keys: KeySet::Remote(keys),
            claims_to_headers: Vec::new(),
            cookie: None,
            options,
        }
    }

    fn url(&self) -> Option<&RemoteUrl> {
        if let KeySet::Remote(url) = &self.keys { Some(url) } else { None }
    }

    fn filter(&self, proxy: &dyn ProxyView) -> api::JwtAuthentication {
        let Self { issuer, audiences, keys, claims_to_headers, cookie, options } = self;
        let &JwtOptions { forwards_token, fetch_timeout, cache_duration } = options;
        let jwks_source_specifier = match keys {
            KeySet::Local(file) => inline(&file.content).map(JwksSourceSpecifier::LocalJwks),
            KeySet::Remote(url) => Some(JwksSourceSpecifier::RemoteJwks(api::RemoteJwks {
                http_uri: url.to_envoy(proxy).map(|uri| HttpUri { timeout: duration(fetch_timeout), ..uri }),
                cache_duration: duration(cache_duration),
                retry_policy: retry_unsent(fetch_timeout),
                async_fetch: None,
            })),
        };
        let to_header = |(claim, header): &(String, String)| api::JwtClaimToHeader {
            claim_name: claim.clone(),
            header_name: header.clone(),
            ..Default::default()
        };
        let provider = api::JwtProvider {
            issuer: issuer.clone(),
            audiences: audiences.clone(),
            jwks_source_specifier,
            forward: forwards_token,
            // Envoy's default would also take a token from the query, where it ends up in backends' logs.
            from_headers: ["Bearer ", "bearer "]
                .map(|prefix| api::JwtHeader { name: "authorization".into(), value_prefix: prefix.into() })
                .into(),
            from_cookies: cookie.iter().cloned().collect(),
            claim_to_headers: claims_to_headers.iter().map(to_header).collect(),
            ..Default::default()
        };
        let required = api::JwtRequirement {
            requires_type: Some(jwt_requirement::RequiresType::ProviderName(PROVIDER.into())),
        };
        let rule = api::RequirementRule {
            r#match: Some(RouteMatch {
                path_specifier: Some(PathSpecifier::Prefix(String::new())),
                ..Default::default()
            }),
            requirement_type: Some(requirement_rule::RequirementType::Requires(required)),
        };
        api::JwtAuthentication {
            providers: [(PROVIDER.into(), provider)].into(),
            rules: vec![rule],
            ..Default::default()
        }
    }
}

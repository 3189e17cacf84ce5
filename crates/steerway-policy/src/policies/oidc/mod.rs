//! Login with an OpenID Connect provider, by Envoy's OAuth2 filter.

mod config;
mod discovery;

use aws_lc_rs::hmac;
use envoy_types::pb::envoy::config::core::v3::ConfigSource;
use envoy_types::pb::envoy::extensions::filters::http::oauth2::v3::o_auth2_config::AuthType;
use envoy_types::pb::envoy::extensions::filters::http::oauth2::v3::o_auth2_credentials::{
    CookieNames, TokenFormation,
};
use envoy_types::pb::envoy::extensions::filters::http::oauth2::v3::{self as api, cookie_config::SameSite};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::SdsSecretConfig;
use envoy_types::pb::envoy::r#type::matcher::v3::{PathMatcher, path_matcher::Rule};
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::Loaded;
use steerway_model::{ClusterRef, Guard, Match, PathMatch, ValueMatch};
use steerway_util::keys::WITHHELD;

pub use self::discovery::{Issuer, ProviderEndpoints};
use crate::envoy::{EnvoyRoute, ProxyView};
use crate::filters::{
    ChainFilter, FilterInstance, FilterSecrets, FilterSlot, FilterStage, Variation, fingerprint,
};
use crate::matcher::{refuse, run, with_unused};
use crate::policy::Policy;
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::{exactly, literal, retry_unsent, seconds};
use crate::url::RemoteUrl;

const NOT_DISCOVERED: &str = "this route's login is not available: the OpenID provider's discovery document has not been fetched; `steerway status` says why";

static SLOT: FilterSlot =
    FilterSlot { name: "steerway.oidc", stage: FilterStage::Authentication, varies_by: &[Variation::Keys] };

#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Oidc {
    issuer: Issuer,
    /// `None` if they come from the issuer's discovery document.
    endpoints: Option<ProviderEndpoints>,
    client_id: String,
    client_secret: Loaded,
    client_auth: Option<ClientAuth>,
    scopes: Vec<String>,
    callback_path: String,
    logout_path: String,
    forward_token: bool,
}

/// How the client secret is sent to the token endpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum ClientAuth {
    Basic,
    Post,
}

impl Policy for Oidc {
    const KEY: &'static str = "oidc";
    const DESCRIPTION: &'static str =
        "Sends a browser without a session to an OpenID Connect provider, to log in.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Access;

    type Format = config::OidcConfig;

    fn summary(&self) -> String {
        format!("client {} of {}", self.client_id, self.issuer.url)
    }

    fn predict(&self, _: &SampleRequest<'_>) -> Option<Prediction> {
        Prediction::at(SLOT.stage, Predicted::Depends, "a client without a session is sent to log in")
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        self.endpoints.iter().filter_map(|endpoints| endpoints.token.service_cluster()).collect()
    }

    /// The cookies tell this policy's requests from those of another on the same host.
    fn own_matches(&self) -> Vec<Match> {
        let cookies = self.cookie_names();
        let with_cookie = |(path, cookie): (&String, String)| Match {
            path: PathMatch::Exact(path.clone()),
            headers: [("cookie".into(), ValueMatch::Regex(format!(".*{cookie}.*")))].into(),
            ..Match::default()
        };
        [(&self.callback_path, cookies.oauth_nonce), (&self.logout_path, cookies.oauth_hmac)]
            .map(with_cookie)
            .into()
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::Slot(&SLOT)]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let proxy = route.proxy;
        route.use_instance(&SLOT, self, || {
            match self.endpoints.as_ref().or_else(|| proxy.discovered(&self.issuer)) {
                Some(endpoints) => self.instance(endpoints, proxy),
                None => FilterInstance::varying(|_| refuse(NOT_DISCOVERED)),
            }
        });
    }
}

impl Oidc {
    /// The issuer whose discovery document the server must fetch.
    pub fn to_discover(&self) -> Option<&Issuer> {
        self.endpoints.is_none().then_some(&self.issuer)
    }

    fn cookie_names(&self) -> CookieNames {
        // The issuer and the id are public, and another tenant must not get these cookies by copying them.
        let id = fingerprint(&(&self.issuer.url, &self.client_id, &self.client_secret.namespace));
        let name = |part: &str| format!("steerway-{}-{part}", &id[..8]);
        CookieNames {
            bearer_token: name("access"),
            oauth_hmac: name("hmac"),
            oauth_expires: name("expires"),
            id_token: name("id"),
            refresh_token: name("refresh"),
            oauth_nonce: name("nonce"),
            code_verifier: name("verifier"),
        }
    }

    fn instance(&self, endpoints: &ProviderEndpoints, proxy: &dyn ProxyView) -> FilterInstance {
        let id = fingerprint(&(&self.issuer.url, &self.client_id, &self.client_secret));
        let names = ["client secret", "cookie key"].map(|part| format!("oidc {id} {part}"));
        let secret = self.client_secret.content.as_bytes();
        // The cookies' key is derived, so that all replicas and Envoys have the same one.
        let purpose = ["steerway session cookies", &self.issuer.url, &self.client_id].join("\n");
        let cookie_key = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret), purpose.as_bytes());
        let by_name =
            names.clone().into_iter().zip([secret.to_vec(), cookie_key.as_ref().to_vec()]).collect();
        let secrets = FilterSecrets { cluster: format!("oidc {id} (secrets)"), by_name };
        let reference = secrets.reference();
        let config = self.filter_without_secrets(endpoints, proxy);
        let mut instance = FilterInstance::varying(move |node| match &node.secret_source {
            Some(source) => {
                with_unused(run(&with_secrets(config.clone(), &names, source)), reference.clone())
            }
            None => refuse(WITHHELD),
        });
        instance.secrets = Some(secrets);
        instance.origins.extend(endpoints.token.origin().cloned());
        instance
    }

    fn filter_without_secrets(
        &self,
        endpoints: &ProviderEndpoints,
        proxy: &dyn ProxyView,
    ) -> api::OAuth2Config {
        let Self {
            issuer: _,
            endpoints: _,
            client_id,
            client_secret: _,
            client_auth,
            scopes,
            callback_path,
            logout_path,
            forward_token,
        } = self;
        let ProviderEndpoints { authorization, token, end_session, takes_basic_auth } = endpoints;
        let path = |path: &str| Some(PathMatcher { rule: Some(Rule::Path(exactly(path))) });
        let is_basic = client_auth.map_or(*takes_basic_auth, |method| method == ClientAuth::Basic);
        let lax = || Some(api::CookieConfig { same_site: SameSite::Lax.into(), ..Default::default() });
        api::OAuth2Config {
            token_endpoint: token.to_envoy(proxy),
            retry_policy: retry_unsent(RemoteUrl::TIMEOUT),
            authorization_endpoint: authorization.clone(),
            end_session_endpoint: end_session.clone().unwrap_or_default(),
            credentials: Some(api::OAuth2Credentials {
                client_id: client_id.clone(),
                cookie_names: Some(self.cookie_names()),
                ..Default::default()
            }),
            redirect_uri: format!("%REQ(x-forwarded-proto)%://%REQ(:authority)%{}", literal(callback_path)),
            redirect_path_matcher: path(callback_path),
            signout_path: path(logout_path),
            forward_bearer_token: *forward_token,
            preserve_authorization_header: !forward_token,
            auth_scopes: scopes.clone(),
            auth_type: if is_basic { AuthType::BasicAuth } else { AuthType::UrlEncodedBody }.into(),
            default_expires_in: seconds(3600),
            cookie_configs: Some(api::CookieConfigs {
                bearer_token_cookie_config: lax(),
                oauth_hmac_cookie_config: lax(),
                oauth_expires_cookie_config: lax(),
                id_token_cookie_config: lax(),
                refresh_token_cookie_config: lax(),
                oauth_nonce_cookie_config: lax(),
                code_verifier_cookie_config: lax(),
            }),
            ..Default::default()
        }
    }
}

fn with_secrets(mut config: api::OAuth2Config, names: &[String; 2], source: &ConfigSource) -> api::OAuth2 {
    let [client_secret, cookie_key] =
        names.clone().map(|name| SdsSecretConfig { name, sds_config: Some(source.clone()) });
    let credentials = config.credentials.get_or_insert_default();
    credentials.token_secret = Some(client_secret);
    credentials.token_formation = Some(TokenFormation::HmacSecret(cookie_key));
    api::OAuth2 { config: Some(config) }
}

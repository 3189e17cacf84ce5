//! The keys of `oidc`.

use steerway_model::config::formats::{
    Boolean, CertificateFile, Choice, File, HeaderValue, List, Loaded, OneOf,
};
use steerway_model::config::{Config, Fields, Reader, TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::validate::pem::CertificateChain;

use super::discovery::{Issuer, ProviderEndpoints};
use super::{ClientAuth, Oidc};
use crate::url::{RemoteUrl, parse_url};

#[derive(Debug, Default, Config)]
#[config(id = "oidc", called = "`oidc`", build = Oidc)]
pub struct OidcConfig {
    /// The provider's issuer URL.
    #[key(format = Url, required = "https://id.example.com")]
    issuer: Option<String>,
    /// The id that the provider gave this application.
    #[key(format = HeaderValue, required = "shop")]
    client_id: Option<String>,
    /// A file that holds the client secret.
    #[key(format = File<4096>, required = "client-secret.txt")]
    client_secret: Option<Loaded>,
    /// How the secret is sent to the provider. Default: basic, unless its discovery document leaves that out.
    #[key(format = OneOf<ClientAuth>)]
    client_auth: Option<ClientAuth>,
    /// The scopes to ask for besides `openid`.
    #[key(format = List<OAuthScope>)]
    scopes: Vec<String>,
    /// The path of the redirect URI, on the request's own host. Default: /oauth2/callback.
    #[key(format = PlainPath)]
    callback_path: Option<String>,
    /// The path that ends the session. Default: /oauth2/logout.
    #[key(format = PlainPath)]
    logout_path: Option<String>,
    /// Whether the backend gets the access token, as `Authorization: Bearer`. Default: false.
    #[key(format = Boolean)]
    forward_token: bool,
    /// A PEM file of the CAs that verify the provider. Default: those of the server's system.
    #[key(format = CertificateFile)]
    ca: Option<CertificateChain>,
    /// In place of discovery: where browsers log in.
    #[key(format = Url)]
    authorization_endpoint: Option<String>,
    /// In place of discovery: where Envoy redeems a code.
    #[key(format = Url)]
    token_endpoint: Option<String>,
    /// In place of discovery: where browsers log out. Default: only Envoy's session ends.
    #[key(format = Url)]
    end_session_endpoint: Option<String>,
}

impl OidcConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<Oidc> {
        let Self {
            issuer,
            client_id,
            client_secret,
            client_auth,
            mut scopes,
            callback_path,
            logout_path,
            forward_token,
            ca,
            authorization_endpoint,
            token_endpoint,
            end_session_endpoint,
        } = self;
        if client_id.as_deref() == Some("") {
            reader.forbid(fields, "client_id", "is empty", "write the id that the provider gave you");
        }
        let client_secret = client_secret.and_then(|mut file| {
            file.content = file.content.trim().into();
            if file.content.is_empty() || file.content.contains(char::is_control) {
                let problem = format!("{} does not hold a secret on one line", quoted(&file.reference));
                return reader.refuse(
                    fields.value_span("client_secret"),
                    problem,
                    "put only the secret in it",
                );
            }
            Some(file)
        });
        let callback_path = callback_path.unwrap_or_else(|| "/oauth2/callback".into());
        let logout_path = logout_path.unwrap_or_else(|| "/oauth2/logout".into());
        if callback_path == logout_path {
            reader.error(fields.span, "`callback_path` and `logout_path` are the same", "change one");
        }
        let has_endpoints = ["authorization_endpoint", "token_endpoint", "end_session_endpoint"]
            .iter()
            .any(|key| fields.has(key));
        let endpoints = if has_endpoints {
            reader.require(fields, "authorization_endpoint", "https://id.example.com/auth");
            let span = reader.require(fields, "token_endpoint", "https://id.example.com/token")?.span;
            let token = RemoteUrl::read(&token_endpoint?, ca.as_ref(), span, reader)?;
            Some(ProviderEndpoints {
                authorization: authorization_endpoint?,
                token,
                end_session: end_session_endpoint,
                takes_basic_auth: true,
            })
        } else if reader.is_tenant() {
            let fix = "copy `authorization_endpoint` and `token_endpoint` from ISSUER/.well-known/openid-configuration";
            return reader.refuse(
                fields.span,
                "the server fetches no URL for a Kubernetes object, so it cannot discover the provider",
                fix,
            );
        } else {
            None
        };
        scopes.retain(|scope| scope != "openid");
        scopes.insert(0, "openid".into());
        let issuer = Issuer { url: issuer?, ca: ca.map(|ca| ca.to_pem().into()) };
        if endpoints.is_none() {
            reader.check(fields.value_span("issuer"), issuer.document_url())?;
        }
        Some(Oidc {
            issuer,
            endpoints,
            client_id: client_id?,
            client_secret: client_secret?,
            client_auth,
            scopes,
            callback_path,
            logout_path,
            forward_token,
        })
    }
}

impl Choice for ClientAuth {
    type Value = Self;

    const WHAT: &str = "a way to send the client secret";
    const WORDS: &[(&str, Self)] = &[("basic", Self::Basic), ("post", Self::Post)];
}

struct Url;

impl TextFormat for Url {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        parse_url(text).map(|_| text.into())
    }
}

struct PlainPath;

impl TextFormat for PlainPath {
    type Value = String;

    fn parse(path: &str) -> Result<String, InvalidValue> {
        let is_plain = path.len() <= 256
            && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_.~".contains(&byte));
        if !is_plain || !path.starts_with('/') {
            return Err(InvalidValue::new(
                format!("{} is not a plain path", quoted(path)),
                "start it with `/`, and use only letters, digits and `/-_.~`",
            ));
        }
        Ok(path.into())
    }
}

struct OAuthScope;

impl TextFormat for OAuthScope {
    type Value = String;

    fn parse(scope: &str) -> Result<String, InvalidValue> {
        if scope.is_empty() || !scope.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(InvalidValue::new(
                format!("{} is not one scope", quoted(scope)),
                "write a list, such as [email, profile]",
            ));
        }
        Ok(scope.into())
    }
}

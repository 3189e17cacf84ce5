//! A provider's discovery document. The control loop fetches it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use steerway_model::config::quoted;
use steerway_model::validate::InvalidValue;

use crate::url::{RemoteUrl, parse_url};

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Issuer {
    pub url: String,
    /// In PEM. `None` for the system's.
    pub(super) ca: Option<Arc<str>>,
}

impl std::fmt::Debug for Issuer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Issuer")
            .field(&self.url)
            .field(&self.ca.as_deref().map(steerway_util::digest))
            .finish()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProviderEndpoints {
    pub(super) authorization: String,
    pub(super) token: RemoteUrl,
    pub(super) end_session: Option<String>,
    pub(super) takes_basic_auth: bool,
}

impl Issuer {
    pub fn document_url(&self) -> Result<RemoteUrl, InvalidValue> {
        const PATH: &str = "/.well-known/openid-configuration";
        if self.url.contains('?') || self.url.ends_with(PATH) {
            return Err(InvalidValue::new(
                "this is not an issuer's URL",
                format!("leave out the query, and `{PATH}`"),
            ));
        }
        RemoteUrl::new(&format!("{}{PATH}", self.url.trim_end_matches('/')), self.ca.clone())
    }

    pub fn read_document(&self, body: &[u8]) -> Result<ProviderEndpoints, String> {
        let document: Value =
            serde_json::from_slice(body).map_err(|error| format!("it is not JSON: {error}"))?;
        let named = document["issuer"].as_str().unwrap_or_default();
        if named.trim_end_matches('/') != self.url.trim_end_matches('/') {
            return Err(format!("it is that of the issuer {}; write that as `issuer`", quoted(named)));
        }
        let url = |key: &str| {
            let text = document[key].as_str().ok_or_else(|| format!("it has no `{key}`"))?;
            match parse_url(text) {
                // The client secret would travel in plain text.
                Ok((_, false)) if self.url.starts_with("https:") => Err(format!("its `{key}` is not HTTPS")),
                Ok(_) => Ok(text),
                Err(_) => Err(format!("its `{key}` is not a URL")),
            }
        };
        let methods = document["token_endpoint_auth_methods_supported"].as_array();
        Ok(ProviderEndpoints {
            authorization: url("authorization_endpoint")?.into(),
            token: RemoteUrl::new(url("token_endpoint")?, self.ca.clone())
                .map_err(|error| error.to_string())?,
            end_session: url("end_session_endpoint").ok().map(Into::into),
            takes_basic_auth: methods
                .is_none_or(|methods| methods.iter().any(|method| method == "client_secret_basic")),
        })
    }
}

//! Asks Consul whether a token may act as a service.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use prometheus_client::metrics::counter::Counter;
use serde_json::{Value, json};

use super::chain::{Roots, consul_structs};
use super::name::{identity, is_label};
use super::reader::{STRANGER, own_datacenter};
use crate::client::{ConsulClient, ConsulConnection};
use crate::error::ConsulError;
use crate::{ConsulSettings, ConsulUrl};

const ANONYMOUS: &str = "anonymous";

consul_structs! {
    Authorization { allow: bool }
}

#[derive(Debug)]
pub enum TokenVerdict {
    /// `is_proven` is false where Consul has no ACLs, allows by default, or has allowed it with no token.
    Allowed {
        identity: String,
        is_proven: bool,
    },
    Refused(String),
}

#[derive(Debug)]
pub struct ConsulAuthorizer {
    pub settings: Arc<ConsulSettings>,
    pub requests: Counter,
}

impl ConsulAuthorizer {
    /// As for Consul's own sidecars, that takes `service:write`. The error says why Consul cannot be asked.
    pub async fn authorize(
        &self,
        service: &str,
        token: Option<&HeaderValue>,
    ) -> Result<TokenVerdict, String> {
        if !is_label(service) {
            return Ok(TokenVerdict::Refused(
                "a service's name may have only letters, digits, `-` and `_`".into(),
            ));
        }
        let mut causes = Vec::new();
        for url in &self.settings.urls {
            match self.ask(url, service, token).await {
                Ok(verdict) => return Ok(verdict),
                Err(error) => causes.push(format!("{url}: {}", error.cause)),
            }
        }
        Err(format!("cannot ask Consul: {}", causes.join("; ")))
    }

    async fn ask(
        &self,
        url: &ConsulUrl,
        service: &str,
        token: Option<&HeaderValue>,
    ) -> Result<TokenVerdict, ConsulError> {
        let client =
            ConsulClient::new(url.clone(), self.settings.access.clone(), self.requests.clone()).await?;
        let mut connection = ConsulConnection::new(&Arc::new(client));
        let question = json!([{"Resource": "service", "Segment": service, "Access": "write"}]);
        // Neither of these is a secret. Without a token, Consul's agent would answer for its own default token.
        let token = token.filter(|token| {
            token
                .to_str()
                .map(str::trim)
                .is_ok_and(|text| !text.is_empty() && !text.eq_ignore_ascii_case(ANONYMOUS))
        });
        let as_whom = token.cloned().unwrap_or(HeaderValue::from_static(ANONYMOUS));
        let has_acls = match allows_any(&mut connection, question, as_whom).await {
            Ok(true) => true,
            Err(error) if error.cause.contains("ACL support disabled") => false,
            Err(error) => return Err(error),
            Ok(false) => {
                let fix = "give the agent one in CONSUL_HTTP_TOKEN or CONSUL_HTTP_TOKEN_FILE";
                return Ok(TokenVerdict::Refused(format!(
                    "the Consul token lacks service:write on {service}; {fix}"
                )));
            }
        };
        let is_proven = has_acls && token.is_some() && denies_by_default(&mut connection).await?;
        let roots: Roots = connection.get("/v1/connect/ca/roots?", Duration::ZERO).await?.decode()?;
        let datacenter = own_datacenter(&mut connection).await?;
        let identity = identity(&roots.trust_domain, "default", &datacenter, service);
        Ok(TokenVerdict::Allowed { identity, is_proven })
    }
}

async fn allows_any(
    connection: &mut ConsulConnection,
    questions: Value,
    token: HeaderValue,
) -> Result<bool, ConsulError> {
    match connection.post_as("/v1/internal/acl/authorize?", questions.to_string(), token).await {
        Ok(response) => Ok(response.decode::<Vec<Authorization>>()?.iter().any(|answer| answer.allow)),
        Err(error) if error.status == Some(403) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Where a token has no rule, the Consul agent that is asked answers by its own `acl.default_policy`. That is `allow`
/// unless it is set, whatever the servers have. The anonymous token often has a rule for all services, for DNS.
async fn denies_by_default(connection: &mut ConsulConnection) -> Result<bool, ConsulError> {
    let questions =
        ["service", "event"].map(|kind| json!({"Resource": kind, "Segment": STRANGER, "Access": "write"}));
    Ok(!allows_any(connection, json!(questions), HeaderValue::from_static(ANONYMOUS)).await?)
}

//! The way to the API server, and its failures in words.

use std::time::Duration;

use anyhow::{Context, Result};
use kube::{Client, Config};

use crate::text::printable;

/// The server ends each watch after this many seconds, so a longer silence means a dead connection.
pub(super) const WATCH_SECONDS: u32 = 20;
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 4);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Access(Config);

impl Access {
    pub(super) async fn infer() -> Result<Self> {
        let failed =
            "cannot find a cluster; set KUBECONFIG, or run in a Pod that has a ServiceAccount's token";
        let mut config = Config::infer().await.map_err(|error| anyhow::anyhow!("{error}")).context(failed)?;
        // `HTTPS_PROXY` is often set for other purposes, and kube would refuse to start with it.
        if config.proxy_url.take().is_some() {
            tracing::warn!("a proxy is set, but the API server is dialled directly");
        }
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        (config.read_timeout, config.write_timeout) = (Some(SILENCE), Some(SILENCE));
        // Its retries would hide an outage for minutes.
        config.default_retry = false;
        let access = Self(config);
        access.client().context("the cluster's credentials are not usable")?;
        Ok(access)
    }

    /// With connections of its own. After a failure, those of the last one may be dead too.
    pub(super) fn client(&self) -> kube::Result<Client> {
        Client::try_from(self.0.clone())
    }

    pub(super) fn server(&self) -> &http::Uri {
        &self.0.cluster_url
    }

    pub(super) fn own_namespace(&self) -> &str {
        &self.0.default_namespace
    }
}

pub(super) fn has_code(error: &kube::Error, code: u16) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == code)
}

/// `resource` is spelt as in a Role.
pub(super) fn describe(verb: &str, resource: &str, namespace: Option<&str>, error: &kube::Error) -> String {
    let place = namespace.map(|namespace| format!(" in the namespace {namespace}")).unwrap_or_default();
    let cause = match error {
        kube::Error::Api(status) if status.code == 403 => {
            format!("{}; grant the verb `{verb}` on `{resource}`", status.message)
        }
        kube::Error::Api(status) if status.code == 401 => {
            "the API server does not accept our credentials; renew them".into()
        }
        kube::Error::Api(status) => format!("{} (status {})", status.message, status.code),
        // Its own text may quote a Secret.
        kube::Error::SerdeError(_) => "the answer cannot be read".into(),
        _ => anyhow::Chain::new(error).last().unwrap_or(error).to_string(),
    };
    format!("cannot {verb} {resource}{place}: {}", printable(&cause))
}

//! The flags of `serve --consul`.

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use steerway_consul::{ConsulAccess, ConsulSettings, ConsulUrl};
use steerway_net::Network;

use super::usage::UsageError;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Consul")]
pub(super) struct ConsulArgs {
    /// Read the catalog of this Consul; several are tried in turn. CONSUL_HTTP_TOKEN, CONSUL_CACERT and related variables apply
    #[arg(long, env = "STEERWAY_CONSUL", value_name = "URL", value_delimiter = ',', hide_env_values = true)]
    pub(super) consul: Vec<String>,
    /// The datacenter to read [default: that of the Consul agent]
    #[arg(long, env = "STEERWAY_CONSUL_DATACENTER", value_name = "NAME", requires = "consul", value_parser = NonEmptyStringValueParser::new())]
    consul_datacenter: Option<String>,
    /// The most services that get a connection of their own; 11 more connections serve the rest
    #[arg(long, env = "STEERWAY_CONSUL_WATCHES", value_name = "N", default_value_t = 100)]
    consul_watches: usize,
}

impl ConsulArgs {
    pub(super) fn into_settings(self, network: Network) -> Result<Option<ConsulSettings>> {
        if self.consul.is_empty() {
            return Ok(None);
        }
        // Not parsed by clap, which would print a token that was put there by mistake.
        let urls = self
            .consul
            .iter()
            .map(|url| url.parse().map_err(|fix| UsageError(format!("--consul is not valid: {fix}"))));
        let urls = urls.collect::<Result<Vec<ConsulUrl>, _>>()?;
        let access = ConsulAccess::from_environment(self.consul_datacenter, &urls)?.on(network);
        Ok(Some(ConsulSettings { urls, access: access.into(), watches: self.consul_watches }))
    }
}

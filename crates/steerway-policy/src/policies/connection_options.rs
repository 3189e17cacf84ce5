//! Settings of the HTTP connection manager that another controller's configuration asks for.

use std::net::IpAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use envoy_types::pb::envoy::config::core::v3::http_protocol_options::HeadersWithUnderscoresAction;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpConnectionManager;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::http_connection_manager::ServerHeaderTransformation;
use http::HeaderMap;

use crate::envoy::{ProxyView, Target};
use crate::policy::{NoKey, Policy, Scope, listed};
use crate::proto::{duration, uint};

/// `None` keeps Steerway's default. A duration of zero is no limit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConnectionOptions {
    /// How many of the last entries of `X-Forwarded-For` are believed, from any peer. `TrustedProxies` replaces it.
    pub trusted_hops: u32,
    pub keeps_repeated_slashes: bool,
    /// Whether a request's headers with `_` in their names are dropped.
    pub drops_underscores: bool,
    /// Whether a client's own `x-request-id` is kept.
    pub keeps_request_id: bool,
    pub server_header: ServerHeader,
    pub request_headers_timeout: Option<Duration>,
    pub request_timeout: Option<Duration>,
    pub idle_timeout: Option<Duration>,
    pub stream_idle_timeout: Option<Duration>,
    pub max_duration: Option<Duration>,
    pub delayed_close_timeout: Option<Duration>,
    pub drain_timeout: Option<Duration>,
    pub max_requests: Option<u32>,
    pub max_concurrent_streams: Option<u32>,
}

/// What becomes of a backend's `Server` header.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ServerHeader {
    #[default]
    Overwrite,
    AppendIfAbsent,
    PassThrough,
}

impl Policy for ConnectionOptions {
    const KEY: &'static str = "connection_options";
    const DESCRIPTION: &'static str = "Settings of the HTTP connection manager.";
    const SCOPES: &'static [Scope] = &[Scope::Listener];
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        let others =
            Self { trusted_hops: 0, keeps_repeated_slashes: false, drops_underscores: false, ..self.clone() };
        let parts = [
            (self.trusted_hops > 0).then(|| format!("trusted hops: {}", self.trusted_hops)),
            self.keeps_repeated_slashes.then(|| "slashes are not merged".into()),
            self.drops_underscores.then(|| "headers with `_` are dropped".into()),
            (!others.is_empty()).then(|| "timeouts, limits or headers".into()),
        ];
        listed(parts.into_iter().flatten())
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        let Target::ConnectionManagers(managers) = target else { return };
        let has_trusted_proxies = managers.len() > 1;
        for manager in managers.iter_mut() {
            self.apply_to(&mut manager.config, has_trusted_proxies);
        }
    }
}

impl ConnectionOptions {
    /// The client that a request's `X-Forwarded-For` names, for `route`.
    pub fn client(&self, headers: &HeaderMap) -> Option<IpAddr> {
        let lists = headers.get_all("x-forwarded-for").into_iter().filter_map(|list| list.to_str().ok());
        let mut hops = lists.flat_map(|list| list.split(','));
        hops.nth_back(self.trusted_hops.checked_sub(1)? as usize)?.trim().parse().ok()
    }

    fn apply_to(&self, config: &mut HttpConnectionManager, has_trusted_proxies: bool) {
        let &Self {
            trusted_hops,
            keeps_repeated_slashes,
            drops_underscores,
            keeps_request_id,
            server_header,
            request_headers_timeout,
            request_timeout,
            idle_timeout,
            stream_idle_timeout,
            max_duration,
            delayed_close_timeout,
            drain_timeout,
            max_requests,
            max_concurrent_streams,
        } = self;
        if !has_trusted_proxies {
            config.xff_num_trusted_hops = trusted_hops;
        }
        config.merge_slashes = !keeps_repeated_slashes;
        config.preserve_external_request_id = keeps_request_id;
        config.set_server_header_transformation(match server_header {
            ServerHeader::Overwrite => ServerHeaderTransformation::Overwrite,
            ServerHeader::AppendIfAbsent => ServerHeaderTransformation::AppendIfAbsent,
            ServerHeader::PassThrough => ServerHeaderTransformation::PassThrough,
        });
        let common = config.common_http_protocol_options.get_or_insert_default();
        common.max_requests_per_connection = max_requests.and_then(uint);
        if drops_underscores {
            common.set_headers_with_underscores_action(HeadersWithUnderscoresAction::DropHeader);
        }
        for (field, value) in [
            (&mut config.request_headers_timeout, request_headers_timeout),
            (&mut config.request_timeout, request_timeout),
            (&mut common.idle_timeout, idle_timeout),
            (&mut config.stream_idle_timeout, stream_idle_timeout),
            // Envoy would take zero as it stands here.
            (&mut common.max_connection_duration, max_duration.filter(|limit| !limit.is_zero())),
            (&mut config.delayed_close_timeout, delayed_close_timeout),
            (&mut config.drain_timeout, drain_timeout),
        ] {
            *field = value.and_then(duration).or(*field);
        }
        let http2 = config.http2_protocol_options.get_or_insert_default();
        http2.max_concurrent_streams = max_concurrent_streams.and_then(uint).or(http2.max_concurrent_streams);
    }
}

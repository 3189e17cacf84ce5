//! The headers that tell a backend about the original request, as those behind nginx expect them.

use envoy_types::pb::envoy::config::core::v3::header_value_option::HeaderAppendAction;
use serde::{Deserialize, Serialize};

use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy, listed};
use crate::proto::set_header;

const CLIENT: &str = "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%";
const SCHEME: &str = "%REQ(x-forwarded-proto)%";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForwardedHeaders {
    /// Whether the listener has `TrustedProxies`, so that a host and a port in the request come from one of those.
    pub is_behind_proxies: bool,
    /// Whether `x-forwarded-for` keeps its list. If not, it has only the client's address.
    pub keeps_all_hops: bool,
    pub has_original_uri: bool,
}

impl ForwardedHeaders {
    /// Each with its format, and whether a trusted proxy's value stays.
    fn headers(self, is_https: bool) -> impl Iterator<Item = (&'static str, &'static str, bool)> {
        let always = [
            ("x-real-ip", CLIENT, false),
            ("x-forwarded-host", "%REQ(:authority)%", true),
            ("x-forwarded-port", if is_https { "443" } else { "80" }, true),
            ("x-forwarded-scheme", SCHEME, false),
            ("x-scheme", SCHEME, false),
        ];
        let client = (!self.keeps_all_hops).then_some(("x-forwarded-for", CLIENT, false));
        let uri =
            self.has_original_uri.then_some(("x-original-uri", "%REQ(x-envoy-original-path?:path)%", false));
        always.into_iter().chain(client).chain(uri)
    }
}

impl Policy for ForwardedHeaders {
    const KEY: &'static str = "forwarded_headers";
    const DESCRIPTION: &'static str =
        "Tells the backend the client's address, and the scheme, host and port.";
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        listed(self.headers(false).map(|(name, ..)| name))
    }

    /// Envoy's own script already removes the other spellings of `x-forwarded-*`.
    fn changed_request_headers(&self) -> Vec<&str> {
        self.headers(false).map(|(name, ..)| name).filter(|name| !name.starts_with("x-forwarded-")).collect()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        if route.action().is_none() {
            return;
        }
        for (name, format, may_be_forwarded) in self.headers(route.is_https) {
            let mut header = set_header(name, format);
            if may_be_forwarded && self.is_behind_proxies {
                header.set_append_action(HeaderAppendAction::AddIfAbsent);
            }
            route.output.request_headers_to_add.push(header);
        }
        // A CGI program would take it for the variable HTTP_PROXY.
        route.output.request_headers_to_remove.push("proxy".into());
    }
}

//! Changes to the attributes of the cookies that a response sets.
//!
//! A backend with rules of its own names them in a response header, which the script removes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::filters::fingerprint;
use crate::policy::{NoKey, Policy, Scope, listed, size_of_parts};
use crate::proto::set_header;
use crate::script::Step;

pub(crate) const STEP: Step =
    Step { name: CookieRewrite::KEY, source: include_str!("cookies.lua"), keys: &[CookieRewrite::KEY] };

const BACKEND_HEADER: &str = "x-steerway-cookie-rules";

/// By the cookie's name. A backend's rules are added to those of its route, and win.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CookieRewrite(pub BTreeMap<String, CookieAttributes>);

/// `None` keeps what the response has. No text may have a `;` or a control character.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CookieAttributes {
    pub path: Option<String>,
    pub domain: Option<String>,
    pub secure: Option<bool>,
    pub same_site: Option<String>,
}

impl Policy for CookieRewrite {
    const KEY: &'static str = "cookie_rewrite";
    const DESCRIPTION: &'static str = "Changes the attributes of the cookies that a response sets.";
    const SCOPES: &'static [Scope] = &[Scope::Route, Scope::Backend];
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        listed(self.0.keys())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn size(&self) -> usize {
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        size_of_parts(
            self.0.iter().map(|(name, rule)| name.len() + length(&rule.path) + length(&rule.domain)),
        )
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        STEP.run(route, json!({"route": self.to_script()}));
        Self::apply_default_to_envoy_route(route);
    }

    fn apply_default_to_envoy_route(route: &mut EnvoyRoute<'_>) {
        for rules in route.ir.backends().iter().filter_map(|backend| Self::get(&backend.policies)) {
            STEP.run(route, json!({fingerprint(rules): rules.to_script()}));
        }
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        if let Target::Backend(cluster) = target {
            cluster.response_headers_to_add.push(set_header(BACKEND_HEADER, &fingerprint(self)));
        }
    }
}

impl CookieRewrite {
    /// For each cookie, the whole text of each attribute by its name in lower case. An empty text removes it.
    fn to_script(&self) -> Value {
        let of_cookie = |CookieAttributes { path, domain, secure, same_site }: &CookieAttributes| {
            json!({
                "path": path.as_ref().map(|path| format!("Path={path}")),
                "domain": domain.as_ref().map(|domain| format!("Domain={domain}")),
                "secure": secure.map(|is_secure| if is_secure { "Secure" } else { "" }),
                "samesite": same_site.as_ref().map(|mode| format!("SameSite={mode}")),
            })
        };
        self.0.iter().map(|(name, attributes)| (name, of_cookie(attributes))).collect()
    }
}

//! Changes to the attributes of the cookies that a response sets.
//!
//! The route table has one Lua script, and a route has its rules in its metadata. A backend with rules of its own
//! names them in a response header, which the script removes.

use std::collections::BTreeMap;
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::RouteConfiguration;
use envoy_types::pb::envoy::extensions::filters::http::lua::v3::{Lua, LuaPerRoute, lua_per_route::Override};
use envoy_types::pb::google::protobuf::{Struct, Value, value::Kind};
use steerway_model::Route;

use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::filters::{ChainFilter, FilterStage, fingerprint};
use crate::policy::{NoKey, Policy, Scope, listed, size_of_parts};
use crate::proto::{any, inline, set_header};

const FILTER: &str = "steerway.cookies";
const BACKEND_HEADER: &str = "x-steerway-cookie-rules";

/// By the cookie's name. A backend's rules are added to those of its route, and win.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct CookieRewrite(pub BTreeMap<String, CookieAttributes>);

/// `None` keeps what the response has. No text may have a `;` or a control character.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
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

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::disabled(FilterStage::Response, FILTER, &Lua::default())]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        route.enable_filter(FILTER);
        route.set_metadata(FILTER, "route", self.to_metadata());
        Self::apply_default_to_envoy_route(route);
    }

    fn apply_default_to_envoy_route(route: &mut EnvoyRoute<'_>) {
        for rules in of_backends(route.ir) {
            route.enable_filter(FILTER);
            route.set_metadata(FILTER, &fingerprint(rules), rules.to_metadata());
        }
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        if let Target::Backend(cluster) = target {
            cluster.response_headers_to_add.push(set_header(BACKEND_HEADER, &fingerprint(self)));
        }
    }

    fn apply_to_route_table(routes: &[Arc<Route>], table: &mut RouteConfiguration) {
        if routes.iter().any(|route| Self::get(&route.policies).or(of_backends(route).next()).is_some()) {
            let r#override = inline(include_str!("cookies.lua")).map(Override::SourceCode);
            let config = LuaPerRoute { r#override, ..Default::default() };
            table.typed_per_filter_config.insert(FILTER.into(), any(&config));
        }
    }
}

fn of_backends(route: &Route) -> impl Iterator<Item = &CookieRewrite> {
    route.backends().iter().filter_map(|backend| CookieRewrite::get(&backend.policies))
}

impl CookieRewrite {
    /// For each cookie, the whole text of each attribute by its name in lower case. An empty text removes it.
    fn to_metadata(&self) -> Kind {
        let of_cookie = |CookieAttributes { path, domain, secure, same_site }: &CookieAttributes| {
            let attributes = [
                ("path", path.as_ref().map(|path| format!("Path={path}"))),
                ("domain", domain.as_ref().map(|domain| format!("Domain={domain}"))),
                ("secure", secure.map(|is_secure| if is_secure { "Secure" } else { "" }.into())),
                ("samesite", same_site.as_ref().map(|mode| format!("SameSite={mode}"))),
            ];
            structure(
                attributes.into_iter().filter_map(|(name, text)| Some((name, Kind::StringValue(text?)))),
            )
        };
        structure(self.0.iter().map(|(name, attributes)| (&**name, of_cookie(attributes))))
    }
}

fn structure<'a>(entries: impl Iterator<Item = (&'a str, Kind)>) -> Kind {
    let fields = entries.map(|(key, kind)| (key.into(), Value { kind: Some(kind) })).collect();
    Kind::StructValue(Struct { fields })
}

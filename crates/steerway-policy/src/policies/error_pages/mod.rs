//! Bodies for error responses, both Envoy's own and those of backends.
//!
//! Envoy's custom response filter would drop the headers too, such as the `www-authenticate` of a 401. So the route
//! table has a Lua script with all its pages, and a route names its own in its metadata.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::RouteConfiguration;
use envoy_types::pb::envoy::extensions::filters::http::lua::v3::{Lua, LuaPerRoute, lua_per_route::Override};
use envoy_types::pb::google::protobuf::value::Kind;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{File, Loaded, MapOf};
use steerway_model::config::{TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::{DirectResponse, Route};
use steerway_util::text::lua_string;

use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterStage, fingerprint};
use crate::policy::{Policy, listed};
use crate::proto::{any, inline};

const FILTER: &str = "steerway.error_pages";

/// By status, or by a class such as `5xx`.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ErrorPages(Vec<(String, Loaded)>);

impl From<Vec<(String, Loaded)>> for ErrorPages {
    fn from(pages: Vec<(String, Loaded)>) -> Self {
        Self(pages)
    }
}

#[derive(Debug)]
pub struct ErrorStatus;

impl TextFormat for ErrorStatus {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        let status = text.to_ascii_lowercase();
        match status.as_bytes() {
            [b'4' | b'5', b'x', b'x'] | [b'4' | b'5', b'0'..=b'9', b'0'..=b'9'] => Ok(status),
            _ => Err(InvalidValue::new(
                format!("{} is not an error status", quoted(text)),
                "write one from 400 to 599, `4xx` or `5xx`",
            )),
        }
    }
}

impl Policy for ErrorPages {
    const KEY: &'static str = "error_pages";
    const DESCRIPTION: &'static str =
        "A map from statuses, or `4xx` and `5xx`, to the files that replace the bodies of those responses.";
    const NEEDS_BACKEND: bool = false;
    const IS_FOR_GENERATED_ROUTES: bool = true;
    const IS_IN_ROUTE_TABLE: bool = true;

    type Format = MapOf<ErrorStatus, File<{ DirectResponse::MAX_BODY_BYTES }>>;

    fn summary(&self) -> String {
        listed(self.0.iter().map(|(status, file)| format!("{status}: {}", file.reference)))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::disabled(FilterStage::Response, FILTER, &Lua::default())]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        route.enable_filter(FILTER);
        route.set_metadata(FILTER, "pages", Kind::StringValue(fingerprint(self)));
    }

    fn apply_to_route_table(routes: &[Arc<Route>], table: &mut RouteConfiguration) {
        let policies = routes.iter().filter_map(|route| Self::get(&route.policies));
        let by_id: BTreeMap<_, _> = policies.map(|pages| (fingerprint(pages), pages)).collect();
        if by_id.is_empty() {
            return;
        }
        let entries: String =
            by_id.iter().map(|(id, pages)| format!("[\"{id}\"] = {{ {} }},\n", pages.to_lua())).collect();
        let script = include_str!("pages.lua").replacen("PAGES = {}", &format!("PAGES = {{ {entries} }}"), 1);
        let config =
            LuaPerRoute { r#override: inline(&script).map(Override::SourceCode), ..Default::default() };
        table.typed_per_filter_config.insert(FILTER.into(), any(&config));
    }
}

impl ErrorPages {
    fn to_lua(&self) -> String {
        let entry = |(status, file): &(String, Loaded)| {
            format!("[\"{status}\"] = {{ \"{}\", {} }}, ", content_type(file), lua_string(&file.content))
        };
        self.0.iter().map(entry).collect()
    }
}

fn content_type(file: &Loaded) -> &'static str {
    match Path::new(&*file.reference).extension().map(|ending| ending.to_ascii_lowercase()) {
        Some(ending) if ending == "json" => "application/json",
        Some(ending) if ending == "txt" => "text/plain; charset=utf-8",
        _ => "text/html; charset=utf-8",
    }
}

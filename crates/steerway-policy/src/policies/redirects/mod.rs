//! Redirects to URLs that Envoy's redirect action cannot make.

use envoy_types::pb::envoy::config::route::v3::redirect_action::PathRewriteSpecifier;
use envoy_types::pb::envoy::config::route::v3::route::Action;
use envoy_types::pb::envoy::r#type::matcher::v3::RegexMatchAndSubstitute;
use serde::{Deserialize, Serialize};
use serde_json::json;
use steerway_model::Route;

use super::rewrite::RegexRewrite;
use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy};
use crate::proto::{regex, set_header};
use crate::script::{self, Step};
use crate::template::Template;

pub(crate) const STEP: Step =
    Step { name: RedirectUrl::KEY, source: include_str!("trim.lua"), keys: &[RedirectUrl::KEY] };

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum RedirectUrl {
    /// For a direct response with the status of a redirect: its whole `Location`.
    Whole(Template),
    /// For a redirect: its new path. The query stays.
    Path(RegexRewrite),
    /// For a redirect: a `/` at the very end of the URL is dropped, unless it is the whole path.
    WithoutTrailingSlash,
}

impl RedirectUrl {
    /// The status and the URL of a route that is a direct response only in form.
    pub fn whole(route: &Route) -> Option<(u16, &Template)> {
        match (&route.action, Self::get(&route.policies)?) {
            (steerway_model::Action::Respond(response), Self::Whole(url)) => Some((response.status, url)),
            _ => None,
        }
    }
}

impl Policy for RedirectUrl {
    const KEY: &'static str = "redirect_url";
    const DESCRIPTION: &'static str = "The URL that a redirect leads to.";
    const NEEDS_BACKEND: bool = false;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        match self {
            Self::Whole(url) => url.to_string(),
            Self::Path(RegexRewrite { pattern, substitution }) => {
                format!("regex {pattern} to {substitution}")
            }
            Self::WithoutTrailingSlash => "without a trailing slash".into(),
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Whole(url) => url.size(),
            Self::Path(RegexRewrite { pattern, substitution }) => pattern.len() + substitution.len(),
            Self::WithoutTrailingSlash => 0,
        }
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        match (self, &mut route.output.action) {
            (Self::Whole(url), Some(Action::DirectResponse(_))) => {
                let location = set_header("location", &script::format(route, url));
                route.output.response_headers_to_add.push(location);
            }
            (Self::Path(RegexRewrite { pattern, substitution }), Some(Action::Redirect(redirect))) => {
                let (pattern, substitution) = (Some(regex(pattern.clone())), substitution.clone());
                let rewrite = RegexMatchAndSubstitute { pattern, substitution };
                redirect.path_rewrite_specifier = Some(PathRewriteSpecifier::RegexRewrite(rewrite));
            }
            (Self::WithoutTrailingSlash, Some(Action::Redirect(_))) => {
                STEP.run(route, json!({"trims": true}))
            }
            _ => {}
        }
    }
}

//! Changes to the URLs and cookies in a backend's response, for a backend that does not know its public address.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::affinity::CookieAffinity;
use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy, listed};
use crate::script::{self, Step};
use crate::template::Template;

pub(crate) const STEP: Step =
    Step { name: ResponseRewrite::KEY, source: include_str!("rewrite.lua"), keys: &[ResponseRewrite::KEY] };

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResponseRewrite {
    /// For the start of the URL in `Location` and `Refresh`.
    pub location: Option<Replacement>,
    /// For the whole `Domain` of a cookie, in any letter case and with or without a first dot.
    pub cookie_domain: Option<Replacement>,
    /// For the start of a cookie's `Path`.
    pub cookie_path: Option<Replacement>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    pub from: Template,
    pub to: Template,
}

impl ResponseRewrite {
    fn replacements(&self) -> impl Iterator<Item = (&'static str, &Replacement)> {
        let Self { location, cookie_domain, cookie_path } = self;
        let all = [("location", location), ("cookie_domain", cookie_domain), ("cookie_path", cookie_path)];
        all.into_iter().filter_map(|(name, replacement)| Some((name, replacement.as_ref()?)))
    }
}

impl Policy for ResponseRewrite {
    const KEY: &'static str = "response_rewrite";
    const DESCRIPTION: &'static str = "Changes the URLs and the cookies in a backend's response.";
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        listed(self.replacements().map(|(name, Replacement { from, to })| format!("{name} {from} to {to}")))
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn size(&self) -> usize {
        self.replacements().map(|(_, Replacement { from, to })| from.size() + to.size()).sum()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let own_cookie = CookieAffinity::get(&route.ir.policies).map(|affinity| &affinity.name);
        STEP.run(route, json!({"own_cookie": own_cookie}));
        for (name, Replacement { from, to }) in self.replacements() {
            let keys = [from, to].map(|template| script::value_key(route, template));
            STEP.run(route, json!({name: keys}));
        }
    }
}

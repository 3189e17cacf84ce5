//! Basic authentication with a realm of its own, and which another guard may stand in for.

use serde::{Deserialize, Serialize};
use serde_json::json;
use steerway_model::Guard;

use super::basic_auth::{BasicAuth, SLOT};
use super::exemptions::{Exemptions, Waiver};
use super::refusals;
use crate::envoy::EnvoyRoute;
use crate::matcher;
use crate::policy::{NoKey, Policy};
use crate::prediction::{Predicted, Prediction, SampleRequest};

/// The backend does not get the `Authorization` header.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PasswordLogin {
    pub check: BasicAuth,
    /// Without control characters.
    pub realm: String,
    pub waiver: Waiver,
}

impl Policy for PasswordLogin {
    const KEY: &'static str = BasicAuth::KEY;
    const DESCRIPTION: &'static str = BasicAuth::DESCRIPTION;
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Access;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        self.check.summary()
    }

    fn predict(&self, request: &SampleRequest<'_>) -> Option<Prediction> {
        if self.waiver == Waiver::default() {
            return self.check.predict(request);
        }
        Prediction::at(
            SLOT.stage,
            Predicted::Depends,
            format!("it takes a password{}", self.waiver.describe()),
        )
    }

    fn size(&self) -> usize {
        self.realm.len()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { check, realm, waiver } = self;
        let proxy = route.proxy.proxy_name();
        route.use_instance(&SLOT, &(check, waiver), || {
            let by_address = waiver.by_address.then(Exemptions::needs_no_credentials);
            // `check.lua` makes the same test.
            let has_no_password = || matcher::not(matcher::header_starts_with("authorization", "Basic "));
            let skipped = by_address.into_iter().chain(waiver.by_other_guard.then(has_no_password));
            check.instance(proxy).unless(skipped.collect(), matcher::skip())
        });
        let realm = realm.replace('\\', r"\\").replace('"', "\\\"");
        refusals::STEP.run(route, json!({"challenge": format!("Basic realm=\"{realm}\"")}));
        route.output.request_headers_to_remove.push("authorization".into());
    }
}

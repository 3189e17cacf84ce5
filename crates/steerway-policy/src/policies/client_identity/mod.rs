//! What a route asks of the client's certificate, and what its backend is told of it.
//!
//! The filter chain verifies the certificate. A route with this policy must match only that chain.

use envoy_types::pb::xds::r#type::matcher::v3::matcher::matcher_list::Predicate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use steerway_model::Guard;

use super::addresses;
use crate::envoy::EnvoyRoute;
use crate::matcher;
use crate::policy::{NoKey, Policy, listed};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::script::{self, Step};
use crate::template::{Template, Variable};

pub(crate) const STEP: Step =
    Step { name: ClientIdentity::KEY, source: include_str!("identity.lua"), keys: &[ClientIdentity::KEY] };

/// The certificate itself comes last.
const HEADERS: [(&str, Variable); 4] = [
    ("ssl-client-verify", Variable::CertificateStatus),
    ("ssl-client-subject-dn", Variable::CertificateSubject),
    ("ssl-client-issuer-dn", Variable::CertificateIssuer),
    ("ssl-client-cert", Variable::Certificate),
];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientIdentity {
    /// Whether a request without a certificate gets 400.
    pub is_required: bool,
    /// Whether the handshake fails for a certificate that is not valid.
    pub is_verified: bool,
    /// Where such a request is redirected to instead.
    pub error_page: Option<Template>,
    /// An RE2 regex for the whole subject. Any other client gets 403.
    pub subject: Option<String>,
    pub passes_certificate: bool,
}

impl Policy for ClientIdentity {
    const KEY: &'static str = "client_identity";
    const DESCRIPTION: &'static str = "Checks the client's certificate, and tells the backend of it.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Access;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        let need = if self.is_required { "a certificate is required" } else { "a certificate is optional" };
        listed([need.into()].into_iter().chain(self.subject.iter().map(|regex| format!("subject {regex}"))))
    }

    fn predict(&self, _: &SampleRequest<'_>) -> Option<Prediction> {
        let why = match self {
            Self { subject: Some(_), .. } => "it goes by the subject of the client's certificate",
            Self { is_required: false, .. } => return None,
            Self { error_page: Some(_), .. } => "a client without a certificate gets 302",
            _ => "a client without a certificate gets 400",
        };
        Prediction::at(script::STAGE, Predicted::Depends, why)
    }

    fn guard_headers(&self) -> Vec<&str> {
        HEADERS.map(|(name, _)| name).into()
    }

    fn size(&self) -> usize {
        self.error_page.as_ref().map_or(0, Template::size)
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { is_required, is_verified, error_page, subject, passes_certificate } = self;
        let passed = HEADERS.into_iter().take(HEADERS.len() - usize::from(!passes_certificate));
        let settings = json!({
            "is_required": is_required,
            "is_verified": is_verified,
            "needs_subject": subject.is_some(),
            "error_page": error_page.as_ref().map(Template::to_script),
            "headers": passed.map(|(name, variable)| (name, Template::from(variable).to_script())).collect::<Value>(),
        });
        STEP.run(route, settings);
        if subject.is_some() {
            addresses::check_requests(route);
        }
    }
}

/// Lua has no regexes, so a matcher before the address filter tests the subject. The script refuses an empty one.
pub(super) fn has_other_subject(regex: &str) -> Predicate {
    matcher::all_of(vec![matcher::subject_matches(".+"), matcher::not(matcher::subject_matches(regex))])
}

//! What the API server would refuse or default in the kinds that Steerway reads.
//!
//! The shapes follow Kubernetes 1.34, the experimental channel of Gateway API 1.6 and Contour 1.33. They must never
//! refuse what those accept, and may leave out a rule. Tests compare them with a real API server.

mod builtin;
mod contour;
mod filters;
mod gateways;
mod names;
mod references;
mod routes;
mod shape;

use serde_json::Value;
use steerway_model::config::{Node, quoted};
use steerway_util::text::guess_or_list;

use self::references::GATEWAY_GROUP;
use self::shape::{Field, Rule, Validator, Violation};
use super::tree::Tree;

const V1: &str = "gateway.networking.k8s.io/v1";
const V1BETA1: &str = "gateway.networking.k8s.io/v1beta1";
const V1ALPHA3: &str = "gateway.networking.k8s.io/v1alpha3";
const V1ALPHA2: &str = "gateway.networking.k8s.io/v1alpha2";
const NETWORKING: &str = "networking.k8s.io/v1";
const CONTOUR: &str = "projectcontour.io/v1";
const POLICY: &str = "policy.steerway/v1alpha1";

pub(super) struct Kind {
    pub(super) name: &'static str,
    /// The versions that are served, the best first.
    api_versions: &'static [&'static str],
    pub(super) is_namespaced: bool,
    /// Whether the controller accepts or rejects it. The other kinds are only referred to.
    pub(super) has_verdict: bool,
    fields: &'static [Field],
    /// In place of `fields`, for `v1alpha2`.
    alpha_fields: Option<&'static [Field]>,
    rule: Option<Rule>,
}

impl Kind {
    const fn new(
        name: &'static str,
        api_versions: &'static [&'static str],
        fields: &'static [Field],
    ) -> Self {
        Self {
            name,
            api_versions,
            is_namespaced: true,
            has_verdict: true,
            fields,
            alpha_fields: None,
            rule: None,
        }
    }

    const fn of_cluster(self) -> Self {
        Self { is_namespaced: false, ..self }
    }

    const fn referred_to(self) -> Self {
        Self { has_verdict: false, ..self }
    }

    const fn with_alpha(self, fields: &'static [Field]) -> Self {
        Self { alpha_fields: Some(fields), ..self }
    }

    const fn with_rule(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    pub(super) fn is_gateway_api(&self) -> bool {
        self.group() == GATEWAY_GROUP
    }

    pub(super) fn is_of_contour(&self) -> bool {
        self.group() == contour::GROUP
    }

    fn group(&self) -> &'static str {
        group_of(self.api_versions[0])
    }
}

static KINDS: [Kind; 23] = [
    Kind::new("Namespace", &["v1"], builtin::NAMESPACE)
        .of_cluster()
        .referred_to()
        .with_rule(builtin::has_label_as_name),
    Kind::new("Service", &["v1"], builtin::SERVICE).referred_to().with_rule(builtin::has_label_as_name),
    Kind::new("Secret", &["v1"], builtin::SECRET).referred_to().with_rule(builtin::secret_has_its_keys),
    Kind::new("ConfigMap", &["v1"], builtin::CONFIG_MAP).referred_to(),
    Kind::new("EndpointSlice", &["discovery.k8s.io/v1"], builtin::ENDPOINT_SLICE).referred_to(),
    Kind::new("IngressClass", &[NETWORKING], builtin::INGRESS_CLASS).of_cluster().referred_to(),
    Kind::new("Ingress", &[NETWORKING], builtin::INGRESS).with_rule(builtin::ingress_has_one_class),
    Kind::new("GatewayClass", &[V1, V1BETA1], gateways::GATEWAY_CLASS).of_cluster(),
    Kind::new("Gateway", &[V1, V1BETA1], gateways::GATEWAY),
    Kind::new("ListenerSet", &[V1], gateways::LISTENER_SET),
    Kind::new("ReferenceGrant", &[V1, V1BETA1], gateways::REFERENCE_GRANT).referred_to(),
    Kind::new("BackendTLSPolicy", &[V1, V1ALPHA3], gateways::BACKEND_TLS_POLICY),
    Kind::new("HTTPRoute", &[V1, V1BETA1], routes::HTTP_ROUTE),
    Kind::new("GRPCRoute", &[V1], routes::GRPC_ROUTE),
    Kind::new("TLSRoute", &[V1, V1ALPHA3, V1ALPHA2], routes::TLS_ROUTE).with_alpha(routes::ALPHA_TLS_ROUTE),
    Kind::new("TCPRoute", &[V1, V1ALPHA2], routes::STREAM_ROUTE).with_alpha(routes::ALPHA_STREAM_ROUTE),
    Kind::new("UDPRoute", &[V1, V1ALPHA2], routes::STREAM_ROUTE).with_alpha(routes::ALPHA_STREAM_ROUTE),
    Kind::new("RoutePolicy", &[POLICY], gateways::ROUTE_POLICY),
    Kind::new("ListenerPolicy", &[POLICY], gateways::LISTENER_POLICY),
    Kind::new("ServicePolicy", &[POLICY], gateways::SERVICE_POLICY),
    Kind::new("HTTPProxy", &[CONTOUR], contour::HTTP_PROXY),
    Kind::new("ExtensionService", &["projectcontour.io/v1alpha1"], contour::EXTENSION_SERVICE),
    Kind::new("TLSCertificateDelegation", &[CONTOUR], contour::CERTIFICATE_DELEGATION).referred_to(),
];

pub(super) enum Recognition {
    Read {
        kind: &'static Kind,
        api_version: &'static str,
    },
    /// It is meant as one of the kinds that Steerway reads, but no API server has it. `field` is the wrong one.
    NotServed {
        field: &'static str,
        problem: String,
        fix: String,
    },
    Other,
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

pub(super) fn recognise(api_version: &str, name: &str) -> Recognition {
    let group = group_of(api_version);
    let is_own_group = group == GATEWAY_GROUP || group == group_of(POLICY);
    // Other projects have a Gateway or a Service of their own, in groups of their own.
    let is_standard_group = is_own_group || !group.contains('.') || group.ends_with(".k8s.io");
    let not_served = |field, fix| {
        let problem = format!("the API server has no kind {} in {}", quoted(name), quoted(api_version));
        Recognition::NotServed { field, problem, fix }
    };
    match KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name)) {
        Some(kind) if !is_standard_group && kind.group() != group => Recognition::Other,
        Some(kind) if kind.name != name => not_served("kind", format!("write `{}`", kind.name)),
        Some(kind) => match kind.api_versions.iter().find(|served| **served == api_version) {
            Some(api_version) => Recognition::Read { kind, api_version },
            None => not_served("apiVersion", format!("write it for `{}`", kind.api_versions[0])),
        },
        None if is_own_group => {
            let of_group = KINDS.iter().filter(|kind| kind.group() == group);
            not_served("kind", guess_or_list(name, of_group.map(|kind| kind.name)))
        }
        None => Recognition::Other,
    }
}

/// Returns the object with its defaults, and without the fields that the controller does not need.
pub(super) fn validate(kind: &Kind, api_version: &str, node: &Node) -> Result<Value, Vec<Violation>> {
    let fields = if api_version == V1ALPHA2 { kind.alpha_fields } else { None };
    let mut validator = Validator::default();
    let json = validator.object(node, &[builtin::COMMON, fields.unwrap_or(kind.fields)], false);
    if let Some(rule) = kind.rule
        && validator.is_valid()
    {
        validator.check(node.at(&["metadata", "name"]).unwrap_or(node).span, &json, rule);
    }
    validator.finish(json)
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use steerway_model::config::yaml;

    use super::*;

    #[test]
    fn a_policy_may_have_the_targets_that_its_crd_allows() {
        for crd in crate::custom_resource_definitions() {
            let policy = KINDS.iter().find(|kind| crd["spec"]["names"]["kind"] == kind.name).unwrap();
            let spec = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
            let allowed =
                shape::items(&spec["properties"]["targetRefs"]["items"]["properties"]["kind"]["enum"]);
            for target in &KINDS {
                let reference = json!({"group": target.group(), "kind": target.name, "name": "web"});
                let text =
                    json!({"metadata": {"name": "web"}, "spec": {"targetRefs": [reference]}}).to_string();
                let is_valid = validate(policy, POLICY, &yaml::parse(&text).documents[0]).is_ok();
                assert_eq!(
                    is_valid,
                    allowed.contains(&json!(target.name)),
                    "{} on {}",
                    policy.name,
                    target.name
                );
            }
        }
    }
}

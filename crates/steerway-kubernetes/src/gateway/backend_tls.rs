//! BackendTLSPolicies, and which of them applies to a Service's port.

use std::collections::{BTreeMap, HashMap};

use steerway_model::UpstreamTls;

use super::api::ApiObject;
use super::api::policy::BackendTlsPolicySpec;
use super::condition_reason::ConditionReason;
use super::references::TlsRefResolver;
use crate::object::ObjectKey;

pub(super) struct BackendTlsPolicy {
    pub(super) tls: Result<UpstreamTls, ConditionReason>,
    pub(super) unresolved: Option<ConditionReason>,
    pub(super) conflict: Option<ConditionReason>,
    /// Each Service, and the name of a port if the policy is for just one.
    pub(super) targets: Vec<(ObjectKey, Option<String>)>,
}

#[derive(Default)]
pub(super) struct BackendTlsPolicies {
    pub(super) all: BTreeMap<ObjectKey, BackendTlsPolicy>,
    winners: HashMap<(ObjectKey, Option<String>), ObjectKey>,
}

impl BackendTlsPolicies {
    pub(super) fn new(resolver: &mut TlsRefResolver<'_>) -> Self {
        let mut policies = Self::default();
        for object in resolver.objects.policies.all() {
            let mut policy = BackendTlsPolicy::new(&object, resolver);
            for target in &policy.targets {
                let winner = policies.winners.entry(target.clone()).or_insert_with(|| object.key().clone());
                if winner != object.key() {
                    let message =
                        format!("the older BackendTLSPolicy {winner} targets the Service {}", target.0);
                    policy.conflict = Some(ConditionReason::new("Conflicted", message));
                }
            }
            policies.all.insert(object.key().clone(), policy);
        }
        policies
    }

    /// A policy for the port takes precedence over a policy for the whole Service.
    pub(super) fn of(&self, service: &ObjectKey, port_name: &str) -> Option<(&ObjectKey, &BackendTlsPolicy)> {
        let winner = |section| self.winners.get(&(service.clone(), section));
        self.all.get_key_value(winner(Some(port_name.into())).or_else(|| winner(None))?)
    }
}

impl BackendTlsPolicy {
    fn new(object: &ApiObject<BackendTlsPolicySpec>, resolver: &mut TlsRefResolver<'_>) -> Self {
        let validation = &object.spec.validation;
        let (ca, unresolved) =
            resolver.ca_certificates(object.id(), &validation.ca_certificate_refs, "InvalidKind");
        let sans = validation
            .subject_alt_names
            .iter()
            .map(|san| if san.kind == "URI" { &san.uri } else { &san.hostname });
        let mut sans: Vec<_> = sans.cloned().collect();
        if sans.is_empty() {
            sans.push(validation.hostname.clone());
        }
        let tls = match (&object.spec.error, &unresolved) {
            (Some(error), _) => Err(error.clone()),
            _ if !ca.is_empty() => Ok(UpstreamTls {
                ca: Some(ca.into()),
                server_name: Some(validation.hostname.clone()),
                sans,
                identity: None,
            }),
            (_, Some(rejection)) => {
                Err(ConditionReason { reason: "NoValidCACertificate", ..rejection.clone() })
            }
            (_, None) => Err(ConditionReason::new(
                "Invalid",
                "wellKnownCACertificates is not supported; put the CAs in a ConfigMap",
            )),
        };
        let services = object.spec.target_refs.iter().filter(|target| target.is("", "Service"));
        let targets =
            services.map(|target| (target.key(object.key()), target.section_name.clone())).collect();
        Self { tls, unresolved, conflict: None, targets }
    }
}

//! BackendTLSPolicies, and which of them applies to a Service's port.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use steerway_model::UpstreamTls;

use super::api::ApiObject;
use super::api::policy::{BackendTlsPolicySpec, Validation};
use super::condition_reason::ConditionReason;
use super::references::TlsRefResolver;
use crate::object::ObjectKey;
use crate::system_roots::SystemRoots;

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
    pub(super) fn new(resolver: &mut TlsRefResolver<'_>, system_roots: &SystemRoots) -> Self {
        let mut policies = Self::default();
        for object in resolver.objects.policies.all() {
            let mut policy = BackendTlsPolicy::new(&object, resolver, system_roots);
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
    fn new(
        object: &ApiObject<BackendTlsPolicySpec>,
        resolver: &mut TlsRefResolver<'_>,
        system_roots: &SystemRoots,
    ) -> Self {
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
        let ca = match (&object.spec.error, &unresolved) {
            (Some(error), _) => Err(error.clone()),
            _ if validation.ca_certificate_refs.is_empty()
                || !validation.well_known_ca_certificates.is_empty() =>
            {
                well_known_ca(validation, system_roots)
            }
            (_, Some(rejection)) if ca.is_empty() => {
                Err(ConditionReason { reason: "NoValidCACertificate", ..rejection.clone() })
            }
            _ => Ok(ca.into()),
        };
        let server_name = Some(validation.hostname.clone());
        let tls = ca.map(|ca| UpstreamTls { ca: Some(ca), server_name, sans, ..UpstreamTls::default() });
        let services = object.spec.target_refs.iter().filter(|target| target.is("", "Service"));
        let targets =
            services.map(|target| (target.key(object.key()), target.section_name.clone())).collect();
        Self { tls, unresolved, conflict: None, targets }
    }
}

fn well_known_ca(validation: &Validation, system_roots: &SystemRoots) -> Result<Arc<str>, ConditionReason> {
    let message = match (&*validation.well_known_ca_certificates, &validation.ca_certificate_refs[..]) {
        ("System", []) => {
            let message =
                "`serve` has no system CAs; set its SSL_CERT_FILE to a PEM file, or use caCertificateRefs";
            return system_roots.get().ok_or_else(|| ConditionReason::new("NoValidCACertificate", message));
        }
        ("", _) | ("System", _) => "give either caCertificateRefs or wellKnownCACertificates".into(),
        (other, _) => {
            format!("wellKnownCACertificates `{other}` is not known; write System, or use caCertificateRefs")
        }
    };
    Err(ConditionReason::new("Invalid", message))
}

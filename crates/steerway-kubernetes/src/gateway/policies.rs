//! BackendTLSPolicies: which holds for a Service's port.

use std::collections::{BTreeMap, HashMap};

use super::api::Held;
use super::api::policy::PolicySpec;
use super::references::Keyring;
use super::refusal::Refusal;
use crate::object::Key;
use steerway_model::UpstreamTls;

pub(super) struct Policy {
    pub(super) tls: Result<UpstreamTls, Refusal>,
    pub(super) unresolved: Option<Refusal>,
    pub(super) conflict: Option<Refusal>,
    /// Each Service, and the name of a port if it is for just one.
    pub(super) targets: Vec<(Key, Option<String>)>,
}

#[derive(Default)]
pub(super) struct Policies {
    pub(super) all: BTreeMap<Key, Policy>,
    winners: HashMap<(Key, Option<String>), Key>,
}

impl Policies {
    pub(super) fn new(keyring: &mut Keyring<'_>) -> Self {
        let mut policies = Self::default();
        for held in keyring.objects.policies.all() {
            let mut policy = Policy::new(&held, keyring);
            for target in &policy.targets {
                let winner = policies.winners.entry(target.clone()).or_insert_with(|| held.key().clone());
                if winner != held.key() {
                    let message = format!("the older BackendTLSPolicy {winner} has the Service {}", target.0);
                    policy.conflict = Some(Refusal::new("Conflicted", message));
                }
            }
            policies.all.insert(held.key().clone(), policy);
        }
        policies
    }

    /// One for the port goes before one for the whole Service.
    pub(super) fn of(&self, service: &Key, port_name: &str) -> Option<(&Key, &Policy)> {
        let winner = |section| self.winners.get(&(service.clone(), section));
        self.all.get_key_value(winner(Some(port_name.into())).or_else(|| winner(None))?)
    }
}

impl Policy {
    fn new(held: &Held<PolicySpec>, keyring: &mut Keyring<'_>) -> Self {
        let validation = &held.spec.validation;
        let (ca, unresolved) = keyring.authorities(held.id(), &validation.ca_certificate_refs, "InvalidKind");
        let sans = validation
            .subject_alt_names
            .iter()
            .map(|san| if san.kind == "URI" { &san.uri } else { &san.hostname });
        let mut sans: Vec<_> = sans.cloned().collect();
        sans.extend(sans.is_empty().then(|| validation.hostname.clone()));
        let tls = match (&held.spec.error, &unresolved) {
            (Some(error), _) => Err(error.clone()),
            _ if !ca.is_empty() => Ok(UpstreamTls {
                ca: Some(ca.into()),
                server_name: Some(validation.hostname.clone()),
                sans,
                identity: None,
            }),
            (_, Some(refusal)) => Err(Refusal { reason: "NoValidCACertificate", ..refusal.clone() }),
            (_, None) => Err(Refusal::new(
                "Invalid",
                "wellKnownCACertificates is not supported; put the CAs in a ConfigMap",
            )),
        };
        let services = held.spec.target_refs.iter().filter(|target| target.is("", "Service"));
        let targets = services.map(|target| (target.key(held.key()), target.section_name.clone())).collect();
        Self { tls, unresolved, conflict: None, targets }
    }
}

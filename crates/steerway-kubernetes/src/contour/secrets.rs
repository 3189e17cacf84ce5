//! The Secrets that Contour's objects name. One of another namespace needs a TLSCertificateDelegation there.

use std::sync::Arc;

use steerway_model::UpstreamTls;
use steerway_model::validate::pem::{CertificateChain, revocation_lists};

use super::report::Problem;
use super::wire;
use crate::ingress::lookup::Lookup;
use crate::ingress::output::Dependency;
use crate::object::ObjectKey;
use crate::secret::Secret;

pub(super) struct SecretError {
    pub(super) is_not_delegated: bool,
    pub(super) message: String,
}

impl SecretError {
    /// `reasons` are for a Secret that is not delegated, and for one that is not valid.
    pub(super) fn into_problem(self, r#type: &'static str, reasons: [&'static str; 2]) -> Problem {
        Problem::new(r#type, reasons[usize::from(!self.is_not_delegated)], self.message)
    }
}

/// Reads `NAME` or `NAMESPACE/NAME`.
pub(super) fn key(reference: &str, namespace: &str) -> ObjectKey {
    let (namespace, name) = reference.split_once('/').unwrap_or((namespace, reference));
    ObjectKey::new(namespace, name)
}

/// Whether objects in `namespace` may use the Secret. The error has the cause and the fix.
pub(crate) fn check_delegation(
    secret: &ObjectKey,
    namespace: &str,
    lookup: &mut Lookup<'_>,
) -> Result<(), String> {
    if *secret.namespace == *namespace {
        return Ok(());
    }
    lookup.depend_on(Dependency::Delegations(secret.namespace.clone()));
    if lookup.referents.contour.is_delegated(secret, namespace) {
        return Ok(());
    }
    Err(format!(
        "it is not delegated to the namespace {namespace}; add a TLSCertificateDelegation in {}",
        secret.namespace
    ))
}

/// What `read` takes from a Secret that an object in `namespace` names.
pub(super) fn read<T>(
    secret: &ObjectKey,
    namespace: &str,
    lookup: &mut Lookup<'_>,
    read: impl FnOnce(Secret) -> Result<T, String>,
) -> Result<T, SecretError> {
    let failed = |is_not_delegated, cause| SecretError {
        is_not_delegated,
        message: format!("the Secret {secret} cannot be used: {cause}"),
    };
    check_delegation(secret, namespace, lookup).map_err(|cause| failed(true, cause))?;
    lookup.secret(secret).and_then(read).map_err(|cause| failed(false, cause))
}

pub(super) fn ca(secret: Secret) -> Result<Arc<str>, String> {
    let pem = secret.data.get("ca.crt").ok_or("it has no key ca.crt")?;
    CertificateChain::from_pem(&pem.0)
        .map(|found| found.to_pem().into())
        .map_err(|error| format!("ca.crt: {error}"))
}

pub(super) fn crl(secret: Secret) -> Result<Arc<str>, String> {
    let pem = secret.data.get("crl.pem").ok_or("it has no key crl.pem")?;
    revocation_lists(pem::parse_many(&pem.0).unwrap_or_default()).map_err(|error| format!("crl.pem: {error}"))
}

/// The CA and the names that a backend's certificate is verified with.
pub(super) fn upstream_validation(
    wire::UpstreamValidation { ca_secret, subject_name, subject_names }: &wire::UpstreamValidation,
    namespace: &str,
    lookup: &mut Lookup<'_>,
) -> Result<UpstreamTls, SecretError> {
    let sans = if subject_names.is_empty() { vec![subject_name.clone()] } else { subject_names.clone() };
    if sans.first() != Some(subject_name) || sans.iter().any(String::is_empty) {
        let message = "a validation needs a subjectName, which must be the first of its subjectNames".into();
        return Err(SecretError { is_not_delegated: false, message });
    }
    let ca = read(&key(ca_secret, namespace), namespace, lookup, ca)?;
    Ok(UpstreamTls { ca: Some(ca), sans, ..UpstreamTls::default() })
}

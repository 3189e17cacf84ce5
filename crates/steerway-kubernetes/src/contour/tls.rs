//! A virtual host's certificate, its clients' certificates, and the fallback certificate.

use steerway_model::{
    CertificateDetails, ClientCertificates, ClientValidation, DownstreamTls, TlsCertificate, TlsParameters,
    TlsVersion,
};

use super::includes::Proxy;
use super::report::{OrProblem, Problem};
use super::secrets::{self, SecretError};
use super::{values, wire};
use crate::ingress::lookup::Lookup;
use crate::object::ObjectKey;

const ERROR: &str = "TLSError";

pub(super) enum HostTls {
    Passthrough,
    Terminated {
        tls: Box<DownstreamTls>,
        /// For the clients that send no server name that has a certificate.
        fallback: Option<Box<DownstreamTls>>,
    },
}

pub(super) fn of_host(
    root: &Proxy,
    host: &wire::VirtualHost,
    written: &wire::Tls,
    lookup: &mut Lookup<'_>,
) -> Result<HostTls, Problem> {
    let wire::Tls {
        secret_name,
        minimum_protocol_version,
        maximum_protocol_version,
        passthrough,
        client_validation,
        enable_fallback_certificate,
    } = written;
    let config = &lookup.referents.settings.contour;
    let namespace = &root.key.namespace;
    let incompatible = |message| Err(Problem::new(ERROR, "TLSIncompatibleFeatures", message));
    if *passthrough != secret_name.trim().is_empty() {
        return Err(Problem::new(
            ERROR,
            "TLSConfigNotValid",
            "tls must have exactly one of secretName and passthrough",
        ));
    }
    if *passthrough {
        if client_validation.is_some() || *enable_fallback_certificate {
            return incompatible(
                "passthrough cannot be combined with clientValidation or enableFallbackCertificate",
            );
        }
        return Ok(HostTls::Passthrough);
    }
    if *enable_fallback_certificate
        && (client_validation.is_some() || host.authorization.is_some() || !host.jwt_providers.is_empty())
    {
        return incompatible(
            "enableFallbackCertificate cannot be combined with clientValidation, authorization or jwtProviders",
        );
    }
    let [min, max] = [minimum_protocol_version, maximum_protocol_version].map(|text| {
        // Contour takes an older version as its default.
        let text = if ["1.0", "1.1"].contains(&&**text) { "" } else { text };
        values::version(text).or_problem(ERROR, "TLSConfigNotValid")
    });
    let global = &config.downstream_tls;
    let min_version = min?.max(global.min_version);
    let max_version = [max?, global.max_version].into_iter().flatten().min();
    if (min_version, max_version) == (Some(TlsVersion::V1_3), Some(TlsVersion::V1_2)) {
        return Err(Problem::new(
            ERROR,
            "TLSConfigNotValid",
            "the minimum protocol version is above the maximum",
        ));
    }
    let parameters = TlsParameters { min_version, max_version, ciphers: global.ciphers.clone() };
    let tls = with_certificate(&secrets::key(secret_name, namespace), namespace, parameters, lookup);
    let mut tls =
        tls.map_err(|error| error.into_problem(ERROR, ["DelegationNotPermitted", "SecretNotValid"]))?;
    if let Some(written) = client_validation {
        tls.client_validation = clients(written, namespace, lookup).map_err(|error| {
            error
                .into_problem(ERROR, ["DelegationNotPermitted", "ClientValidationInvalid"])
                .within("clientValidation")
        })?;
    }
    let mut fallback = None;
    if *enable_fallback_certificate {
        let missing = "enableFallbackCertificate needs a --contour-config with tls.fallback-certificate";
        let key =
            config.fallback_certificate.as_ref().ok_or(missing).or_problem(ERROR, "FallbackNotPresent")?;
        let tls = with_certificate(key, namespace, global.clone(), lookup);
        fallback = Some(
            tls.map_err(|error| error.into_problem(ERROR, ["FallbackNotDelegated", "FallbackNotValid"]))?,
        );
    }
    Ok(HostTls::Terminated { tls, fallback })
}

fn with_certificate(
    secret: &ObjectKey,
    namespace: &str,
    parameters: TlsParameters,
    lookup: &mut Lookup<'_>,
) -> Result<Box<DownstreamTls>, SecretError> {
    let identity = secrets::read(secret, namespace, lookup, |secret| secret.identity)?;
    let certificates = vec![TlsCertificate { label: Some(secret.to_string().into()), identity }];
    Ok(Box::new(DownstreamTls { certificates, parameters, client_validation: None }))
}

/// Without a CA, Envoy asks no client for a certificate.
fn clients(
    written: &wire::DownstreamValidation,
    namespace: &str,
    lookup: &mut Lookup<'_>,
) -> Result<Option<ClientValidation>, SecretError> {
    let wire::DownstreamValidation {
        ca_secret,
        skip_client_cert_validation,
        forward_client_certificate,
        crl_secret,
        crl_only_verify_leaf_cert,
        optional_client_certificate,
    } = written;
    if ca_secret.is_empty() {
        let error = SecretError { is_not_delegated: false, message: "it needs a caSecret".into() };
        return if *skip_client_cert_validation { Ok(None) } else { Err(error) };
    }
    let ca_key = secrets::key(ca_secret, namespace);
    let ca = secrets::read(&ca_key, namespace, lookup, secrets::ca)?;
    let crl_key = (!crl_secret.is_empty()).then(|| secrets::key(crl_secret, namespace));
    let crl = crl_key.as_ref().map(|key| secrets::read(key, namespace, lookup, secrets::crl)).transpose()?;
    let is_crl_for_leaf_only = *crl_only_verify_leaf_cert && crl.is_some();
    let of_crl = crl_key.map(|key| format!(" {key}{}", if is_crl_for_leaf_only { " leaf" } else { "" }));
    let details = |&wire::CertificateDetails { subject, cert, chain, dns, uri }| CertificateDetails {
        subject,
        cert,
        chain,
        dns,
        uri,
    };
    Ok(Some(ClientValidation {
        max_intermediates: None,
        label: Some(format!("{ca_key}{}", of_crl.unwrap_or_default()).into()),
        ca,
        crl,
        is_crl_for_leaf_only,
        mode: match (skip_client_cert_validation, optional_client_certificate) {
            (false, false) => ClientCertificates::Required,
            (false, true) => ClientCertificates::Optional,
            (true, false) => ClientCertificates::RequiredUnverified,
            (true, true) => ClientCertificates::Unverified,
        },
        forwarded: forward_client_certificate.as_ref().map(details),
    }))
}

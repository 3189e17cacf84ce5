//! TLS to backends and from clients (gRFCs A29, A82 and A101).

use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::TransportSocket;
use envoy_types::pb::envoy::config::core::v3::transport_socket::ConfigType;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::common_tls_context::ValidationContextType;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{
    self as api, CertificateValidationContext, CommonTlsContext,
};
use steerway_client::Bootstrap;
use steerway_client::internal::certificate_provider;
use steerway_net::{CertificateFiles, CertificateSource, ClientTls};

use super::san::SanMatchers;
use super::{Result, decode, is};

pub(super) fn upstream(socket: &TransportSocket, bootstrap: &Bootstrap) -> Result<ClientTls> {
    let context: api::UpstreamTlsContext = tls_context(socket)?;
    refuse(&[(
        "auto_sni_san_validation with auto_host_sni",
        context.auto_sni_san_validation && context.auto_host_sni,
    )])?;
    let CommonTls { identity, trust, validation } =
        CommonTls::new(context.common_tls_context.unwrap_or_default(), bootstrap)?;
    let validation = validation.ok_or("TLS needs a validation_context that names a certificate provider")?;
    let trust = match trust {
        Some(provider) => provider,
        None if validation.system_root_certs.is_some() => CertificateSource::Files(Arc::default()),
        None => return Err("TLS needs a ca_certificate_provider_instance or system_root_certs".into()),
    };
    let server_name = Some(context.sni).filter(|name| rustls::pki_types::DnsName::try_from(&**name).is_ok());
    let sans = match &server_name {
        Some(name) if context.auto_sni_san_validation => SanMatchers::only(name.clone())?,
        _ => SanMatchers::new(validation)?,
    };
    Ok(ClientTls { trust, identity, server_name, name_check: Some(Arc::new(sans)), peer_certificate: None })
}

#[cfg(feature = "server")]
#[derive(Debug)]
pub(crate) struct DownstreamTls {
    pub(crate) identity: CertificateSource,
    /// The CA of clients' certificates, and the names that those must have.
    pub(crate) clients: Option<(CertificateSource, SanMatchers)>,
    pub(crate) requires_client_certificate: bool,
    /// What it was built from, to tell whether it has changed.
    pub(crate) socket: TransportSocket,
}

#[cfg(feature = "server")]
impl DownstreamTls {
    pub(super) fn new(socket: TransportSocket, bootstrap: &Bootstrap) -> Result<Self> {
        let context: api::DownstreamTlsContext = tls_context(&socket)?;
        refuse(&[
            ("require_sni", context.require_sni.is_some_and(|on| on.value)),
            ("ocsp_staple_policy", context.ocsp_staple_policy != 0),
        ])?;
        let CommonTls { identity, trust, validation } =
            CommonTls::new(context.common_tls_context.unwrap_or_default(), bootstrap)?;
        let requires_client_certificate = context.require_client_certificate.is_some_and(|on| on.value);
        let clients = match (trust, validation) {
            (Some(trust), Some(validation)) => Some((trust, SanMatchers::new(validation)?)),
            (_, None) if !requires_client_certificate => None,
            _ => return Err("to verify clients, TLS needs a ca_certificate_provider_instance".into()),
        };
        // A client without a certificate has none of the names (gRFC A29).
        let requires_client_certificate =
            requires_client_certificate || clients.as_ref().is_some_and(|(_, names)| !names.is_empty());
        let identity = identity.ok_or("a server's TLS needs a tls_certificate_provider_instance")?;
        Ok(Self { identity, clients, requires_client_certificate, socket })
    }
}

fn tls_context<C: prost::Name + Default>(socket: &TransportSocket) -> Result<C> {
    match &socket.config_type {
        Some(ConfigType::TypedConfig(config)) if is::<C>(config) => decode(&config.value),
        _ => Err(format!("transport_socket must hold the type {}", C::NAME)),
    }
}

/// To ignore one of these settings would be less safe than the control plane meant.
fn refuse(settings: &[(&str, bool)]) -> Result<()> {
    match settings.iter().find(|(_, is_set)| *is_set) {
        Some((field, _)) => Err(format!("the TLS setting {field} is not supported")),
        None => Ok(()),
    }
}

struct CommonTls {
    identity: Option<CertificateSource>,
    trust: Option<CertificateSource>,
    validation: Option<CertificateValidationContext>,
}

impl CommonTls {
    #[expect(deprecated, reason = "Istio still sends the old fields")]
    fn new(common: CommonTlsContext, bootstrap: &Bootstrap) -> Result<Self> {
        let (validation, old_ca) = match common.validation_context_type {
            None => (None, None),
            Some(ValidationContextType::ValidationContext(validation)) => (Some(validation), None),
            Some(ValidationContextType::CombinedValidationContext(combined)) => (
                Some(combined.default_validation_context.unwrap_or_default()),
                combined
                    .validation_context_certificate_provider_instance
                    .map(|instance| instance.instance_name),
            ),
            Some(_) => {
                return Err(
                    "TLS needs a validation_context that names a certificate provider; SDS is not for gRPC"
                        .into(),
                );
            }
        };
        let own = common.tls_certificate_provider_instance.map(|instance| instance.instance_name);
        let own = own
            .or(common.tls_certificate_certificate_provider_instance.map(|instance| instance.instance_name));
        let checks = validation.clone().unwrap_or_default();
        refuse(&[
            ("tls_params", common.tls_params.is_some()),
            ("custom_handshaker", common.custom_handshaker.is_some()),
            ("tls_certificates", own.is_none() && !common.tls_certificates.is_empty()),
            (
                "tls_certificate_sds_secret_configs",
                own.is_none() && !common.tls_certificate_sds_secret_configs.is_empty(),
            ),
            ("verify_certificate_spki", !checks.verify_certificate_spki.is_empty()),
            ("verify_certificate_hash", !checks.verify_certificate_hash.is_empty()),
            (
                "require_signed_certificate_timestamp",
                checks.require_signed_certificate_timestamp.is_some_and(|on| on.value),
            ),
            ("crl", checks.crl.is_some()),
            ("custom_validator_config", checks.custom_validator_config.is_some()),
        ])?;

        let provider = |name: String, file: &str, has: fn(&CertificateFiles) -> bool| {
            let missing = || format!("the bootstrap has no certificate provider {name:?} with a {file}");
            let source = certificate_provider(bootstrap, &name);
            source.filter(|source| source.files().is_none_or(|files| has(files))).ok_or_else(missing)
        };
        let ca = checks.ca_certificate_provider_instance.map(|instance| instance.instance_name).or(old_ca);
        Ok(Self {
            trust: ca
                .map(|name| provider(name, "ca_certificate_file", |files| files.ca.is_some()))
                .transpose()?,
            identity: own
                .map(|name| provider(name, "certificate_file", |files| files.identity.is_some()))
                .transpose()?,
            validation,
        })
    }
}

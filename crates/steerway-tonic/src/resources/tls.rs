//! TLS to backends (gRFCs A29, A82 and A101).

use std::net::IpAddr;
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::TransportSocket;
use envoy_types::pb::envoy::config::core::v3::transport_socket::ConfigType;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::common_tls_context::ValidationContextType;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::subject_alt_name_matcher::SanType;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{
    CertificateValidationContext, UpstreamTlsContext,
};
use envoy_types::pb::envoy::r#type::matcher::v3::StringMatcher;
use envoy_types::pb::envoy::r#type::matcher::v3::string_matcher::MatchPattern;
use steerway_client::Bootstrap;
use steerway_client::internal::certificate_provider;
use steerway_net::{CertificateFiles, ClientTls, NameCheck};
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate};

use super::matcher::{CompiledStringMatcher, LiteralMatch};
use super::{Result, decode, is};

#[expect(deprecated, reason = "Istio still sends the old fields")]
pub(super) fn security(socket: &TransportSocket, bootstrap: &Bootstrap) -> Result<ClientTls> {
    let context: UpstreamTlsContext = match &socket.config_type {
        Some(ConfigType::TypedConfig(config)) if is::<UpstreamTlsContext>(config) => decode(&config.value)?,
        _ => return Err("transport_socket must hold an UpstreamTlsContext".into()),
    };
    let common = context.common_tls_context.unwrap_or_default();
    let (validation, old_ca) = match common.validation_context_type {
        Some(ValidationContextType::ValidationContext(validation)) => (validation, None),
        Some(ValidationContextType::CombinedValidationContext(combined)) => (
            combined.default_validation_context.unwrap_or_default(),
            combined.validation_context_certificate_provider_instance.map(|instance| instance.instance_name),
        ),
        _ => {
            return Err(
                "TLS needs a validation_context that names a certificate provider; SDS is not for gRPC"
                    .into(),
            );
        }
    };
    let own = common.tls_certificate_provider_instance.map(|instance| instance.instance_name);
    let own =
        own.or(common.tls_certificate_certificate_provider_instance.map(|instance| instance.instance_name));

    // To ignore any of these would be less safe than the control plane meant.
    let unsupported = [
        ("tls_params", common.tls_params.is_some()),
        ("custom_handshaker", common.custom_handshaker.is_some()),
        ("tls_certificates", own.is_none() && !common.tls_certificates.is_empty()),
        (
            "tls_certificate_sds_secret_configs",
            own.is_none() && !common.tls_certificate_sds_secret_configs.is_empty(),
        ),
        ("verify_certificate_spki", !validation.verify_certificate_spki.is_empty()),
        ("verify_certificate_hash", !validation.verify_certificate_hash.is_empty()),
        (
            "require_signed_certificate_timestamp",
            validation.require_signed_certificate_timestamp.is_some_and(|on| on.value),
        ),
        (
            "auto_sni_san_validation with auto_host_sni",
            context.auto_sni_san_validation && context.auto_host_sni,
        ),
        ("crl", validation.crl.is_some()),
        ("custom_validator_config", validation.custom_validator_config.is_some()),
    ];
    if let Some((field, _)) = unsupported.iter().find(|(_, is_set)| *is_set) {
        return Err(format!("the TLS setting {field} is not supported"));
    }

    let provider = |name: String, file: &str, has: fn(&CertificateFiles) -> bool| {
        let missing = || format!("the bootstrap has no certificate provider {name:?} with a {file}");
        certificate_provider(bootstrap, &name).filter(|files| has(files)).ok_or_else(missing)
    };
    let trust = match validation
        .ca_certificate_provider_instance
        .clone()
        .map(|instance| instance.instance_name)
        .or(old_ca)
    {
        Some(name) => provider(name, "ca_certificate_file", |files| files.ca.is_some())?,
        None if validation.system_root_certs.is_some() => Arc::default(),
        None => return Err("TLS needs a ca_certificate_provider_instance or system_root_certs".into()),
    };
    let server_name = Some(context.sni).filter(|name| rustls::pki_types::DnsName::try_from(&**name).is_ok());
    let identity =
        own.map(|name| provider(name, "certificate_file", |files| files.identity.is_some())).transpose()?;
    let sans = match &server_name {
        Some(name) if context.auto_sni_san_validation => SanMatchers::only(name.clone())?,
        _ => SanMatchers::new(validation)?,
    };
    Ok(ClientTls { trust, identity, server_name, name_check: Some(Arc::new(sans)), peer_certificate: None })
}

/// A backend must present a SAN that one of these matches, if there are any. `Unspecified` is any type.
#[derive(Debug)]
struct SanMatchers(Vec<(SanType, CompiledStringMatcher)>);

impl SanMatchers {
    fn only(dns_name: String) -> Result<Self> {
        let exact = StringMatcher { match_pattern: Some(MatchPattern::Exact(dns_name)), ignore_case: true };
        Ok(Self(vec![(SanType::Dns, CompiledStringMatcher::new(exact)?)]))
    }

    #[expect(deprecated, reason = "gRPC's own field")]
    fn new(validation: CertificateValidationContext) -> Result<Self> {
        let typed = validation
            .match_typed_subject_alt_names
            .into_iter()
            .map(|san| (san.san_type(), san.matcher.unwrap_or_default()));
        let untyped =
            validation.match_subject_alt_names.into_iter().map(|matcher| (SanType::Unspecified, matcher));
        typed
            .chain(untyped)
            .map(|(kind, matcher)| Ok((kind, CompiledStringMatcher::new(matcher)?)))
            .collect::<Result<_>>()
            .map(Self)
    }
}

impl NameCheck for SanMatchers {
    fn check(&self, certificate: &[u8]) -> Result<()> {
        let (_, certificate) = X509Certificate::from_der(certificate).map_err(|error| error.to_string())?;
        let names = certificate.subject_alternative_name().map_err(|error| error.to_string())?;
        let shown: Vec<_> =
            names.iter().flat_map(|names| &names.value.general_names).filter_map(san).collect();
        let accepts = |(wanted, matcher): &(SanType, CompiledStringMatcher),
                       (kind, name): &(SanType, String)| match matcher {
            _ if name.is_empty() || (*wanted != SanType::Unspecified && wanted != kind) => false,
            CompiledStringMatcher::Literal { place: LiteralMatch::Whole, text, .. }
                if *kind == SanType::Dns =>
            {
                dns_name_covers(name, text)
            }
            _ => matcher.matches(name),
        };
        if self.0.is_empty() || self.0.iter().any(|rule| shown.iter().any(|name| accepts(rule, name))) {
            return Ok(());
        }
        let shown: Vec<_> = shown.iter().map(|(_, name)| name).collect();
        Err(format!("the certificate names {shown:?}, and the cluster accepts none of those"))
    }
}

fn san(name: &GeneralName<'_>) -> Option<(SanType, String)> {
    Some(match *name {
        GeneralName::DNSName(name) => (SanType::Dns, name.into()),
        GeneralName::URI(name) => (SanType::Uri, name.into()),
        GeneralName::RFC822Name(name) => (SanType::Email, name.into()),
        GeneralName::IPAddress(bytes) => {
            let ip = <[u8; 4]>::try_from(bytes)
                .map(IpAddr::from)
                .or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
            (SanType::IpAddress, ip.ok()?.to_string())
        }
        _ => return None,
    })
}

/// A wildcard in the certificate stands for one label.
fn dns_name_covers(shown: &str, wanted: &str) -> bool {
    let below_wildcard = shown.strip_prefix("*.").zip(wanted.split_once('.'));
    shown.eq_ignore_ascii_case(wanted)
        || below_wildcard
            .is_some_and(|(domain, (label, rest))| !label.is_empty() && domain.eq_ignore_ascii_case(rest))
}

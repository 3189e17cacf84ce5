use std::net::IpAddr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use x509_parser::prelude::{ASN1Time, FromDer, GeneralName, X509Certificate};

use crate::address::Host;

/// The fields of an X.509 certificate that Steerway uses. Their text is untrusted.
#[derive(Debug, Clone)]
pub struct CertificateInfo {
    /// The SANs. Each must have the syntax of its type, so that a URI cannot pass for a DNS name.
    pub names: Vec<String>,
    pub issuer: String,
    pub is_ca: bool,
    pub not_before: SystemTime,
    pub not_after: SystemTime,
}

impl CertificateInfo {
    pub fn parse(der: &[u8]) -> Option<Self> {
        let (_, parsed) = X509Certificate::from_der(der).ok()?;
        let sans = parsed.subject_alternative_name().ok().flatten();
        let time = |time: ASN1Time| {
            UNIX_EPOCH + Duration::from_secs(time.timestamp().try_into().unwrap_or_default())
        };
        Some(Self {
            names: sans.iter().flat_map(|sans| &sans.value.general_names).filter_map(san_text).collect(),
            issuer: parsed.issuer().to_string(),
            is_ca: parsed.is_ca(),
            not_before: time(parsed.validity().not_before),
            not_after: time(parsed.validity().not_after),
        })
    }

    pub fn dns_names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str).filter(|name| is_dns_name(name))
    }
}

fn is_dns_name(text: &str) -> bool {
    matches!(text.strip_prefix("*.").unwrap_or(text).parse(), Ok(Host::Dns(_)))
}

fn san_text(san: &GeneralName<'_>) -> Option<String> {
    match *san {
        GeneralName::DNSName(name) if is_dns_name(name) => Some(name.into()),
        GeneralName::URI(uri) if uri.contains(':') && uri.parse::<IpAddr>().is_err() => Some(uri.into()),
        GeneralName::RFC822Name(mail) if mail.contains('@') && !mail.contains(':') => Some(mail.into()),
        GeneralName::IPAddress(bytes) => {
            let ip = <[u8; 4]>::try_from(bytes)
                .map(IpAddr::from)
                .or(<[u8; 16]>::try_from(bytes).map(IpAddr::from));
            Some(ip.ok()?.to_string())
        }
        _ => None,
    }
}

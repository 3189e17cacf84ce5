//! The names in a peer's certificate, and matching on them (gRFC A29).

use std::net::IpAddr;

use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::CertificateValidationContext;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::subject_alt_name_matcher::SanType;
use envoy_types::pb::envoy::r#type::matcher::v3::StringMatcher;
use envoy_types::pb::envoy::r#type::matcher::v3::string_matcher::MatchPattern;
use steerway_net::NameCheck;
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate};

use super::Result;
use super::matcher::{CompiledStringMatcher, LiteralMatch};

/// A peer must present a SAN that one of these matches, if there are any. `Unspecified` is any type.
#[derive(Debug)]
pub(crate) struct SanMatchers(Vec<(SanType, CompiledStringMatcher)>);

impl SanMatchers {
    pub(super) fn only(dns_name: String) -> Result<Self> {
        let exact = StringMatcher { match_pattern: Some(MatchPattern::Exact(dns_name)), ignore_case: true };
        Ok(Self(vec![(SanType::Dns, CompiledStringMatcher::new(exact)?)]))
    }

    #[cfg(feature = "server")]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[expect(deprecated, reason = "gRPC's own field")]
    pub(super) fn new(validation: CertificateValidationContext) -> Result<Self> {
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
        let shown = subject_alt_names(&parse(certificate)?)?;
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
        Err(format!("the certificate names {shown:?}, and the xDS configuration accepts none of those"))
    }
}

/// The names by which RBAC knows a peer (gRFC A41): its URI SANs, or else its DNS SANs, or else its subject.
#[cfg(feature = "server")]
#[derive(Debug, Default)]
pub(crate) struct PeerNames(pub(crate) Vec<String>);

#[cfg(feature = "server")]
impl PeerNames {
    pub(crate) fn of(certificate: &[u8]) -> Result<Self> {
        let certificate = parse(certificate)?;
        let all = subject_alt_names(&certificate)?;
        for wanted in [SanType::Uri, SanType::Dns] {
            let names: Vec<_> =
                all.iter().filter(|(kind, _)| *kind == wanted).map(|(_, name)| name.clone()).collect();
            if !names.is_empty() {
                return Ok(Self(names));
            }
        }
        Ok(Self(vec![rfc_2253(certificate.subject())?]))
    }
}

/// The parser's own form has the parts in the other order, and escapes nothing.
#[cfg(feature = "server")]
fn rfc_2253(name: &x509_parser::x509::X509Name<'_>) -> Result<String> {
    let attribute = |attribute: &x509_parser::x509::AttributeTypeAndValue<'_>| {
        let kind = attribute.attr_type();
        let kind = x509_parser::objects::oid2abbrev(kind, x509_parser::objects::oid_registry())
            .map_or_else(|_| kind.to_id_string(), String::from);
        let value = attribute.as_str().map_err(|_| format!("the subject's {kind} is not text in UTF-8"))?;
        let mut text = format!("{kind}=");
        for (index, character) in value.char_indices() {
            let is_at_an_end = index == 0 || index + 1 == value.len();
            if ",+\"\\<>;".contains(character)
                || (character == ' ' && is_at_an_end)
                || (character == '#' && index == 0)
            {
                text.push('\\');
            }
            text.push(character);
        }
        Ok(text)
    };
    let parts = name.iter().map(|part| Ok(part.iter().map(attribute).collect::<Result<Vec<_>>>()?.join("+")));
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    parts.reverse();
    Ok(parts.join(","))
}

fn parse(der: &[u8]) -> Result<X509Certificate<'_>> {
    X509Certificate::from_der(der).map(|(_, certificate)| certificate).map_err(|error| error.to_string())
}

fn subject_alt_names(certificate: &X509Certificate<'_>) -> Result<Vec<(SanType, String)>> {
    let names = certificate.subject_alternative_name().map_err(|error| error.to_string())?;
    Ok(names.iter().flat_map(|names| &names.value.general_names).filter_map(san).collect())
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

//! What the flags of `serve --kubernetes` set.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::str::FromStr;

use steerway_model::Host;

use crate::gateway::provision::{Issuer, Overlay};

#[derive(Debug, Clone)]
pub struct Settings {
    /// Empty for all.
    pub namespaces: BTreeSet<String>,
    pub lease: Option<Reference>,
    pub ingress: Option<IngressSettings>,
    pub gateway: Option<GatewaySettings>,
}

#[derive(Debug, Clone)]
pub struct GatewaySettings {
    pub controller: String,
    pub bind: BTreeSet<IpAddr>,
    /// Without it, the operator runs each Gateway's Envoys.
    pub provisioning: Option<Provisioning>,
}

#[derive(Debug, Clone)]
pub struct Provisioning {
    pub image: String,
    pub servers: Vec<String>,
    pub issuer: Option<Issuer>,
    pub overlay: Overlay,
}

#[derive(Debug, Clone)]
pub struct IngressSettings {
    pub class: String,
    pub bind: BTreeSet<IpAddr>,
    pub service: Option<Reference>,
    pub addresses: Vec<Host>,
    /// Any namespace may add paths to any host.
    pub shared_hosts: bool,
    /// Backends may be ExternalName Services.
    pub external_names: bool,
}

/// `NAME` or `NAMESPACE/NAME`.
#[derive(Debug, Clone)]
pub struct Reference {
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
}

impl Reference {
    pub fn check_name(text: &str) -> Result<String, &'static str> {
        let is_allowed =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
        let name = text.trim();
        match name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.bytes().all(is_allowed) {
            true => Ok(name.into()),
            false => Err("a name in Kubernetes has lower-case letters, digits, `-` and `.`"),
        }
    }
}

impl FromStr for Reference {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (namespace, name) =
            text.split_once('/').map_or((None, text), |(namespace, name)| (Some(namespace), name));
        Ok(Self { namespace: namespace.map(Self::check_name).transpose()?, name: Self::check_name(name)? })
    }
}

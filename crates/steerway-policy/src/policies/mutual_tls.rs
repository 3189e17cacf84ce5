//! Whether the sidecars of a service's backends take calls in plain text.

use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{Choice, OneOf};

use crate::policy::{Policy, Scope};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MutualTls {
    #[default]
    Strict,
    Permissive,
}

impl Choice for MutualTls {
    type Value = Self;
    const WHAT: &str = "a mode of mutual TLS";
    const WORDS: &[(&str, Self)] = &[("strict", Self::Strict), ("permissive", Self::Permissive)];
}

impl Policy for MutualTls {
    const KEY: &'static str = "mutual_tls";
    const DESCRIPTION: &'static str = "In the mesh, `permissive` lets the service's sidecars take plain text too. Default: strict, or `serve --mesh-mutual-tls`.";
    const SCOPES: &'static [Scope] = &[Scope::Service];
    const IS_STAGED: bool = false;

    type Format = OneOf<Self>;

    fn summary(&self) -> String {
        if *self == Self::Strict { "strict" } else { "permissive" }.into()
    }
}

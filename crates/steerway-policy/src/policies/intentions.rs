//! Consul's intentions for one service, which its sidecars enforce.

use serde::{Deserialize, Serialize};
use steerway_model::Guard;
use steerway_util::text::count;

use crate::access::AccessList;
use crate::policy::{NoKey, Policy, Scope};

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intentions(pub AccessList);

impl Policy for Intentions {
    const KEY: &'static str = "intentions";
    const DESCRIPTION: &'static str = "Who may call a service of Consul.";
    const SCOPES: &'static [Scope] = &[Scope::Service];
    const GUARD: Guard = Guard::Access;
    const HAS_KEY: bool = false;
    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        let otherwise = if self.0.otherwise.allows { "allowed" } else { "denied" };
        format!("{}, and all else is {otherwise}", count(self.0.rules.len(), "rule"))
    }
}

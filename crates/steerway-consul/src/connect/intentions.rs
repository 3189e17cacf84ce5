//! The intentions that have one service as their destination, as an access list.

use serde_json::Value;
use steerway_model::Comparison;
use steerway_policy::access::{AccessList, CallMatch, Decision, ListedRule, text_match};
use steerway_util::text::printable;

use super::chain::consul_structs;
use super::name::identity;
use super::routes::HttpMatch;

consul_structs! {
    Intention {
        source_name: String,
        #[serde(rename = "SourceNS")] source_namespace: String,
        source_partition: String,
        source_peer: String,
        source_sameness_group: String,
        destination_name: String,
        action: String,
        precedence: u32,
        permissions: Vec<Permission>,
        #[serde(rename = "JWT")] jwt: Value,
    }
    Permission { action: String, #[serde(rename = "HTTP")] http: HttpMatch, #[serde(rename = "JWT")] jwt: Value }
    IntentionCheck { allowed: bool }
}

/// `allows_by_default` is for a caller that no intention names, and for a request that none of an intention's
/// permissions matches. The error is for an intention that cannot be enforced.
pub(super) fn to_list(
    mut intentions: Vec<Intention>,
    trust_domain: &str,
    allows_by_default: bool,
) -> Result<AccessList, String> {
    // Consul does not promise an order among equals, and replicas must agree.
    intentions.sort_by(|a, b| (b.precedence, &a.source_name).cmp(&(a.precedence, &b.source_name)));
    let mut rules = Vec::new();
    for intention in intentions.iter().filter(|own| own.is_local()) {
        let name =
            printable(&format!("the intention {} to {}", intention.source_name, intention.destination_name));
        let caller = CallMatch {
            identities: vec![text_match(Comparison::Regex, intention.callers(trust_domain))],
            is_one_caller: intention.source_name != "*" && intention.source_namespace != "*",
            ..CallMatch::default()
        };
        let mut add =
            |calls, allows, name| rules.push(ListedRule { calls, decision: Decision { allows, name } });
        if !intention.jwt.is_null()
            || intention.permissions.iter().any(|permission| !permission.jwt.is_null())
        {
            add(caller, false, format!("{name} asks for a JWT, which is not supported"));
            continue;
        } else if intention.permissions.is_empty() {
            add(caller, intention.action == "allow", name);
            continue;
        }
        for (Permission { action, http, .. }, number) in intention.permissions.iter().zip(1..) {
            let unusable = |cause: String| format!("{name} cannot be enforced: {}", printable(&cause));
            let calls = CallMatch {
                methods: http.methods.clone(),
                paths: http.path().map_err(unusable)?.into_iter().collect(),
                headers: http.headers().map_err(unusable)?,
                ..caller.clone()
            };
            add(calls, action == "allow", format!("permission {number} of {name}"));
        }
        add(caller, allows_by_default, format!("no permission of {name} matches"));
    }
    Ok(AccessList {
        rules,
        otherwise: Decision { allows: allows_by_default, name: "no intention matches".into() },
    })
}

impl Intention {
    /// The callers of a peer or of another partition come through a mesh gateway, with other identities.
    fn is_local(&self) -> bool {
        self.source_peer.is_empty()
            && self.source_sameness_group.is_empty()
            && matches!(&*self.source_partition, "" | "default")
    }

    pub(super) fn is_for_any_caller(&self) -> bool {
        self.source_name == "*" && self.is_local()
    }

    /// A regex for the identities of its source, in any datacenter.
    fn callers(&self, trust_domain: &str) -> String {
        let part = |name: &str| if name == "*" { "[^/]+".into() } else { regex_syntax::escape(name) };
        let namespace = if self.source_namespace.is_empty() { "default" } else { &self.source_namespace };
        identity(&regex_syntax::escape(trust_domain), &part(namespace), "[^/]+", &part(&self.source_name))
    }
}

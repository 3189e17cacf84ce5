//! What a change of the configuration would do.
//!
//! Each side is reduced to an `Outline`, which holds no secret. So the command can send the new side to a server, and
//! the server's own configuration never leaves it.

mod changes;
mod guards;
mod outline;
mod overlap;
mod pairing;
mod proxies;
mod report;
mod services;
mod surroundings;

pub use self::changes::Audience;
use self::changes::Changes;
pub use self::outline::{MatchOutline, Outline};
pub use self::overlap::{IndexedRoute, RouteIndex};
pub use self::report::{ChangeType, ClientGroup, Place, Plan, PlannedChange, Risk, RiskKind};
pub use self::surroundings::{OverrideLayer, Surroundings};

/// The differences between two outlines. The plan still needs to know who uses the services among them.
#[derive(Debug)]
pub struct Comparison {
    changes: Changes,
    unserved: Vec<services::Unserved>,
}

pub fn compare(old: &Outline, new: &Outline, surroundings: &Surroundings) -> Comparison {
    let mut changes = Changes::default();
    proxies::compare(old, new, surroundings, &mut changes);
    let unserved = services::compare(old, new, surroundings, &mut changes);
    for name in &changes.plan.proxies {
        // A new proxy has no last good configuration.
        let own = new
            .proxies
            .get(name)
            .filter(|_| old.proxies.contains_key(name))
            .and_then(|proxy| proxy.rollout());
        if let Some(rollout) = own.or(surroundings.rollouts.get(&**name).map(String::as_str)) {
            changes.plan.staged.insert(name.clone(), rollout.into());
        }
    }
    Comparison { changes, unserved }
}

impl Comparison {
    pub fn audience(&self) -> &Audience {
        &self.changes.audience
    }

    /// `is_dialled` says whether a connected gRPC client uses a service. It is `None` without a server.
    pub fn into_plan(self, is_dialled: Option<&dyn Fn(&str) -> bool>) -> Plan {
        let Changes { mut plan, .. } = self.changes;
        plan.risks.extend(self.unserved.into_iter().filter_map(|service| service.into_risk(is_dialled)));
        plan.sort_risks();
        plan
    }
}

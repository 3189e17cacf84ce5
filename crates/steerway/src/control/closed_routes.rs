//! Reports the routes and listeners that fail closed because of their policies.

use std::collections::BTreeSet;

use steerway_model::source::ObjectError;
use steerway_model::{Listener, Name, Proxy};

pub(crate) fn errors(name: &Name, proxy: &Proxy) -> impl Iterator<Item = ObjectError> {
    let mut found = BTreeSet::new();
    let routes = proxy.listeners.iter().flat_map(Listener::route_tables).flat_map(|table| &table.routes);
    // A policy that is invalid has an error of its own, which stands for all the routes below it.
    for route in routes {
        let conflict = route.policies.conflict();
        found.extend(
            conflict.map(|cause| (route.origin.to_string(), format!("its requests get 500, since {cause}"))),
        );
    }
    for listener in &proxy.listeners {
        for chain in listener
            .filter_chains
            .iter()
            .filter(|chain| chain.routes().is_none() && chain.policies.failure().is_none())
        {
            let key = chain.policies.unenforceable_on(listener.socket_protocol());
            found.extend(key.map(|key| {
                (
                    listener.origin.to_string(),
                    format!("it forwards nothing, since only HTTP can enforce its `{key}`"),
                )
            }));
        }
    }
    let fix = "remove one policy, or attach it only where it can be enforced";
    found.into_iter().map(move |(object, cause)| ObjectError {
        object,
        cause,
        fix: Some(fix.into()),
        concerns: Some(name.clone()),
    })
}

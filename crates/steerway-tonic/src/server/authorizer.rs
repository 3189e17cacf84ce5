//! RBAC for one connection. Its caller is matched against a filter's principals once, and not for each call.

use std::sync::{Arc, Weak};

use http::request::Parts;
use parking_lot::Mutex;

use crate::resources::{Candidates, ConnectionFacts, Rbac};

pub(super) struct Authorizer {
    pub(super) connection: Arc<ConnectionFacts>,
    filters: Mutex<Vec<(Weak<Rbac>, Candidates)>>,
}

impl Authorizer {
    pub(super) fn new(connection: ConnectionFacts) -> Self {
        Self { connection: connection.into(), filters: Mutex::default() }
    }

    pub(super) fn allows(&self, rbac: &Arc<Rbac>, call: &Parts) -> bool {
        let mut filters = self.filters.lock();
        // A `Weak` keeps its allocation, so no newer filter can have its address.
        let known = filters.iter().position(|(known, _)| known.as_ptr() == Arc::as_ptr(rbac));
        let index = known.unwrap_or_else(|| {
            filters.retain(|(known, _)| known.strong_count() > 0);
            filters.push((Arc::downgrade(rbac), rbac.candidates(&self.connection)));
            filters.len() - 1
        });
        rbac.allows(call, &self.connection, &filters[index].1)
    }
}

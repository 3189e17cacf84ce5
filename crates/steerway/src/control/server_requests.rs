//! The listeners and routes that xDS-enabled gRPC servers ask for. A listener's name has the server's address, so
//! none can be made in advance.

use std::collections::HashMap;
use std::net::IpAddr;

use parking_lot::Mutex;
use steerway_model::Name;
use steerway_model::resource_names::ServerResource;
use steerway_model::source::Sources;
use steerway_translate::{Translator, server_resource_type};
use tokio::sync::Notify;

use crate::replica::Replica;

const MAX_NAMES: usize = 100_000;
/// For the names that one IP address was the first to ask for.
const MAX_NAMES_PER_CLIENT: usize = 4096;

#[derive(Default)]
pub(crate) struct ServerRequests {
    state: Mutex<RequestedNames>,
    has_new: Notify,
}

#[derive(Default)]
struct RequestedNames {
    all: HashMap<Name, RequestedName>,
    count_by_client: HashMap<Option<IpAddr>, usize>,
    /// Those that have not been published yet.
    new: Vec<Name>,
}

struct RequestedName {
    client: Option<IpAddr>,
    /// It had no subscriber at the last expiry.
    was_unused: bool,
}

impl ServerRequests {
    /// Past a limit this fails with the cause.
    pub(super) fn request(&self, name: &str, client: Option<IpAddr>) -> Result<(), String> {
        let RequestedNames { all, count_by_client, new } = &mut *self.state.lock();
        if all.contains_key(name) {
            return Ok(());
        }
        if all.len() >= MAX_NAMES || count_by_client.get(&client) >= Some(&MAX_NAMES_PER_CLIENT) {
            return Err(format!(
                "gRPC servers may ask for {MAX_NAMES} listeners and route tables, and for {MAX_NAMES_PER_CLIENT} from one \
                 address; those that are unused are dropped within two minutes"
            ));
        }
        let name = Name::from(name);
        *count_by_client.entry(client).or_default() += 1;
        all.insert(name.clone(), RequestedName { client, was_unused: false });
        new.push(name);
        self.has_new.notify_one();
        Ok(())
    }

    /// It is safe to cancel.
    pub(super) async fn until_new(&self) {
        self.has_new.notified().await;
    }

    pub(super) fn publish_new(&self, translator: &mut Translator, replica: &Replica, sources: &Sources) {
        let new = std::mem::take(&mut self.state.lock().new);
        replica.publish_on_demand(translator.update_server_resources(&new, &[]));
        mark_loaded(&new, translator, replica, sources);
    }

    /// Drops the names that have had no subscriber at this call and at the one before.
    pub(super) fn expire(&self, translator: &mut Translator, replica: &Replica) {
        let is_subscribed = |name: &Name| {
            ServerResource::parse(name)
                .is_some_and(|resource| replica.is_subscribed(&server_resource_type(resource), name))
        };
        let (expired, clients): (Vec<_>, Vec<_>) = self.take_unused(is_subscribed).into_iter().unzip();
        for (name, resource) in parsed(&expired) {
            replica.set_loaded(server_resource_type(resource), name, false);
        }
        replica.publish_on_demand(translator.update_server_resources(&[], &expired));
        // A server may have subscribed just before its resource was removed.
        for (name, client) in expired.iter().zip(clients).filter(|(name, _)| is_subscribed(name)) {
            if let Err(cause) = self.request(name, client) {
                tracing::warn!(name = &**name, cause, "a gRPC server's resource cannot be made again");
            }
        }
    }

    fn take_unused(&self, is_subscribed: impl Fn(&Name) -> bool) -> Vec<(Name, Option<IpAddr>)> {
        let RequestedNames { all, count_by_client, new } = &mut *self.state.lock();
        let unused = all.extract_if(|name, requested| {
            let is_unused = !is_subscribed(name);
            std::mem::replace(&mut requested.was_unused, is_unused) && is_unused
        });
        let unused: Vec<_> = unused.map(|(name, requested)| (name, requested.client)).collect();
        for (_, client) in &unused {
            count_by_client.entry(*client).and_modify(|count| *count -= 1);
        }
        count_by_client.retain(|_, count| *count > 0);
        new.retain(|name| all.contains_key(name));
        unused
    }
}

/// Lets the store answer that these resources do not exist, unless an on-demand source has yet to say so.
pub(super) fn mark_loaded<'a>(
    names: impl IntoIterator<Item = &'a Name>,
    translator: &Translator,
    replica: &Replica,
    sources: &Sources,
) {
    for (name, resource) in parsed(names) {
        let is_loaded = sources.on_demand_owner(resource.service).is_none()
            || translator.is_placeholder(resource.service);
        replica.set_loaded(server_resource_type(resource), name, is_loaded);
    }
}

fn parsed<'a>(
    names: impl IntoIterator<Item = &'a Name>,
) -> impl Iterator<Item = (&'a Name, ServerResource<'a>)> {
    names.into_iter().filter_map(|name| Some((name, ServerResource::parse(name)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_at_its_limit_leaves_room_for_others_and_gets_it_back_after_two_expiries() {
        let requests = ServerRequests::default();
        let [one, other] = ["10.0.0.1", "10.0.0.2"].map(|ip| ip.parse().ok());
        for port in 0..MAX_NAMES_PER_CLIENT {
            requests.request(&format!("web (server) 0.0.0.0:{port}"), one).unwrap();
        }
        assert!(requests.request("cart (server)", one).unwrap_err().contains("from one address"));
        requests.request("web (server) 0.0.0.0:1", one).unwrap();
        requests.request("web (server)", other).unwrap();

        let is_subscribed = |name: &Name| &**name == "web (server)";
        assert_eq!([(); 3].map(|()| requests.take_unused(is_subscribed).len()), [0, MAX_NAMES_PER_CLIENT, 0]);
        requests.request("cart (server)", one).unwrap();
    }
}

//! The routes of a `tls` listener, which go by the name that a client asks for in its handshake.

use std::collections::HashSet;

use super::fault::{Span, quoted};
use super::keys;
use super::reader::{Caller, Fields, Reader};
use super::yaml::{Node, Value};
use crate::model::{Carriage, Chain, Forwarding, Host, HostPattern, ListenerTls, Target};

impl Reader {
    /// Without `tls`, the handshake is the backend's. Envoy picks the most exact name, which is also the
    /// first match once the names that an earlier route covers are left out.
    pub(super) fn chains(&mut self, node: &Node, tls: Option<&ListenerTls>) -> Vec<Chain> {
        if matches!(&node.value, Value::List(items) if items.is_empty()) {
            self.error(node.span, "a tls listener needs a route", "add one, or remove the listener");
        }
        let carriage = if tls.is_some() { Carriage::Usual } else { Carriage::Untouched };
        let (mut chains, mut taken) = (Vec::new(), HashSet::new());
        for (span, names, mut targets) in self.each(node, Self::route_by_name) {
            targets.iter_mut().for_each(|target| target.carriage = carriage);
            for server_name in names {
                let covering = server_name.iter().flat_map(HostPattern::covering).map(Some);
                if covering.chain([None]).any(|name| taken.contains(&name)) {
                    let name = server_name.map_or("any name".into(), |name| quoted(&name.0));
                    let problem =
                        format!("no connection for {name} gets here: an earlier route takes them all");
                    self.warn(span, problem, "move this route above that one");
                    continue;
                }
                taken.insert(server_name.clone());
                chains.push(Chain {
                    server_name,
                    tls: tls.cloned(),
                    forwarding: Forwarding::Tcp(targets.clone()),
                });
            }
        }
        chains
    }

    fn route_by_name(&mut self, node: &Node) -> Option<(Span, Vec<Option<HostPattern>>, Vec<Target>)> {
        let fields = self.fields(node, &keys::ROUTE)?;
        self.forbid_all_but(fields, &keys::ROUTE, &["match", "to"]);
        let names = fields.get("match").map_or(Some(vec![None]), |node| self.server_names(node));
        let targets = self.targets(fields, Caller::TcpListener);
        Some((node.span, names?, targets?))
    }

    /// The most exact first, and `None` for any.
    fn server_names(&mut self, node: &Node) -> Option<Vec<Option<HostPattern>>> {
        let fields = self.fields(node, &keys::MATCH)?;
        self.forbid_all_but(fields, &keys::MATCH, &["hosts"]);
        let Some(node) = fields.get("hosts") else { return Some(vec![None]) };
        let mut hosts = self.hosts(node)?;
        if hosts.iter().any(|host| matches!(host.0.trim_matches(['[', ']']).parse(), Ok(Host::Ip(_)))) {
            let mend = "for clients that dial an address, add a last route without `match`";
            return self.refuse(node.span, "a TLS handshake never names an IP address", mend);
        }
        hosts.sort_by_key(|host| std::cmp::Reverse(host.0.trim_start_matches('*').len()));
        Some(if hosts.is_empty() { vec![None] } else { hosts.into_iter().map(Some).collect() })
    }

    fn forbid_all_but(&mut self, fields: Fields, shape: &keys::Shape, allowed: &[&str]) {
        for key in shape.names().filter(|key| !allowed.contains(key)) {
            let mend =
                "a tls listener sees only `match.hosts`; to read requests, write `protocol: http` and `tls`";
            self.forbid(fields, key, "is for HTTP", mend);
        }
    }
}

//! Two configurations of one proxy: how they differ for each tenant, and how they are mixed.
//!
//! A tenant is a Kubernetes namespace. All that the files define belongs to the operator.

mod differences;
mod listener_parts;
mod mix;
mod route_order;
mod tenant;

pub(crate) use self::differences::{Differences, Subject};
pub(crate) use self::listener_parts::{ChainsByName, ListenerParts, chains_by_name, covering_chain};
pub(crate) use self::mix::{mix, used_services};
pub(crate) use self::tenant::{OPERATOR, new_services, tenant_of_route};

//! The IR, the patches that sources send, the source trait, and the framework that configuration is read with.
//! This is not public API.

pub mod config;
pub mod descriptors;
mod ir;
mod origin;
mod patch;
pub mod regexes;
pub mod source;
pub mod stored;
pub mod validate;

pub use steerway_util::address::{Address, Host, is_on_own_machine};
pub use steerway_util::names::{Name, XDS_CLUSTER};

pub use self::ir::*;
pub use self::origin::Origin;
pub use self::patch::{ListenerPatch, ProxyPatch, RouteList, ServicePatch, Update};

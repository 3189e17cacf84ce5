//! The interface between the sources of configuration and the rest of the program.

mod client_zones;
mod contract;
mod kind;
mod registry;

pub use self::client_zones::ClientZones;
pub use self::contract::{OnDemand, Source, SourceContext, Sources};
pub use self::kind::{EnabledSources, SourceKind};
pub use self::registry::{ObjectError, SourceError, SourceRegistry, SourceReporter, SourceState};

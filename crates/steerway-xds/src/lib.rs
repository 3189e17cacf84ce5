//! The vocabulary of xDS that Steerway's crates share.
//!
//! A [`Resource`] is a message of some [`ResourceType`], encoded once. Its bytes are canonical, so
//! its [`Version`] is the same in every process that builds the same message.
//!
//! ```
//! use envoy_types::pb::envoy::config::cluster::v3::Cluster;
//! use steerway_xds::{Resource, ResourceType};
//!
//! let cluster = Cluster { name: "web".into(), ..Default::default() };
//! let resource = Resource::new(&cluster)?;
//! assert_eq!(resource.resource_type(), &ResourceType::CLUSTER);
//! assert_eq!(resource.name(), "web");
//! assert_eq!(resource.version(), Resource::new(&cluster)?.version());
//! # Ok::<(), steerway_xds::InvalidResource>(())
//! ```
#![warn(missing_docs)]

#[expect(missing_docs, reason = "reached only through `internal`")]
mod health_report;
#[expect(missing_docs, reason = "reached only through `internal`")]
mod host_table;
#[expect(missing_docs, reason = "reached only through `internal`")]
mod member;
mod part;
#[expect(missing_docs, reason = "reached only through `internal`")]
mod replica;
mod resource;
mod resource_type;
mod scan;
mod schema;
#[expect(missing_docs, reason = "reached only through `internal`")]
mod sensitive;
mod version;
#[expect(missing_docs, reason = "reached only through `internal`")]
mod wire;

pub use resource::{InvalidResource, Resource};
pub use resource_type::ResourceType;
pub use version::Version;

/// Shared with Steerway's other crates. Not public API: it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub type ResourceName = std::sync::Arc<str>;

    pub const ALS_PATH: &str = "/envoy.service.accesslog.v3.AccessLogService/StreamAccessLogs";
    pub const LRS_PATH: &str = "/envoy.service.load_stats.v3.LoadReportingService/StreamLoadStats";

    pub use crate::health_report::{FailingEndpoint, HEALTH_REPORT_HEADER, HealthReport};
    pub use crate::host_table::{
        EncodedHost, VHDS_SUFFIX, append_host, host_name, host_table, split_host_name, uses_vhds,
        without_hosts,
    };
    pub use crate::member::{
        CERTIFICATE_PATH, CONSUL_SERVICE_HEADER, CONSUL_TOKEN_HEADER, CertificateRequest,
        CertificateResponse, HeldCertificate, MEMBER_HEADER, MemberReport, PlainTextCaller,
        RegisteredUpstream, Registration,
    };
    pub use crate::part::Part;
    pub use crate::replica::{
        ADVICE_HEADER, Advice, COMMAND_HEADER, CONDITION_HEADER, REPORT_PATH, ReplicaReport, ServerCondition,
    };
    pub use crate::resource::{Refers, added_references, awaited_by, is_provisional, provisional};
    pub use crate::resource_type::{EXTENSION_CONFIG, HOST_TABLE};
    pub use crate::schema::DESCRIPTORS;
    pub use crate::sensitive::{has_pem_key, has_secret};
    pub use crate::wire::{
        Malformed, PREFIX, WireFields, framed, put_bytes, put_header, text, whole_seconds, with_default_zone,
        without, wrapped_len, zone_of_node,
    };
    use crate::{Resource, Version};

    pub fn shared_name(resource: &Resource) -> &std::sync::Arc<str> {
        &resource.0.name
    }

    pub fn version_bits(version: Version) -> u128 {
        version.0
    }

    pub fn version_from_bits(bits: u128) -> Version {
        Version(bits)
    }
}

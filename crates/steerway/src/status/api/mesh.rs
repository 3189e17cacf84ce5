use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The certificates of the connected members of the mesh, as their agents report them.
#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct MeshStatus {
    /// How many clients have a certificate of the mesh.
    pub(crate) members: usize,
    /// The certificate that ends first. Until then the mesh works with every server down.
    pub(crate) first_to_end: Option<MemberCertificate>,
    /// At most 20 of the roots that members trust, by fingerprint.
    pub(crate) roots: Vec<RootUse>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct MemberCertificate {
    pub(crate) node: String,
    /// The SPIFFE ID.
    pub(crate) identity: String,
    /// In RFC 3339.
    pub(crate) ends_at: String,
    /// Negative once it has ended.
    pub(crate) seconds_left: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RootUse {
    /// The first six bytes of the root's SHA-256 fingerprint.
    pub(crate) fingerprint: String,
    /// How many members trust it.
    pub(crate) trusted_by: usize,
    /// How many members have a certificate that leads to it.
    pub(crate) certificates: usize,
}

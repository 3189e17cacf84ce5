use std::fmt;
use std::sync::Arc;

use crate::host_table::uses_vhds;
use crate::resource_type::{CONFIG_SOURCE, HOST_TABLE};
use crate::scan::{References, scan};
use crate::schema::SCHEMA;
use crate::wire::{Malformed, WireFields, text};
use crate::{ResourceType, Version};

/// `Cluster.eds_cluster_config`.
const EDS_CLUSTER_CONFIG: u32 = 3;

/// A named xDS resource, encoded and hashed once. Clones share the bytes.
///
/// `Debug` never shows the content, which may hold a private key.
#[derive(Clone)]
pub struct Resource(pub(crate) Arc<ResourceInner>);

#[derive(Clone)]
pub(crate) struct ResourceInner {
    resource_type: ResourceType,
    pub(crate) name: Arc<str>,
    version: Version,
    content: Content,
    is_provisional: bool,
}

#[derive(Clone)]
enum Content {
    Own { bytes: Box<[u8]>, references: Box<[(ResourceType, Arc<str>)]> },
    SameAs(Resource),
}

/// Why a message cannot be a [`Resource`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidResource {
    /// The name is empty, or is `*`, which means "everything" in a request.
    #[error("a {0} needs a name, other than `*`")]
    Unnamed(ResourceType),
    /// The type is not part of Envoy's API, so the field that names it is not known.
    #[error("cannot tell the name of a {0}: give it to Resource::from_encoded")]
    UnknownType(ResourceType),
    /// The bytes, or those of an `Any` inside, are not a message of their type.
    #[error("the bytes are not a valid {0}, or nest deeper than 100 messages")]
    Malformed(ResourceType),
}

impl Resource {
    /// Encodes a message of Envoy's API, and takes its name from its `name` or `cluster_name` field.
    pub fn new<M: prost::Name>(message: &M) -> Result<Self, InvalidResource> {
        let resource_type = ResourceType::from_url(&format!("type.googleapis.com/{}", M::full_name()));
        let Some(name_field) = SCHEMA.by_url(resource_type.url()).and_then(|schema| schema.name_field) else {
            return Err(InvalidResource::UnknownType(resource_type));
        };
        let bytes = message.encode_to_vec();
        match WireFields(&bytes).get(name_field).and_then(text).map(Arc::from) {
            Ok(name) => Self::assemble(resource_type, name, bytes),
            Err(Malformed) => Err(InvalidResource::Malformed(resource_type)),
        }
    }

    /// Takes a message that is already encoded, of any type.
    ///
    /// Types of Envoy's API are made canonical. Any other is kept as it is.
    pub fn from_encoded(
        resource_type: ResourceType,
        name: &str,
        bytes: Vec<u8>,
    ) -> Result<Self, InvalidResource> {
        Self::assemble(resource_type, name.into(), bytes)
    }

    fn assemble(
        resource_type: ResourceType,
        name: Arc<str>,
        mut bytes: Vec<u8>,
    ) -> Result<Self, InvalidResource> {
        let references = canonicalize(&resource_type, &mut bytes)?;
        Self::from_canonical(resource_type, name, bytes, references)
    }

    /// `references` are sorted and distinct.
    pub(crate) fn from_canonical(
        resource_type: ResourceType,
        name: Arc<str>,
        bytes: Vec<u8>,
        mut references: References,
    ) -> Result<Self, InvalidResource> {
        if matches!(&*name, "" | "*") {
            return Err(InvalidResource::Unnamed(resource_type));
        }
        // An EDS cluster without a `service_name` subscribes to endpoints under its own name.
        if resource_type == ResourceType::CLUSTER
            && WireFields(&bytes).get(EDS_CLUSTER_CONFIG).is_ok_and(|config| !config.is_empty())
            && references.iter().all(|(target, _)| *target != ResourceType::ENDPOINTS)
        {
            references.push((ResourceType::ENDPOINTS, name.clone()));
            references.sort_unstable();
        }
        let version = Version::of(&name, &bytes);
        Ok(Self(Arc::new(ResourceInner {
            resource_type,
            name,
            version,
            content: Content::Own { bytes: bytes.into(), references: references.into() },
            is_provisional: false,
        })))
    }

    /// The same content under another type and name, with no copy.
    pub(crate) fn alias(&self, resource_type: ResourceType, name: &str) -> Self {
        Self(Arc::new(ResourceInner {
            resource_type,
            name: name.into(),
            version: Version::of(name, &self.0.version.0.to_le_bytes()),
            content: Content::SameAs(self.clone()),
            is_provisional: false,
        }))
    }

    fn content(&self) -> (&[u8], &[(ResourceType, Arc<str>)]) {
        match &self.0.content {
            Content::Own { bytes, references } => (bytes, references),
            Content::SameAs(other) => other.content(),
        }
    }

    /// The type.
    pub fn resource_type(&self) -> &ResourceType {
        &self.0.resource_type
    }

    /// The name that clients ask for.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The hash of the name and the content.
    pub fn version(&self) -> Version {
        self.0.version
    }

    /// The encoded message.
    pub fn as_bytes(&self) -> &[u8] {
        self.content().0
    }
}

/// A hidden trait rather than methods of [`Resource`], since what counts as a reference may change.
pub trait Refers {
    /// The names of the resources of one type that this one refers to, sorted: the clusters of a
    /// route, the endpoints of a cluster, the routes and secrets of a listener, and their like.
    fn references<'a>(&'a self, target: &ResourceType) -> impl Iterator<Item = &'a str> + use<'a, Self>;
}

impl Refers for Resource {
    fn references<'a>(&'a self, target: &ResourceType) -> impl Iterator<Item = &'a str> + use<'a> {
        let all = self.content().1;
        let start = all.partition_point(|(of, _)| of < target);
        let end = all.partition_point(|(of, _)| of <= target);
        all[start..end].iter().map(|(_, name)| &**name)
    }
}

/// What Envoy may wait for when `new` replaces `old`, even if it has been sent already.
///
/// A cluster warms until all that it refers to arrives. A listener takes over the subscriptions of the one before,
/// unless their config sources differ: Envoy then waits, and does not ask again.
pub fn awaited_by<'a>(
    new: &'a Resource,
    old: Option<&'a Resource>,
    target: &ResourceType,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let has_same_sources =
        |old: &&Resource| old.references(&CONFIG_SOURCE).eq(new.references(&CONFIG_SOURCE));
    let is_listener = *new.resource_type() == ResourceType::LISTENER;
    added_references(new, if is_listener { old.filter(has_same_sources) } else { None }, target)
}

/// The names of one type that `new` refers to and `old` does not.
pub fn added_references<'a>(
    new: &'a Resource,
    old: Option<&'a Resource>,
    target: &ResourceType,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let mut known = old.map(|old| old.references(target)).into_iter().flatten().peekable();
    // Both lists are sorted, and mostly share their names.
    new.references(target).filter(move |name| {
        if known.next_if(|old| std::ptr::eq(*old, *name)).is_some() {
            return false;
        }
        while known.next_if(|old| old < name).is_some() {}
        known.next_if_eq(name).is_none()
    })
}

/// Marks a resource as incomplete, because its source could not tell all of it. A client that resumes with a resource
/// of this name keeps its own. The version differs, so that the same content is resent once it is certain.
pub fn provisional(resource: Resource) -> Resource {
    let inner = Arc::unwrap_or_clone(resource.0);
    Resource(Arc::new(ResourceInner { version: Version(!inner.version.0), is_provisional: true, ..inner }))
}

/// See [`provisional`].
pub fn is_provisional(resource: &Resource) -> bool {
    resource.0.is_provisional
}

/// Returns what the message refers to, sorted and distinct.
pub(crate) fn canonicalize(
    resource_type: &ResourceType,
    bytes: &mut [u8],
) -> Result<References, InvalidResource> {
    let Some(schema) = SCHEMA.by_url(resource_type.url()) else { return Ok(Vec::new()) };
    let mut references =
        scan(schema, bytes).map_err(|Malformed| InvalidResource::Malformed(resource_type.clone()))?;
    if *resource_type == ResourceType::LISTENER {
        let with_vhds = references.iter().filter(|(of, name)| *of == ResourceType::ROUTES && uses_vhds(name));
        let host_tables: Vec<_> = with_vhds.map(|(_, name)| (HOST_TABLE, name.clone())).collect();
        references.extend(host_tables);
    } else {
        references.retain(|(of, _)| *of != CONFIG_SOURCE);
    }
    references.sort_unstable();
    references.dedup();
    Ok(references)
}

impl PartialEq for Resource {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.version == other.0.version && self.0.resource_type == other.0.resource_type)
    }
}

impl Eq for Resource {}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} at {}", self.0.resource_type, self.0.name, self.0.version)
    }
}

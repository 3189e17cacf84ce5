//! The resources of one type as a client holds them, or should.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use siphasher::sip128::SipHasher13;
use steerway_xds::internal::ResourceName;
use steerway_xds::internal::{put_bytes, uses_vhds, version_bits, version_from_bits};
use steerway_xds::{Resource, ResourceType, Version};
use xxhash_rust::xxh3::xxh3_128;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ResourceSlot {
    Present(Resource),
    /// Subscribed to by name, and not in the store.
    Missing,
    /// The client holds content that is not known here, or that it must be sent again.
    Outdated,
}

impl ResourceSlot {
    pub(crate) fn resource(&self) -> Option<&Resource> {
        match self {
            Self::Present(resource) => Some(resource),
            _ => None,
        }
    }

    fn digest(&self, name: &str) -> u128 {
        match self {
            Self::Present(resource) => version_bits(resource.version()),
            Self::Missing => xxh3_128(name.as_bytes()),
            Self::Outdated => keyed_hash(name),
        }
    }
}

/// A persistent map: a clone costs nothing, and two related sets are compared at the cost of their difference. Synced
/// streams therefore share one copy.
#[derive(Debug, Clone, Default)]
pub(crate) struct ResourceSet {
    slots: OrdMap<ResourceName, ResourceSlot>,
    /// The sum of the slots' hashes, so one change updates it in constant time.
    digest: u128,
}

/// One name on which two sets differ.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SlotChange<'a> {
    pub(crate) name: &'a ResourceName,
    pub(crate) old: Option<&'a ResourceSlot>,
    pub(crate) new: Option<&'a ResourceSlot>,
}

impl SlotChange<'_> {
    pub(crate) fn is_removal(&self) -> bool {
        matches!(self.new, None | Some(ResourceSlot::Missing))
            && !matches!(self.old, None | Some(ResourceSlot::Missing))
    }
}

impl ResourceSet {
    pub(crate) fn version(&self) -> Version {
        version_from_bits(self.digest)
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&ResourceSlot> {
        self.slots.get(name)
    }

    pub(crate) fn name(&self, name: &str) -> Option<&ResourceName> {
        self.slots.get_key_value(name).map(|(name, _)| name)
    }

    pub(crate) fn resource(&self, name: &str) -> Option<&Resource> {
        self.get(name)?.resource()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&ResourceName, &ResourceSlot)> {
        self.slots.iter()
    }

    /// Fills or, with `None`, empties a slot. Returns whether that changed anything.
    pub(crate) fn assign(&mut self, name: &ResourceName, slot: Option<ResourceSlot>) -> bool {
        let old = self.slots.get(name);
        if old == slot.as_ref() {
            return false;
        }
        let digest = |slot: Option<&ResourceSlot>| slot.map_or(0, |slot| slot.digest(name));
        self.digest = self.digest.wrapping_sub(digest(old)).wrapping_add(digest(slot.as_ref()));
        match slot {
            Some(slot) => self.slots.insert(name.clone(), slot),
            None => self.slots.remove(name),
        };
        true
    }

    pub(crate) fn diff<'a>(&'a self, newer: &'a Self) -> impl Iterator<Item = SlotChange<'a>> {
        (self != newer).then(|| self.slots.diff(&newer.slots)).into_iter().flatten().map(|item| match item {
            DiffItem::Add(name, new) => SlotChange { name, old: None, new: Some(new) },
            DiffItem::Update { old, new } => SlotChange { name: new.0, old: Some(old.1), new: Some(new.1) },
            DiffItem::Remove(name, old) => SlotChange { name, old: Some(old), new: None },
        })
    }

    /// Makes the changes that lead from `base` to `target`.
    pub(crate) fn apply(&mut self, base: &Self, target: &Self) {
        if self == base {
            self.clone_from(target);
            return;
        }
        for change in base.diff(target) {
            self.assign(change.name, change.new.cloned());
        }
        self.share(target);
    }

    /// Gives up this copy's own memory if `other` has the same content.
    pub(crate) fn share(&mut self, other: &Self) {
        if self == other && !self.slots.ptr_eq(&other.slots) {
            self.clone_from(other);
        }
    }
}

impl PartialEq for ResourceSet {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

/// Whether there is an empty resource that safely means "nothing known". An empty table would end Envoy's
/// subscription to its virtual hosts, and Envoy would keep those for the table's return.
pub(crate) fn has_blank(resource_type: &ResourceType, name: &str) -> bool {
    *resource_type == ResourceType::ENDPOINTS || *resource_type == ResourceType::ROUTES && !uses_vhds(name)
}

pub(crate) fn blank(resource_type: &ResourceType, name: &str) -> Option<Resource> {
    if !has_blank(resource_type, name) {
        return None;
    }
    // Both types have their name in field 1.
    let mut bytes = Vec::new();
    put_bytes(&mut bytes, 1, name.as_bytes());
    Resource::from_encoded(resource_type.clone(), name, bytes).ok()
}

/// For sums over names that clients choose: without the key, nobody can make two sums collide.
pub(crate) fn keyed_hash(name: &str) -> u128 {
    static HASHER: LazyLock<SipHasher13> = LazyLock::new(|| {
        let random = RandomState::new();
        SipHasher13::new_with_keys(random.hash_one(0), random.hash_one(1))
    });
    HASHER.hash(name.as_bytes()).as_u128()
}

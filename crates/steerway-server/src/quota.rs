//! The memory that names without a resource may take. The configuration bounds all other names, but not these.

use std::sync::Arc;

use parking_lot::Mutex;
use tonic::Status;

use crate::limits::{UNKNOWN_BYTES_PER_CONNECTION, UNKNOWN_BYTES_RESERVED, UNKNOWN_BYTES_SHARED};

/// The bytes that all connections have taken beyond their reserves. Clones share the count.
#[derive(Debug, Clone, Default)]
pub struct NamePool(Arc<Mutex<usize>>);

/// The bytes that one connection's streams have taken. Clones share the count.
#[derive(Debug, Clone, Default)]
pub struct NameQuota {
    pool: NamePool,
    used: Arc<Mutex<usize>>,
}

impl NamePool {
    pub fn quota(&self) -> NameQuota {
        NameQuota { pool: self.clone(), used: Arc::default() }
    }
}

/// A part of a quota, which is given back when it is dropped.
#[derive(Debug)]
pub struct NameCharge {
    quota: NameQuota,
    bytes: usize,
}

impl NameCharge {
    pub fn new(quota: NameQuota) -> Self {
        Self { quota, bytes: 0 }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Past a limit it fails, and the charge stays as it was. Shrinking never fails.
    pub fn resize(&mut self, bytes: usize) -> Result<(), Status> {
        if bytes == self.bytes {
            return Ok(());
        }
        let mut used = self.quota.used.lock();
        let mut shared = self.quota.pool.0.lock();
        let beyond_reserve = |used: usize| used.saturating_sub(UNKNOWN_BYTES_RESERVED);
        let new_used = *used - self.bytes + bytes;
        let new_shared = *shared - beyond_reserve(*used) + beyond_reserve(new_used);
        if new_used > UNKNOWN_BYTES_PER_CONNECTION {
            return Err(Status::out_of_range(format!(
                "this connection asks for too many unknown names: they may take {} MiB",
                UNKNOWN_BYTES_PER_CONNECTION >> 20
            )));
        }
        if new_shared > UNKNOWN_BYTES_SHARED {
            return Err(Status::resource_exhausted(format!(
                "clients ask for too many unknown names, so those of this connection may take only {} MiB for now",
                UNKNOWN_BYTES_RESERVED >> 20
            )));
        }
        *used = new_used;
        *shared = new_shared;
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for NameCharge {
    fn drop(&mut self) {
        self.resize(0).unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use tonic::Code;

    use super::*;

    #[test]
    fn a_connection_keeps_its_reserve_when_others_have_emptied_the_pool() {
        let pool = NamePool::default();
        let [mut first, mut second, mut third] = [(); 3].map(|()| NameCharge::new(pool.quota()));
        first.resize(UNKNOWN_BYTES_PER_CONNECTION).unwrap();
        assert_eq!(NameCharge::new(first.quota.clone()).resize(1).unwrap_err().code(), Code::OutOfRange);
        second.resize(UNKNOWN_BYTES_SHARED + 2 * UNKNOWN_BYTES_RESERVED - first.bytes()).unwrap();
        third.resize(UNKNOWN_BYTES_RESERVED).unwrap();
        assert_eq!(third.resize(UNKNOWN_BYTES_RESERVED + 1).unwrap_err().code(), Code::ResourceExhausted);
        drop(first);
        third.resize(UNKNOWN_BYTES_PER_CONNECTION).unwrap();
    }
}

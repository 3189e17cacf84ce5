//! The buffers of requests that span chunks, and their one budget for the whole process.
//!
//! When the budget runs out, the oldest partial request is dropped. A normal request is complete in moments, so clients
//! that never finish theirs cannot keep it out.

use std::collections::{BTreeMap, HashMap};
use std::task::Waker;

use bytes::Bytes;
use parking_lot::Mutex;
use tonic::Status;

use crate::limits::{BUFFERED_BYTES, BUFFERED_BYTES_PER_CONNECTION};

pub(super) static BUDGET: BufferBudget = BufferBudget::new(BUFFERED_BYTES, BUFFERED_BYTES_PER_CONNECTION);

/// A request grows by blocks of one size, which the allocator can reuse for any other.
const BLOCK_BYTES: usize = 64 << 10;

/// Identifies the connection that a buffer is charged to.
pub(super) type BufferOwner = u64;

pub(super) struct BufferBudget {
    total: usize,
    per_owner: usize,
    state: Mutex<Option<BudgetState>>,
}

#[derive(Default)]
struct BudgetState {
    last_id: u64,
    used: usize,
    by_owner: HashMap<BufferOwner, usize>,
    /// The oldest first.
    partial: BTreeMap<u64, PartialRequest>,
}

struct PartialRequest {
    owner: BufferOwner,
    blocks: Vec<Vec<u8>>,
    charged: usize,
    /// Wakes the request's reader if the request is dropped.
    waker: Waker,
}

impl BudgetState {
    fn release(&mut self, owner: BufferOwner, bytes: usize) {
        self.used -= bytes;
        let own = self.by_owner.entry(owner).or_default();
        *own -= bytes;
        if *own == 0 {
            self.by_owner.remove(&owner);
        }
    }

    fn remove(&mut self, id: u64) -> Option<PartialRequest> {
        let request = self.partial.remove(&id)?;
        self.release(request.owner, request.charged);
        Some(request)
    }
}

fn no_room() -> Status {
    Status::resource_exhausted(
        "the buffers for requests are full, and this one had to make room: send it again",
    )
}

impl BufferBudget {
    pub(super) const fn new(total: usize, per_owner: usize) -> Self {
        Self { total, per_owner, state: Mutex::new(None) }
    }

    fn with<T>(&self, work: impl FnOnce(&mut BudgetState) -> T) -> T {
        work(self.state.lock().get_or_insert_default())
    }

    /// A buffer for a request of this length. It is charged only as its bytes arrive.
    pub(super) fn buffer(&'static self, owner: BufferOwner, length: usize, waker: &Waker) -> RequestBuffer {
        let id = self.with(|state| {
            state.last_id += 1;
            let request = PartialRequest { owner, blocks: Vec::new(), charged: 0, waker: waker.clone() };
            state.partial.insert(state.last_id, request);
            state.last_id
        });
        RequestBuffer { budget: self, id, owner, length, filled: 0 }
    }

    /// Adds a block to a request. The requests evicted to make room go to `dropped`, and may include this one.
    fn grow(
        &self,
        state: &mut BudgetState,
        buffer: &RequestBuffer,
        dropped: &mut Vec<PartialRequest>,
    ) -> Result<(), Status> {
        let more = BLOCK_BYTES.min(buffer.missing());
        if state.by_owner.get(&buffer.owner).unwrap_or(&0) + more > self.per_owner {
            return Err(Status::out_of_range(format!(
                "the unfinished requests of this connection are over the limit of {} MiB",
                self.per_owner >> 20
            )));
        }
        while state.used + more > self.total
            && state.partial.contains_key(&buffer.id)
            && let Some((&oldest, _)) = state.partial.first_key_value()
        {
            dropped.extend(state.remove(oldest));
        }
        let request = state.partial.get_mut(&buffer.id).ok_or_else(no_room)?;
        request.blocks.push(Vec::with_capacity(more));
        request.charged += more;
        state.used += more;
        *state.by_owner.entry(buffer.owner).or_default() += more;
        Ok(())
    }
}

/// A request that is being received.
pub(super) struct RequestBuffer {
    budget: &'static BufferBudget,
    id: u64,
    owner: BufferOwner,
    length: usize,
    filled: usize,
}

impl RequestBuffer {
    pub(super) fn missing(&self) -> usize {
        self.length - self.filled
    }

    /// Fails if the request has been dropped. If that happens later, `waker` is woken.
    pub(super) fn check(&self, waker: &Waker) -> Result<(), Status> {
        let set = |request: &mut PartialRequest| request.waker.clone_from(waker);
        self.budget.with(|state| state.partial.get_mut(&self.id).map(set)).ok_or_else(no_room)
    }

    /// `chunk` is no longer than what is missing.
    pub(super) fn push(&mut self, mut chunk: &[u8]) -> Result<(), Status> {
        let budget = self.budget;
        let mut dropped = Vec::new();
        let outcome = budget.with(|state| {
            while !chunk.is_empty() {
                let within_block = self.filled % BLOCK_BYTES;
                if within_block == 0 {
                    budget.grow(state, self, &mut dropped)?;
                }
                let request = state.partial.get_mut(&self.id);
                let block = request.and_then(|request| request.blocks.last_mut()).ok_or_else(no_room)?;
                let (part, rest) = chunk.split_at(chunk.len().min(BLOCK_BYTES - within_block));
                block.extend_from_slice(part);
                self.filled += part.len();
                chunk = rest;
            }
            Ok(())
        });
        dropped.into_iter().for_each(|request| request.waker.wake());
        outcome
    }

    /// The complete request, which stays charged until its last clone is dropped.
    pub(super) fn finish(self) -> Result<Bytes, Status> {
        let request = self.budget.with(|state| state.partial.remove(&self.id)).ok_or_else(no_room)?;
        let bytes = match <[_; 1]>::try_from(request.blocks) {
            Ok([only]) => only,
            Err(blocks) => blocks.concat(),
        };
        Ok(Bytes::from_owner(CompleteRequest { budget: self.budget, owner: self.owner, bytes }))
    }
}

impl Drop for RequestBuffer {
    fn drop(&mut self) {
        drop(self.budget.with(|state| state.remove(self.id)));
    }
}

struct CompleteRequest {
    budget: &'static BufferBudget,
    owner: BufferOwner,
    bytes: Vec<u8>,
}

impl AsRef<[u8]> for CompleteRequest {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for CompleteRequest {
    fn drop(&mut self) {
        self.budget.with(|state| state.release(self.owner, self.bytes.len()));
    }
}

#[cfg(test)]
mod tests {
    use tonic::Code;

    use super::*;

    #[test]
    fn a_connection_is_held_to_its_share_and_the_oldest_request_makes_room() {
        static SMALL: BufferBudget = BufferBudget::new(100 * BLOCK_BYTES, 60 * BLOCK_BYTES);
        let start = |owner, length: usize, sent: usize| {
            let mut buffer = SMALL.buffer(owner, length * BLOCK_BYTES, Waker::noop());
            buffer.push(&vec![7; sent * BLOCK_BYTES]).map(|()| buffer).map_err(|status| status.code())
        };
        let oldest = start(1, 1000, 50).unwrap();
        assert_eq!(start(1, 1000, 11).err(), Some(Code::OutOfRange));
        let newer = start(2, 1000, 40).unwrap();
        let complete = start(3, 60, 60).unwrap().finish().unwrap();
        assert_eq!(oldest.check(Waker::noop()).unwrap_err().code(), Code::ResourceExhausted);
        newer.check(Waker::noop()).unwrap();

        assert_eq!(start(4, 50, 50).err(), Some(Code::ResourceExhausted));
        assert!(complete == vec![7; 60 * BLOCK_BYTES]);
        drop(complete);
        assert!(SMALL.with(|state| state.used == 0 && state.by_owner.is_empty()));
    }
}

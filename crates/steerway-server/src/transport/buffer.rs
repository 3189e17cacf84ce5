//! The buffers of requests that span chunks, and their one budget for the whole process.
//!
//! When it runs out, the oldest unfinished request is dropped. An honest one is complete in moments, so those
//! who never finish theirs cannot keep it out.

use std::collections::{BTreeMap, HashMap};
use std::task::Waker;

use bytes::Bytes;
use parking_lot::Mutex;
use tonic::Status;

use crate::limits::{BUFFERED_BYTES, BUFFERED_BYTES_PER_CONNECTION};

pub(super) static BUDGET: Budget = Budget::new(BUFFERED_BYTES, BUFFERED_BYTES_PER_CONNECTION);

/// A request grows by blocks of one size, which the allocator can reuse for any other.
const BLOCK_BYTES: usize = 64 << 10;

/// Tells the connections apart.
pub(super) type Owner = u64;

pub(super) struct Budget {
    total: usize,
    per_owner: usize,
    state: Mutex<Option<State>>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    used: usize,
    by_owner: HashMap<Owner, usize>,
    /// The oldest first.
    unfinished: BTreeMap<u64, Unfinished>,
}

struct Unfinished {
    owner: Owner,
    blocks: Vec<Vec<u8>>,
    charged: usize,
    /// Of its reader, who must hear that it has been dropped.
    waker: Waker,
}

impl State {
    fn release(&mut self, owner: Owner, bytes: usize) {
        self.used -= bytes;
        let own = self.by_owner.entry(owner).or_default();
        *own -= bytes;
        if *own == 0 {
            self.by_owner.remove(&owner);
        }
    }

    fn remove(&mut self, id: u64) -> Option<Unfinished> {
        let request = self.unfinished.remove(&id)?;
        self.release(request.owner, request.charged);
        Some(request)
    }
}

fn no_room() -> Status {
    Status::resource_exhausted(
        "the buffers for requests are full, and this one had to make room: send it again",
    )
}

impl Budget {
    pub(super) const fn new(total: usize, per_owner: usize) -> Self {
        Self { total, per_owner, state: Mutex::new(None) }
    }

    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        work(self.state.lock().get_or_insert_default())
    }

    /// For a request of this length. It takes room only as its bytes come.
    pub(super) fn buffer(&'static self, owner: Owner, length: usize, waker: &Waker) -> Buffer {
        let id = self.with(|state| {
            state.last_id += 1;
            let request = Unfinished { owner, blocks: Vec::new(), charged: 0, waker: waker.clone() };
            state.unfinished.insert(state.last_id, request);
            state.last_id
        });
        Buffer { budget: self, id, owner, length, filled: 0 }
    }

    /// Adds a block to a request. Those that must make room go to `dropped`, and it may be one of them.
    fn grow(&self, state: &mut State, buffer: &Buffer, dropped: &mut Vec<Unfinished>) -> Result<(), Status> {
        let more = BLOCK_BYTES.min(buffer.missing());
        if state.by_owner.get(&buffer.owner).unwrap_or(&0) + more > self.per_owner {
            return Err(Status::out_of_range(format!(
                "the unfinished requests of this connection are over the limit of {} MiB",
                self.per_owner >> 20
            )));
        }
        while state.used + more > self.total
            && state.unfinished.contains_key(&buffer.id)
            && let Some((&oldest, _)) = state.unfinished.first_key_value()
        {
            dropped.extend(state.remove(oldest));
        }
        let request = state.unfinished.get_mut(&buffer.id).ok_or_else(no_room)?;
        request.blocks.push(Vec::with_capacity(more));
        request.charged += more;
        state.used += more;
        *state.by_owner.entry(buffer.owner).or_default() += more;
        Ok(())
    }
}

/// A request that is being received.
pub(super) struct Buffer {
    budget: &'static Budget,
    id: u64,
    owner: Owner,
    length: usize,
    filled: usize,
}

impl Buffer {
    pub(super) fn missing(&self) -> usize {
        self.length - self.filled
    }

    /// Fails if the request has been dropped. If that happens later, `waker` is woken.
    pub(super) fn check(&self, waker: &Waker) -> Result<(), Status> {
        let set = |request: &mut Unfinished| request.waker.clone_from(waker);
        self.budget.with(|state| state.unfinished.get_mut(&self.id).map(set)).ok_or_else(no_room)
    }

    /// `chunk` is no longer than what is missing.
    pub(super) fn push(&mut self, mut chunk: &[u8]) -> Result<(), Status> {
        let (budget, mut dropped) = (self.budget, Vec::new());
        let outcome = budget.with(|state| {
            while !chunk.is_empty() {
                let within_block = self.filled % BLOCK_BYTES;
                if within_block == 0 {
                    budget.grow(state, self, &mut dropped)?;
                }
                let request = state.unfinished.get_mut(&self.id);
                let block = request.and_then(|request| request.blocks.last_mut()).ok_or_else(no_room)?;
                let (part, rest) = chunk.split_at(chunk.len().min(BLOCK_BYTES - within_block));
                block.extend_from_slice(part);
                (self.filled, chunk) = (self.filled + part.len(), rest);
            }
            Ok(())
        });
        dropped.into_iter().for_each(|request| request.waker.wake());
        outcome
    }

    /// It stays charged until the last copy is dropped.
    pub(super) fn finish(self) -> Result<Bytes, Status> {
        let request = self.budget.with(|state| state.unfinished.remove(&self.id)).ok_or_else(no_room)?;
        let bytes = match <[_; 1]>::try_from(request.blocks) {
            Ok([only]) => only,
            Err(blocks) => blocks.concat(),
        };
        Ok(Bytes::from_owner(Finished { budget: self.budget, owner: self.owner, bytes }))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        drop(self.budget.with(|state| state.remove(self.id)));
    }
}

struct Finished {
    budget: &'static Budget,
    owner: Owner,
    bytes: Vec<u8>,
}

impl AsRef<[u8]> for Finished {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Finished {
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
        static SMALL: Budget = Budget::new(100 * BLOCK_BYTES, 60 * BLOCK_BYTES);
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

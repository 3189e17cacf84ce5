//! Short names for content, by which two versions are compared without showing either.

/// The same in every process. It is not cryptographic, so it may only detect changes.
pub fn digest(content: impl AsRef<[u8]>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(content.as_ref())
}

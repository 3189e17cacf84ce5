use std::fmt;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

/// A hash of content: equal content has an equal version in every process.
///
/// It is written as 32 hexadecimal digits, as on the wire. Versions have no order in time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Version(pub(crate) u128);

impl Version {
    pub(crate) fn of(name: &str, content: &[u8]) -> Self {
        Self(xxh3_128_with_seed(content, xxh3_64(name.as_bytes())))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

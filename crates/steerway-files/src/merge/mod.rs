//! All files as one set of patches, and the errors that only show between definitions.

mod index;
mod merged;
mod proxies;
mod services;
mod udp;

pub(crate) use self::merged::{MergedFiles, merge};

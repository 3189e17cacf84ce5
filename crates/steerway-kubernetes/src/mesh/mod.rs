//! The mesh in Kubernetes: which Pods are members, how they prove it, and how they get their sidecars.

mod annotations;
mod containers;
pub mod injection;
mod pod;
mod probes;
mod token_review;
mod workloads;

pub use self::token_review::{PodIdentity, TokenError, TokenReviewer};
pub(crate) use self::workloads::Workloads;

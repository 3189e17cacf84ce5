//! The status API: "is my change live, who rejected it, and why has this no endpoints".
//!
//! Every response is computed on demand, one at a time and off the threads that serve xDS. A handler collects
//! this replica's status (`local`), asks the peers for theirs (`peers`), and merges them (`fleet`).

pub(crate) mod api;
mod clients;
mod context;
mod csds;
mod divergence;
mod endpoint_health;
mod endpoints;
mod error;
mod fleet;
mod focus;
mod gauges;
mod grpc;
pub(crate) mod handlers;
mod limiter;
mod load;
mod local;
mod mesh;
mod origins;
mod peer_protocol;
mod peers;
mod plan;
mod problem_list;
mod problems;
mod recipients;
mod removals;
mod rollout_command;
mod route_query;
mod routes;
mod search;
mod service_health;
mod services;
mod snapshot;

pub(crate) use self::context::StatusContext;
pub(crate) use self::error::QueryError;
pub(crate) use self::gauges::ClientGauges;
pub(crate) use self::grpc::add_grpc_routes;
pub(crate) use self::peer_protocol::{decode_message, encode_message};
pub(crate) use self::plan::plan;
pub(crate) use self::problems::ProblemKind;
pub(crate) use self::rollout_command::rollout_command;
pub(crate) use self::route_query::route;

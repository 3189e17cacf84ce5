//! Load reports (LRS) from Envoys and gRPC clients, summed by service and zone.

mod counters;
mod report;
mod service;
mod table;

pub(crate) use self::counters::LoadCounters;
pub(crate) use self::service::LoadService;
pub(crate) use self::table::{LoadCounts, LoadKey, LoadTable};

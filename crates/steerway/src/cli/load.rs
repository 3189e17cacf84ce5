//! The table of reported load that `status` and `explain` share.

use steerway_util::style::BAD;

use super::table::{Cell, TableWriter, cell, styled};
use crate::status::api::ServiceLoad;

pub(super) const HEADING: &str = "Load in the last minute, as clients report it";

/// Each service has a row for each zone, and one for its dropped requests.
pub(super) fn write_load(out: &mut TableWriter, services: &[ServiceLoad]) {
    let failures = |count: u64| if count == 0 { cell(0) } else { styled(BAD, count) };
    let mut rows = Vec::<[Cell; 6]>::new();
    for ServiceLoad { service, zones, dropped, .. } in services {
        for load in zones {
            let zone = cell(load.zone.as_deref().unwrap_or_default());
            let cross_zone = load.zone.as_ref().map_or(cell(""), |_| cell(load.cross_zone));
            rows.push([
                cell(service),
                zone,
                cell(load.requests),
                failures(load.errors),
                cross_zone,
                cell(""),
            ]);
        }
        if *dropped > 0 {
            rows.push([cell(service), cell(""), cell(""), cell(""), cell(""), failures(*dropped)]);
        }
    }
    out.table(["SERVICE", "ZONE", "REQUESTS", "ERRORS", "FROM OTHER ZONES", "DROPPED"], rows);
}

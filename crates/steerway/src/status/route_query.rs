//! The handler of `/v1/route`.

use std::sync::Arc;

use steerway_inspect::route::{self, Ir, RouteQuery, RouteReport};

use super::context::StatusContext;
use super::endpoints::served_endpoints;
use super::error::QueryError;
use super::snapshot::IrSnapshot;

pub(crate) async fn route(context: Arc<StatusContext>, query: RouteQuery) -> Result<RouteReport, QueryError> {
    context.check_loaded()?;
    context.run_limited(move |context| report(context, &query)).await?.map_err(QueryError::Invalid)
}

fn report(context: &StatusContext, query: &RouteQuery) -> Result<RouteReport, String> {
    let IrSnapshot { services, proxies, .. } = &IrSnapshot::of(&context.config);
    let served = |name: &str| match services.get(name) {
        Some(service) => Some(served_endpoints(&context.dns, service).count()),
        None if context.sources.on_demand_owner(name).is_some() => None,
        None => Some(0),
    };
    let workloads = &context.config.read().resolver.workloads().clone();
    let mut report = route::route(
        &Ir { services, proxies, workloads, mesh: &context.mesh, served_endpoints: &served },
        query,
    )?;
    let config = context.config.read();
    if config.translation_errors.keys().any(|subject| report.proxy.as_deref() == Some(subject.parts().1)) {
        report
            .notes
            .push("the proxy cannot be translated, so its Envoys run an earlier configuration".into());
    }
    if context.rollouts.statuses().iter().any(|rollout| report.proxy.as_ref() == Some(&rollout.proxy)) {
        let note = "this is what the sources say; a change of the proxy is staged or has halted, so not all its Envoys have that: see `steerway status`";
        report.notes.push(note.into());
    }
    Ok(report)
}

//! Registration of Prometheus metrics.

use prometheus_client::registry::{Metric, Registry};

pub fn register<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

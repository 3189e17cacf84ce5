//! `services.NAME`.

use std::collections::HashSet;
use std::sync::Arc;

use super::config::{Given, ServiceEntry};
use super::fault::Fault;
use super::keys;
use super::reader::{Caller, Fields, Mention, Reader};
use super::yaml::{Node, Value};
use crate::model::{
    Balancer, Ejection, Endpoint, HealthCheck, Name, OutlierDetection, Protocol, Service, Settings,
};

/// Envoy's limit.
const MAX_PRIORITIES: usize = 128;
const MAX_FAILOVER: usize = 8;

#[derive(Default)]
pub(super) struct ServiceDefinition {
    pub(super) entry: ServiceEntry,
    /// Warnings that count only if gRPC clients call the service, which other files may decide.
    pub(super) grpc_gaps: Vec<Fault>,
}

impl Reader {
    pub(super) fn service(&mut self, node: &Node) -> Option<ServiceDefinition> {
        let fields = self.fields(node, &keys::SERVICE)?;
        let mut service = Service::default();
        fields.set("endpoints", &mut service.endpoints, |node| Some(self.endpoints(node)));

        let mut settings = Settings::default();
        fields
            .set("protocol", &mut settings.protocol, |node| self.choice(node, "a protocol", Protocol::NAMES));
        let protocol = settings.protocol;
        settings.balancer = self.balancer(fields, protocol);
        settings.connect_timeout = fields.get("connect_timeout").and_then(|node| self.duration(node));
        settings.max_requests =
            fields.get("max_requests").and_then(|node| self.number(node, keys::MAX_REQUESTS));

        fields.set("outlier_detection", &mut settings.outlier_detection, |node| self.outlier_detection(node));
        settings.health_check =
            fields.get("health_check").and_then(|node| self.health_check(node, protocol)).map(Box::new);
        settings.tls = fields.get("tls").and_then(|node| self.backend_tls(node, &service)).map(Box::new);
        if protocol == Protocol::Tcp {
            self.forbid(
                fields,
                "routes",
                "are for gRPC clients, and this service speaks tcp",
                "set `protocol: grpc`",
            );
        }
        fields.set("routes", &mut settings.routes, |node| Some(self.routes(node, Caller::Grpc)));

        let grpc_gaps = self.grpc_gaps(fields, &settings);
        let [endpoints, protocol] = ["endpoints", "protocol"].map(|key| fields.get(key).is_some());
        let failover = fields.get("failover").map(|node| self.failover(node)).unwrap_or_default();
        if fields.get("failover").is_some() {
            self.forbid(
                fields,
                "endpoints",
                "cannot stand beside `failover`",
                "make them a service of their own, and list that",
            );
        }
        let entry = ServiceEntry {
            service: Arc::new(Service { settings, ..service }),
            given: Given { endpoints: endpoints || !failover.is_empty(), protocol },
            zone: fields.get("zone").and_then(|node| self.header_value(node)).map(Into::into),
            failover,
        };
        Some(ServiceDefinition { entry, grpc_gaps })
    }

    fn failover(&mut self, node: &Node) -> Vec<Name> {
        if matches!(&node.value, Value::List(items) if !(1..=MAX_FAILOVER).contains(&items.len())) {
            self.error(
                node.span,
                format!("`failover` takes from 1 to {MAX_FAILOVER} services"),
                "list them, the preferred one first",
            );
        }
        self.each(node, |reader, item| {
            let service = reader.name(item)?;
            reader.mentions.push(Mention {
                service: service.clone(),
                span: item.span,
                caller: Caller::Failover,
            });
            Some(service)
        })
    }

    fn grpc_gaps(&mut self, fields: Fields, settings: &Settings) -> Vec<Fault> {
        let others = std::mem::take(&mut self.faults);
        self.not_for_grpc(fields, "connect_timeout", "gRPC clients keep their own");
        if settings.health_check.is_some() {
            self.not_for_grpc(
                fields,
                "health_check",
                "add `outlier_detection: true`, which gRPC clients honour",
            );
        }
        if let Some(detection) = fields.get("outlier_detection").and_then(Fields::of) {
            self.not_for_grpc(detection, "consecutive_failures", "gRPC clients eject by `failure_percent`");
        }
        if let Some(span) = fields.key_span("tls") {
            let mend = "give them xDS channel credentials, and their own files with `steerway bootstrap grpc --backend-ca`";
            self.warn(span, "gRPC clients are told to use TLS, but cannot be sent the files of `tls`", mend);
        }
        std::mem::replace(&mut self.faults, others)
    }

    fn endpoints(&mut self, node: &Node) -> Vec<Endpoint> {
        let mut listed = HashSet::new();
        let endpoints = self.each(node, |reader, item| {
            let endpoint = reader.endpoint(item)?;
            if !listed.insert(endpoint.address.clone()) {
                let problem = format!("{} is listed twice, and only the first counts", endpoint.address);
                reader.warn(item.span, problem, "list it once, with a `weight` if it should get more");
                return None;
            }
            Some(endpoint)
        });
        if endpoints.len() > Service::MAX_ENDPOINTS {
            self.error(
                node.span,
                format!("more than the limit of {} endpoints", Service::MAX_ENDPOINTS),
                "split the service",
            );
        }
        if endpoints.iter().map(|endpoint| endpoint.priority).collect::<HashSet<_>>().len() > MAX_PRIORITIES {
            self.error(
                node.span,
                format!("more than the limit of {MAX_PRIORITIES} priorities"),
                "let endpoints share a priority",
            );
        }
        endpoints
    }

    fn endpoint(&mut self, node: &Node) -> Option<Endpoint> {
        let Value::Map(entries) = &node.value else { return self.address(node).map(Endpoint::at) };
        // The tree has refused its only key, as with an IPv6 address that lacks its quotes.
        if entries.is_empty() {
            return self.expected(node, "an endpoint", "host:port, or an IPv6 one in quotes: \"[::1]:80\"");
        }
        let fields = self.fields(node, &keys::ENDPOINT)?;
        let address = self.require(fields, "address", "host:port").and_then(|node| self.address(node));
        let weight = fields.get("weight").and_then(|node| match node.scalar() {
            Some("0") => self.refuse(
                node.span,
                "an endpoint's weight cannot be 0",
                "to send it nothing, write `health: draining`",
            ),
            _ => self.number(node, 1..=u16::MAX),
        });
        let zone = fields.get("zone").and_then(|node| self.header_value(node)).map(Into::into);
        let priority = fields.get("priority").and_then(|node| self.number(node, 0..=u32::MAX));
        let health = fields
            .get("health")
            .and_then(|node| self.choice(node, "a state of health", keys::STATES_OF_HEALTH));

        let mut endpoint = Endpoint { zone, ..Endpoint::at(address?) };
        endpoint.weight = weight.unwrap_or(endpoint.weight);
        endpoint.priority = priority.unwrap_or(endpoint.priority);
        endpoint.health = health.unwrap_or(endpoint.health);
        Some(endpoint)
    }

    fn balancer(&mut self, fields: Fields, protocol: Protocol) -> Option<Balancer> {
        let balancer = match fields.get("balancer") {
            Some(node) => Some(self.choice(node, "a balancer", keys::BALANCERS)?),
            None => None,
        };
        if !matches!(balancer, Some(Balancer::RingHash { .. })) {
            self.forbid(
                fields,
                "hash_header",
                "does nothing with this balancer",
                "add `balancer: ring_hash`",
            );
        } else if protocol == Protocol::Tcp {
            self.forbid(
                fields,
                "hash_header",
                "does nothing for tcp",
                "remove it: the caller's address is hashed",
            );
        } else {
            let header =
                self.require(fields, "hash_header", "x-user").and_then(|node| self.header_name(node));
            return Some(Balancer::RingHash { header });
        }
        balancer.cloned()
    }

    fn outlier_detection(&mut self, node: &Node) -> Option<OutlierDetection> {
        let mut detection = Ejection::default();
        if node.scalar().is_some() {
            let is_on = self.boolean(node)?;
            return Some(if is_on { OutlierDetection::Configured(detection) } else { OutlierDetection::Off });
        }
        let fields = self.fields(node, &keys::OUTLIER_DETECTION)?;
        fields.set("consecutive_failures", &mut detection.consecutive_failures, |node| {
            self.number(node, keys::CONSECUTIVE_FAILURES)
        });
        fields.set("failure_percent", &mut detection.failure_percent, |node| {
            self.number(node, keys::FAILURE_PERCENT)
        });
        fields.set("interval", &mut detection.interval, |node| self.duration(node));
        fields.set("ejection_time", &mut detection.ejection_time, |node| self.duration(node));
        detection.max_ejected_percent =
            fields.get("max_ejected_percent").and_then(|node| self.number(node, keys::EJECTED_PERCENT));
        Some(OutlierDetection::Configured(detection))
    }

    fn health_check(&mut self, node: &Node, protocol: Protocol) -> Option<HealthCheck> {
        let mut check = HealthCheck::default();
        if node.scalar().is_some() {
            return self.boolean(node)?.then_some(check);
        }
        let fields = self.fields(node, &keys::HEALTH_CHECK)?;
        check.path = fields.get("path").and_then(|node| self.url_path(node));
        check.host = fields.get("host").and_then(|node| self.url_host(node));
        fields.set("service", &mut check.grpc_service, |node| self.header_value(node));
        fields.set("interval", &mut check.interval, |node| self.duration(node));
        fields.set("timeout", &mut check.timeout, |node| self.duration(node));
        fields.set("healthy_threshold", &mut check.healthy_threshold, |node| {
            self.number(node, keys::THRESHOLD)
        });
        fields.set("unhealthy_threshold", &mut check.unhealthy_threshold, |node| {
            self.number(node, keys::THRESHOLD)
        });
        if protocol != Protocol::Grpc || fields.get("path").is_some() {
            self.forbid(
                fields,
                "service",
                "is for gRPC's health check",
                "use it with `protocol: grpc` and without `path`",
            );
        }
        if protocol != Protocol::Grpc && fields.get("path").is_none() {
            self.forbid(fields, "host", "does nothing in a check that only connects", "add a `path`");
        }
        Some(check)
    }
}

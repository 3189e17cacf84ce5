//! The `to` of a route or of a TCP or UDP listener.

use steerway_model::config::formats::{MapOf, Number, ServiceName};
use steerway_model::config::{
    Config, Definitions, Fields, Format, Json, Keys, Node, Reader, Section, Value, any_of,
};
use steerway_model::{Backend, Policies};
use steerway_policy::BackendPolicies;

type Weight = Number<0, 1_000_000>;

#[derive(Default, Config)]
#[config(id = "target", called = "a service in `to`", prepare)]
struct BackendConfig {
    /// The backend's weight. Default: 1.
    #[key(format = Weight)]
    weight: Option<u32>,
    #[key(flatten = BackendPolicies)]
    policies: Policies,
}

impl BackendConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        if matches!(reader.context.section, Section::TcpListener | Section::UdpListener) {
            for property in BackendPolicies::properties() {
                reader.forbid(*fields, property.key, "are for HTTP", "write only the weight");
            }
        }
    }
}

struct WeightOrMap;

impl Format for WeightOrMap {
    type Value = BackendConfig;

    fn read(node: &Node, reader: &mut Reader) -> Option<BackendConfig> {
        match node.value {
            Value::Map(_) => BackendConfig::read(node, reader),
            // An invalid weight counts as the default, so that the sum adds no error of its own.
            _ => Some(BackendConfig { weight: Weight::read(node, reader), ..BackendConfig::default() }),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([Weight::schema(definitions), BackendConfig::schema(definitions)])
    }
}

pub(super) struct Backends;

type Split = MapOf<ServiceName, WeightOrMap>;

impl Format for Backends {
    type Value = Vec<Backend>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Vec<Backend>> {
        let entries = match &node.value {
            Value::Scalar { .. } => {
                return Some(Vec::from_iter(
                    ServiceName::read(node, reader).map(|name| Backend::new(name, 1)),
                ));
            }
            Value::Map(entries) => entries,
            _ => {
                return reader.expected(
                    node,
                    "a service or a split",
                    "`to: web`, or `to: {web: 90, web-next: 10}`",
                );
            }
        };
        let backend = |(service, BackendConfig { weight, policies })| Backend {
            policies,
            ..Backend::new(service, weight.unwrap_or(1))
        };
        let mut backends: Vec<_> = Split::read(node, reader)?.into_iter().map(backend).collect();
        let total: u64 = backends.iter().map(|backend| u64::from(backend.weight)).sum();
        if backends.len() == entries.len() && (total == 0 || total > u32::MAX.into()) {
            reader.error(
                node.span,
                format!("the weights add up to {total}"),
                "keep their sum from 1 to 4294967295",
            );
        }
        backends.sort_by(|a, b| a.service.cmp(&b.service));
        Some(backends)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([ServiceName::schema(definitions), Split::schema(definitions)])
    }
}

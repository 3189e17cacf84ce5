//! A route's `respond`.

use steerway_model::DirectResponse;
use steerway_model::config::formats::{Number, Text};
use steerway_model::config::{Config, Definitions, Fields, Format, Json, Node, Reader, Value, any_of};

type Status = Number<200, 599, u16>;

#[derive(Default, Config)]
#[config(id = "respond", called = "`respond`", build = DirectResponse)]
struct RespondConfig {
    /// The response's status.
    #[key(format = Status, required = "503")]
    status: Option<u16>,
    /// Its body, which is plain text unless `response_headers` sets `content-type`.
    #[key(format = Text)]
    body: String,
}

impl RespondConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<DirectResponse> {
        let Self { status, body } = self;
        if body.len() > DirectResponse::MAX_BODY_BYTES {
            let reason = format!("is over the limit of {} KiB", DirectResponse::MAX_BODY_BYTES >> 10);
            reader.forbid(fields, "body", &reason, "serve it from a backend");
        } else if !body.is_empty() && matches!(status, Some(204 | 205 | 304)) {
            reader.forbid(fields, "body", "is not allowed with this status", "remove it");
        }
        Some(DirectResponse { status: status?, body: (!body.is_empty()).then(|| body.into()) })
    }
}

pub(super) struct Respond;

impl Format for Respond {
    type Value = DirectResponse;

    fn read(node: &Node, reader: &mut Reader) -> Option<DirectResponse> {
        match node.value {
            Value::Map(_) => RespondConfig::read(node, reader),
            _ => Status::read(node, reader).map(|status| DirectResponse { status, body: None }),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([Status::schema(definitions), RespondConfig::schema(definitions)])
    }
}

//! Requests of both variants, read without copying.

use steerway_xds::internal::{Malformed, WireFields, text};
use tonic::Status;

use crate::limits;

#[derive(Debug, Default)]
pub struct RequestRef<'a> {
    pub node: &'a [u8],
    pub type_url: &'a str,
    pub nonce: &'a str,
    /// The client's reason, if this is a NACK.
    pub rejection: Option<&'a [u8]>,
    /// State of the world: the last version that the client accepted.
    pub version: &'a str,
    /// State of the world: all names. Delta: those to subscribe to.
    pub names: Vec<&'a str>,
    pub unsubscribe: Vec<&'a str>,
    pub initial_versions: Vec<(&'a str, &'a str)>,
}

impl<'a> RequestRef<'a> {
    pub fn decode(message: &'a [u8], delta: bool) -> Result<Self, Status> {
        let mut request = Self::default();
        for field in WireFields(message) {
            let (number, content) = field.map_err(malformed)?;
            match (delta, number) {
                (false, 1) => request.version = text(content).map_err(malformed)?,
                (false, 2) | (true, 1) => request.node = content,
                (_, 3) => push(&mut request.names, name(content)?)?,
                (false, 4) | (true, 2) => request.type_url = name(content)?,
                (false, 5) | (true, 6) => request.nonce = text(content).map_err(malformed)?,
                (false, 6) | (true, 7) => request.rejection = Some(field_of(content, 2)?),
                (true, 4) => push(&mut request.unsubscribe, name(content)?)?,
                (true, 5) => {
                    let version = text(field_of(content, 2)?).map_err(malformed)?;
                    push(&mut request.initial_versions, (name(field_of(content, 1)?)?, version))?;
                }
                (false, 7) | (true, 8) => {
                    return Err(Status::unimplemented(
                        "resource locators are not supported: subscribe by name",
                    ));
                }
                _ => {}
            }
        }
        Ok(request)
    }
}

/// The fields of `envoy.config.core.v3.Node` that are kept.
#[derive(Debug)]
pub struct NodeRef<'a> {
    pub id: &'a str,
    pub cluster: &'a str,
    pub user_agent_name: &'a str,
}

impl<'a> NodeRef<'a> {
    /// The node of a request whose other fields may be invalid.
    pub(crate) fn of_request(message: &'a [u8], delta: bool) -> Result<Self, Status> {
        Self::decode(field_of(message, if delta { 1 } else { 2 })?)
    }

    pub fn decode(node: &'a [u8]) -> Result<Self, Status> {
        if node.len() > limits::NODE_BYTES {
            let length = node.len();
            let limit = limits::NODE_BYTES;
            return Err(Status::invalid_argument(format!(
                "a node of {length} bytes is over the limit of {limit}: give it less metadata"
            )));
        }
        let field = |number| name(field_of(node, number)?);
        Ok(Self { id: field(1)?, cluster: field(2)?, user_agent_name: field(6)? })
    }
}

fn field_of(message: &[u8], number: u32) -> Result<&[u8], Status> {
    WireFields(message).get(number).map_err(malformed)
}

fn name(content: &[u8]) -> Result<&str, Status> {
    if content.len() > limits::NAME_BYTES {
        let length = content.len();
        let limit = limits::NAME_BYTES;
        return Err(Status::invalid_argument(format!(
            "a name of {length} bytes is over the limit of {limit}"
        )));
    }
    text(content).map_err(malformed)
}

fn push<T>(list: &mut Vec<T>, item: T) -> Result<(), Status> {
    if list.len() == limits::NAMES_PER_TYPE {
        return Err(limits::too_many_names());
    }
    list.push(item);
    Ok(())
}

fn malformed(_: Malformed) -> Status {
    Status::invalid_argument("the request is not a valid v3 discovery request")
}

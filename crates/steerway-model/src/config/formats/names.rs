use serde_json::Value as Json;
use steerway_util::Name;

use crate::config::{Definitions, Format, Node, Reader, ServiceReference, TextFormat, quoted};
use crate::validate::InvalidValue;

const MAX_NAME_BYTES: usize = 512;

/// The name of a service or a proxy, or a certificate's SAN.
#[derive(Debug)]
pub struct Identifier;

impl TextFormat for Identifier {
    type Value = Name;

    fn parse(name: &str) -> Result<Name, InvalidValue> {
        let is_visible = |c: char| c.is_ascii_graphic() || c.is_alphanumeric();
        if matches!(name, "" | "*")
            || name.starts_with("xdstp:")
            || name.len() > MAX_NAME_BYTES
            || !name.chars().all(is_visible)
        {
            let fix = format!("use up to {MAX_NAME_BYTES} letters, digits and signs, without spaces");
            return Err(InvalidValue::new(format!("{} cannot be a name", quoted(name)), fix));
        }
        Ok(name.into())
    }
}

/// A reference to a service, which some file or another source must define.
#[derive(Debug)]
pub struct ServiceName;

impl Format for ServiceName {
    type Value = Name;

    fn read(node: &Node, reader: &mut Reader) -> Option<Name> {
        let service = Identifier::read(node, reader)?;
        let service = reader.environment.service(&service);
        let service = reader.check(node.span, service)?;
        let reference =
            ServiceReference { service: service.clone(), span: node.span, section: reader.context.section };
        reader.references.push(reference);
        Some(service)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        Identifier::schema(definitions)
    }
}

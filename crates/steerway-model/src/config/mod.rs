//! Reading configuration, with every error at once and each with its line.
//!
//! A struct with `#[derive(Config)]` is the one definition of a map in the files: its fields are the keys, their
//! doc comments are the descriptions in the JSON Schema, and each names the [`Format`] that reads and validates it.

mod diagnostic;
mod fields;
mod format;
pub mod formats;
pub mod protobuf;
mod reader;
mod schema;
mod span;
pub mod yaml;

pub use serde_json::{Value as Json, json};
pub use steerway_derive::Config;

pub use self::diagnostic::{Diagnostic, Diagnostics, MAX_SHOWN, Rendering, quoted};
pub use self::fields::Fields;
pub use self::format::{Format, Keys, TextFormat, read_map};
pub use self::reader::{Context, Environment, Reader, Section, ServiceReference};
pub use self::schema::{Definitions, Property, any_of, document_schema};
pub use self::span::{FileSpan, FileText, Span};
pub use self::yaml::{Node, Value};

//! The top level of a file.

use steerway_model::XDS_CLUSTER;
use steerway_model::config::formats::{List, Number, Text};
use steerway_model::config::{self, Config, Fields, Format, Json, Keys, Node, Reader, document_schema};
use steerway_model::resource_names::CLUSTER_SUFFIXES;

use super::named::{ByName, Named};
use super::proxy::{ProxyConfig, ProxyDefinition};
use super::raw::RawDefinition;
use super::service::{ServiceConfig, ServiceDefinition};

#[derive(Default, Config)]
#[config(id = "file", called = "the top level", prepare, build = FileDefinitions)]
pub(crate) struct FileConfig {
    /// The version of the format. Default: 1.
    #[key(format = FormatVersion)]
    version: (),
    /// Sets of backends, by name.
    #[key(format = ByName<ServiceConfig>)]
    services: Vec<Named<ServiceDefinition>>,
    /// What each Envoy started with `--proxy NAME` serves.
    #[key(format = ByName<ProxyConfig>)]
    proxies: Vec<Named<ProxyDefinition>>,
    /// Resources in Envoy's own format, for every proxy.
    #[key(format = List<RawDefinition>)]
    resources: Vec<RawDefinition>,
    /// Ignored, so that Envoy's own files can be used as they are.
    #[key(format = IgnoredText)]
    version_info: (),
}

/// What one file defines.
#[derive(Debug, Default)]
pub(crate) struct FileDefinitions {
    pub(crate) services: Vec<Named<ServiceDefinition>>,
    pub(crate) proxies: Vec<Named<ProxyDefinition>>,
    pub(crate) resources: Vec<RawDefinition>,
}

impl FileDefinitions {
    pub(crate) fn extend(&mut self, mut more: Self) {
        self.services.append(&mut more.services);
        self.proxies.append(&mut more.proxies);
        self.resources.append(&mut more.resources);
    }
}

impl FileConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        if fields.has("apiVersion") && fields.has("kind") {
            let fix = "`check`, `route` and `plan` read it with --manifests; `serve` reads a cluster with --kubernetes";
            reader.error(fields.span, "this is an object of Kubernetes", fix);
            ["apiVersion", "kind", "metadata", "spec"].into_iter().for_each(|key| fields.hide(key));
        }
    }

    fn build(self, _: Fields, reader: &mut Reader) -> Option<FileDefinitions> {
        let Self { version: (), services, proxies, resources, version_info: () } = self;
        for Named { name, span, .. } in &services {
            if &**name == XDS_CLUSTER {
                let problem = format!("`{XDS_CLUSTER}` is how Envoy's bootstrap names Steerway");
                reader.error(*span, problem, "rename the service");
            }
            if let Some(suffix) = CLUSTER_SUFFIXES.iter().find(|suffix| name.ends_with(*suffix)) {
                let problem = format!(
                    "a name that ends in `{suffix}` is how Steerway names another service's second cluster"
                );
                reader.error(*span, problem, "rename the service");
            }
        }
        Some(FileDefinitions { services, proxies, resources })
    }
}

/// The JSON Schema of a file.
pub fn schema() -> Json {
    let description = "A file for `steerway serve`. `steerway check` finds what a schema cannot.";
    document_schema("Steerway", description, &FileConfig::properties())
}

struct FormatVersion;

impl Format for FormatVersion {
    type Value = ();

    fn read(node: &Node, reader: &mut Reader) -> Option<()> {
        match node.scalar() {
            Some("1") => Some(()),
            _ => reader.expected(node, "format version 1", "`version: 1`, or run a newer Steerway"),
        }
    }

    fn schema(definitions: &mut config::Definitions) -> Json {
        Number::<1, 1>::schema(definitions)
    }
}

struct IgnoredText;

impl Format for IgnoredText {
    type Value = ();

    fn read(_: &Node, _: &mut Reader) -> Option<()> {
        Some(())
    }

    fn schema(definitions: &mut config::Definitions) -> Json {
        Text::schema(definitions)
    }
}

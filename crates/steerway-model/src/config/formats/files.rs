//! References to files. In Kubernetes they name a key of a Secret.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use pem::Pem;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use steerway_util::{Name, digest};

use super::scalars::Text;
use crate::config::{Definitions, Format, Node, Reader, quoted};
use crate::validate::pem::{CertificateChain, PrivateKey, revocation_lists};

/// What a file holds. The content may be secret, so it is not hashed, and `Debug` has only its digest.
#[derive(Clone, Default, Eq, Serialize, Deserialize)]
pub struct Loaded {
    /// As it is written.
    pub reference: Name,
    /// The namespace that `reference` is relative to. Empty in the files.
    pub namespace: Name,
    pub content: Arc<str>,
}

/// Thousands of routes may share one content.
impl PartialEq for Loaded {
    fn eq(&self, other: &Self) -> bool {
        (&self.namespace, &self.reference) == (&other.namespace, &other.reference)
            && (Arc::ptr_eq(&self.content, &other.content) || self.content == other.content)
    }
}

impl Hash for Loaded {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.namespace, &self.reference).hash(state);
    }
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Loaded").field(&self.reference).field(&digest(&*self.content)).finish()
    }
}

/// A file of text, up to this many bytes.
#[derive(Debug)]
pub struct File<const MAX_BYTES: usize>;

impl<const MAX_BYTES: usize> Format for File<MAX_BYTES> {
    type Value = Loaded;

    fn read(node: &Node, reader: &mut Reader) -> Option<Loaded> {
        let reference = reader.text(node)?;
        if reference.contains(['\n', '\0']) || reference.contains("-----BEGIN") {
            let fix = "save the text in a file, and write its path here";
            return reader.refuse(node.span, "this is not a file's path", fix);
        }
        let content = reader.environment.load(reference);
        let content = reader.check(node.span, content)?;
        if content.len() > MAX_BYTES {
            let problem = format!("{} is over the limit of {} KiB", quoted(reference), MAX_BYTES >> 10);
            return reader.refuse(node.span, problem, "make it smaller");
        }
        let namespace =
            reader.environment.tenant().map(|(_, namespace)| namespace.into()).unwrap_or_default();
        Some(Loaded { reference: reference.into(), namespace, content: content.into() })
    }

    fn schema(definitions: &mut Definitions) -> Json {
        Text::schema(definitions)
    }
}

macro_rules! pem_format {
    ($(#[$doc:meta])* $name:ident, $value:ty, $among:expr) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name;

        impl Format for $name {
            type Value = $value;

            fn read(node: &Node, reader: &mut Reader) -> Option<$value> {
                let blocks = pem_blocks(node, reader)?;
                reader.check(node.span, $among(blocks))
            }

            fn schema(definitions: &mut Definitions) -> Json {
                Text::schema(definitions)
            }
        }
    };
}

pem_format!(CertificateFile, CertificateChain, CertificateChain::among);
pem_format!(KeyFile, PrivateKey, PrivateKey::among);
pem_format! {
    /// Certificate revocation lists, read into PEM.
    CrlFile, Arc<str>, revocation_lists
}

fn pem_blocks(node: &Node, reader: &mut Reader) -> Option<Vec<Pem>> {
    let file = File::<{ usize::MAX }>::read(node, reader)?;
    pem::parse_many(&*file.content).ok().or_else(|| {
        let problem = format!("{} is not valid PEM", quoted(&file.reference));
        reader.refuse(node.span, problem, "copy the file again, whole")
    })
}

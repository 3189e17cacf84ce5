//! Finds the field of an HTTPProxy or an ExtensionService that a message in its status is about.

use steerway_model::config::{Node, Span};

use super::tree::Tree;

/// The keys whose value is `NAME` or `NAMESPACE/NAME`, after the word by which a message names such an object.
const REFERENCES: [(&str, &[&str]); 5] = [
    ("Service", &["name"]),
    ("Secret", &["secretName", "caSecret", "crlSecret"]),
    ("ExtensionService", &["name"]),
    ("HTTPProxy", &["name"]),
    ("include", &["name"]),
];

pub(super) fn find(spec: &Node, words: &[&str]) -> Option<Span> {
    // The last path is the most exact.
    let field = words.iter().rev().find_map(|word| at_path(spec, word));
    let of_host =
        if words.contains(&"host") || words.contains(&"served") { spec.get("virtualhost") } else { None };
    let reference = words.windows(2).find_map(|pair| {
        let (_, keys) = REFERENCES.iter().find(|(kind, _)| *kind == pair[0])?;
        value_of(field.unwrap_or(spec), keys, pair[1].split_once('/')?.1)
    });
    reference.or(field).or(of_host).map(|node| node.span)
}

/// Follows a word such as `routes[2]` or `spec.virtualhost.fqdn`.
fn at_path<'n, 'a>(spec: &'n Node<'a>, word: &str) -> Option<&'n Node<'a>> {
    let path = match word.strip_prefix("spec.") {
        Some(path) => path,
        None if word.contains('[') || word == "tcpproxy" => word,
        None => return None,
    };
    path.split(['.', '[']).try_fold(spec, |node, step| match step.strip_suffix(']') {
        Some(index) => node.items().get(index.parse::<usize>().ok()?),
        None => node.get(step),
    })
}

fn value_of<'n, 'a>(node: &'n Node<'a>, keys: &[&str], name: &str) -> Option<&'n Node<'a>> {
    let mut own = keys.iter().filter_map(|key| node.get(key));
    own.find(|value| value.key().rsplit('/').next() == Some(name)).or_else(|| {
        let mut inner = node.items().iter().chain(node.entries().iter().map(|(_, value)| value));
        inner.find_map(|inner| value_of(inner, keys, name))
    })
}

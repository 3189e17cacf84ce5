//! Finds the field that a condition's or an Event's message is about, by the names that the message has.

use steerway_model::config::{Node, Span};

use super::contour_position;
use super::tree::Tree;

/// `part` is the listener or the parent that the message is about, if it has one.
pub(super) fn find(object: &Node, part: Option<&Node>, message: &str) -> Option<Span> {
    let spec = object.get("spec")?;
    let words: Vec<_> = message.split(' ').map(|word| word.trim_matches([',', ':', ';', '`'])).collect();
    if matches!(object.text_at(&["kind"]), Some("HTTPProxy" | "ExtensionService")) {
        return contour_position::find(spec, &words);
    }
    dropped_rule(spec, message)
        .or_else(|| annotation(object, &words))
        .or_else(|| reference(part.unwrap_or(spec), &words))
        .or_else(|| quoted_key(spec, message))
        .or_else(|| path_or_host(spec, &words))
}

fn dropped_rule(spec: &Node, message: &str) -> Option<Span> {
    let (number, _) = message.strip_prefix("Dropped Rule ")?.split_once(':')?;
    Some(spec.items_at(&["rules"]).get(number.parse::<usize>().ok()?.checked_sub(1)?)?.span)
}

fn annotation(object: &Node, words: &[&str]) -> Option<Span> {
    let mut keys = object.at(&["metadata", "annotations"])?.entries().iter().map(|(key, _)| key);
    keys.find(|key| key.key().contains('/') && words.contains(&key.key())).map(|key| key.span)
}

/// The reference to the first Service, Secret or ConfigMap that the message names.
fn reference(within: &Node, words: &[&str]) -> Option<Span> {
    let after = |wanted: &[&str]| words.windows(2).find(|pair| wanted.contains(&pair[0])).map(|pair| pair[1]);
    let named = after(&["Service", "Secret", "ConfigMap"])?;
    let (namespace, name) =
        named.split_once('/').map_or((None, named), |(namespace, name)| (Some(namespace), name));
    let mut found = Vec::new();
    visit(within, "", &mut |under, map| {
        let is_reference = under == "service" || (under.contains("Ref") && under != "parentRefs");
        let written = map.get(if is_reference { "name" } else { "secretName" });
        let is_in_namespace = map.text_at(&["namespace"]).is_none_or(|written| namespace == Some(written));
        if let Some(written) = written
            && written.key() == name
            && is_in_namespace
        {
            found.push((map, written.span));
        }
    });
    let port = after(&["port"]);
    let has_port = |map: &Node| {
        let paths: [&[&str]; 3] = [&["port"], &["port", "number"], &["port", "name"]];
        port.is_some() && paths.iter().any(|path| map.text_at(path) == port)
    };
    found.iter().find(|(map, _)| has_port(map)).or(found.first()).map(|(_, span)| *span)
}

/// A policy's error starts with its key.
fn quoted_key(spec: &Node, message: &str) -> Option<Span> {
    let (key, _) = message.split_once("in `")?.1.split_once('`')?;
    spec.entry(key).map(|(key, _)| key.span)
}

/// The path or the host of an Ingress's rule.
fn path_or_host(spec: &Node, words: &[&str]) -> Option<Span> {
    let is_named = |node: &&Node| words.contains(&node.key());
    let rules = spec.items_at(&["rules"]);
    let host = rules.iter().find_map(|rule| Some((rule, rule.get("host").filter(is_named)?)));
    let rules = host.map_or(rules, |(rule, _)| std::slice::from_ref(rule));
    let mut paths =
        rules.iter().flat_map(|rule| rule.items_at(&["http", "paths"])).filter_map(|path| path.get("path"));
    paths.find(is_named).or(host.map(|(_, host)| host)).map(|node| node.span)
}

/// Calls `handle` with each map, and the key that it or its list stands under.
fn visit<'n, 'a>(node: &'n Node<'a>, under: &str, handle: &mut impl FnMut(&str, &'n Node<'a>)) {
    if !node.entries().is_empty() {
        handle(under, node);
    }
    node.items().iter().for_each(|item| visit(item, under, handle));
    node.entries().iter().for_each(|(key, value)| visit(value, key.key(), handle));
}

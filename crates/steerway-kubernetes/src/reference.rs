//! `docs/annotations.md`: what Steerway makes of each field and annotation of Contour and of ingress-nginx.

use crate::contour::fields::{self, Field};
use crate::nginx::{self, Entry, Support};

const INTRODUCTION: &str = "\
# Fields and annotations

This table is generated from the code. It lists the fields of [Contour's objects](httpproxy.md) and the keys of its configuration, and the annotations and ConfigMap keys of
[ingress-nginx](ingress-nginx.md). [`steerway migrate`](commands.md#migrate) says which of them matter for your objects.

A field stands for all below it that have no row of their own. Each annotation starts with `nginx.ingress.kubernetes.io/`.

| support | meaning |
| --- | --- |
| yes | It works as it does under its own controller. |
| differs | It takes effect, but not quite in the same way. |
| not needed | It is accepted, and Envoy does not need it. |
| ignored | It is not supported, and restricts no access. |
| fails closed | It is not supported and may restrict access, so the routes answer 500. |
";

pub fn reference_page() -> String {
    let count = |entries: &[Entry]| entries.iter().filter(|entry| entry.support.is_supported()).count();
    let mut page = format!(
        "{INTRODUCTION}\nOf ingress-nginx's {} annotations, {} take effect, and so do {} of the {} keys of its ConfigMap.\n\n\
         | of | name | support | what it does here |\n| --- | --- | --- | --- |\n",
        nginx::ANNOTATIONS.len(),
        count(nginx::ANNOTATIONS),
        count(nginx::CONFIG_KEYS),
        nginx::CONFIG_KEYS.len(),
    );
    for (kind, fields) in fields::KINDS.into_iter().chain([("Contour's configuration", fields::CONFIG_KEYS)])
    {
        page.extend(
            fields.iter().map(|Field { path, support, description }| row(kind, path, *support, description)),
        );
    }
    for (kind, entries) in [("annotation", nginx::ANNOTATIONS), ("ConfigMap", nginx::CONFIG_KEYS)] {
        let of_entry = |entry: &Entry| {
            row(kind, entry.name, entry.support, &format!("{} {}", entry.description, entry.instead))
        };
        page.extend(entries.iter().map(of_entry));
    }
    page
}

fn row(kind: &str, name: &str, support: Support, description: &str) -> String {
    let support = match support {
        Support::Same => "yes",
        Support::Differs => "differs",
        Support::WithoutEffect => "not needed",
        Support::Ignored => "ignored",
        Support::FailsClosed => "fails closed",
    };
    format!("| {kind} | `{name}` | {support} | {} |\n", description.trim_end().replace('|', "\\|"))
}

//! Every key of the format. The reader takes no other, and the JSON Schema is made from these.

mod filter;
mod proxy;
mod route;
mod schema;
mod service;

use std::ops::RangeInclusive;

pub(super) use self::filter::*;
pub(super) use self::proxy::*;
pub(super) use self::route::*;
pub(crate) use self::schema::schema;
pub(super) use self::service::*;

/// A map with fixed keys.
pub(super) struct Shape {
    /// Its name in the schema.
    id: &'static str,
    /// What a fault calls it.
    pub(super) called: &'static str,
    keys: &'static [Key],
}

struct Key {
    name: &'static str,
    kind: Kind,
    about: &'static str,
    is_required: bool,
}

enum Kind {
    Text,
    Boolean,
    Duration,
    Number(RangeInclusive<u32>),
    Numbers(&'static [u16]),
    Percent,
    Word(fn() -> Vec<&'static str>),
    List(&'static Kind),
    /// Its keys are names that the user chooses.
    Named(&'static Kind),
    Map(&'static Shape),
    Either(&'static [Kind]),
    /// One of Envoy's own messages.
    Resource,
}

impl Shape {
    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.keys.iter().map(|key| key.name)
    }
}

const fn key(name: &'static str, kind: Kind, about: &'static str) -> Key {
    Key { name, kind, about, is_required: false }
}

const fn required(name: &'static str, kind: Kind, about: &'static str) -> Key {
    Key { name, kind, about, is_required: true }
}

fn words<T>(choices: &[(&'static str, T)]) -> Vec<&'static str> {
    choices.iter().map(|(word, _)| *word).collect()
}

pub(super) const TOP_LEVEL: Shape = Shape {
    id: "file",
    called: "the top level",
    keys: &[
        key("version", Kind::Number(1..=1), "The version of the format. Default: 1."),
        key("services", Kind::Named(&Kind::Map(&SERVICE)), "Sets of backends, by name."),
        key(
            "proxies",
            Kind::Named(&Kind::Map(&PROXY)),
            "What each Envoy started with `--proxy NAME` serves.",
        ),
        key("resources", Kind::List(&Kind::Resource), "Resources in Envoy's own format, for every proxy."),
        key("version_info", Kind::Text, "Ignored, so that Envoy's own files can be used as they are."),
    ],
};

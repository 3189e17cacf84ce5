//! Every annotation and ConfigMap key that ingress-nginx documents, and what Steerway makes of it.

mod annotations;
mod config_keys;

pub use self::annotations::ANNOTATIONS;
pub use self::config_keys::CONFIG_KEYS;

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// Without the prefix.
    pub name: &'static str,
    pub support: Support,
    /// One sentence on what it does here, or on how it differs.
    pub description: &'static str,
    /// For one that is not supported: what to write instead. Empty for the others.
    pub instead: &'static str,
    pub(super) guards: Guards,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Support {
    /// As under ingress-nginx.
    Same,
    /// It takes effect, but at least some values do not do quite the same.
    Differs,
    /// It tunes nginx in a way that Envoy does not need.
    WithoutEffect,
    /// It is not supported, and restricts no access.
    Ignored,
    /// It is not supported, and the routes answer 500.
    FailsClosed,
}

/// What answers 500 if the value cannot be honoured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum Guards {
    #[default]
    Nothing,
    Routes,
    /// Also the paths of the host's other Ingresses.
    Host,
}

impl Support {
    pub fn is_supported(self) -> bool {
        matches!(self, Self::Same | Self::Differs)
    }
}

impl Entry {
    const fn new(name: &'static str, support: Support, description: &'static str) -> Self {
        Self { name, support, description, instead: "", guards: Guards::Nothing }
    }

    const fn guard(self) -> Self {
        Self { guards: Guards::Routes, ..self }
    }

    const fn host_guard(self) -> Self {
        Self { guards: Guards::Host, ..self }
    }
}

const fn same(name: &'static str, description: &'static str) -> Entry {
    Entry::new(name, Support::Same, description)
}

const fn differs(name: &'static str, description: &'static str) -> Entry {
    Entry::new(name, Support::Differs, description)
}

const fn without_effect(name: &'static str, description: &'static str) -> Entry {
    Entry::new(name, Support::WithoutEffect, description)
}

const fn ignored(name: &'static str, description: &'static str, instead: &'static str) -> Entry {
    Entry { instead, ..Entry::new(name, Support::Ignored, description) }
}

const fn fails_closed(name: &'static str, description: &'static str, instead: &'static str) -> Entry {
    Entry { instead, ..Entry::new(name, Support::FailsClosed, description) }.guard()
}

/// The tables are sorted by name.
pub(super) fn find(table: &'static [Entry], name: &str) -> Option<&'static Entry> {
    table.get(table.binary_search_by_key(&name, |entry| entry.name).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_table_is_sorted_and_says_what_to_write_instead() {
        for table in [ANNOTATIONS, CONFIG_KEYS] {
            assert!(table.is_sorted_by(|a, b| a.name < b.name));
            for entry in table {
                let needs_advice = matches!(entry.support, Support::Ignored | Support::FailsClosed);
                assert_eq!(entry.instead.ends_with('.'), needs_advice, "{}", entry.name);
                assert!(entry.description.ends_with('.'), "{}", entry.name);
            }
        }
    }
}

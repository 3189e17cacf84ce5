//! What is known of a source without running it, which is all that `check` has.

use steerway_util::Name;

#[derive(Debug)]
pub struct SourceKind {
    /// In status and metrics, such as `kubernetes`.
    pub name: &'static str,
    /// In sentences, such as `Kubernetes`.
    pub title: &'static str,
    /// Whether its patches win, key by key, over those of the source that owns a name.
    pub is_override: bool,
    /// Whether it may define proxies.
    pub has_proxies: bool,
    /// Whether its services have guards, which apply even where an override replaces their endpoints.
    pub has_guards: bool,
    /// Whether a service of this name is the source's to provide, now or later.
    pub owns: fn(&str) -> bool,
    /// The name in lower case of the whole service, for a name that may select some of its endpoints. Such a
    /// name inherits the protocol and TLS that are set for the whole.
    pub parent_name: fn(&str) -> Option<Name>,
    /// How to fix an unknown service name that looks like one of this source's.
    pub fix_for_unknown: fn(&str) -> Option<&'static str>,
}

impl SourceKind {
    /// A source that owns no names.
    pub const fn new(name: &'static str, title: &'static str) -> Self {
        Self {
            name,
            title,
            is_override: false,
            has_proxies: false,
            has_guards: false,
            owns: |_| false,
            parent_name: |_| None,
            fix_for_unknown: |_| None,
        }
    }
}

/// The kinds of source that the program has, by whether this run reads them.
#[derive(Debug, Clone, Default)]
pub struct EnabledSources {
    enabled: Vec<&'static SourceKind>,
    disabled: Vec<&'static SourceKind>,
}

impl EnabledSources {
    /// Each kind comes with whether it is enabled.
    pub fn new(kinds: impl IntoIterator<Item = (&'static SourceKind, bool)>) -> Self {
        let mut sources = Self::default();
        for (kind, is_enabled) in kinds {
            let list = if is_enabled { &mut sources.enabled } else { &mut sources.disabled };
            list.push(kind);
        }
        sources
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static SourceKind> {
        self.enabled.iter().copied()
    }

    pub fn owner_of(&self, service: &str) -> Option<&'static SourceKind> {
        self.iter().find(|kind| (kind.owns)(service))
    }

    /// A disabled source that would own the name is asked first.
    pub fn fix_for_unknown(&self, service: &str) -> Option<&'static str> {
        let owner = self.disabled.iter().filter(|kind| (kind.owns)(service));
        owner.chain(&self.enabled).chain(&self.disabled).find_map(|kind| (kind.fix_for_unknown)(service))
    }
}

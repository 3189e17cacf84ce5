//! How much a root may include. The limits count each route and include as often as it is reached.
//!
//! What is followed in vain takes time too. It counts only for the namespace that the root's include names, so one
//! tenant's refused includes take nothing from another's.

use std::collections::HashMap;

use super::objects::key_of;
use crate::ingress::lookup::Lookup;
use crate::ingress::output::Dependency;
use crate::object::ObjectKey;

pub(super) const MAX_DEPTH: usize = 32;
const MAX_FOR_AN_INCLUDE: usize = 10_000;
const FOR_ALL_INCLUDES: Limits = Limits { of_root: 25_000, of_namespace: 200_000 };
const FOR_ANOTHER_NAMESPACE: Limits = Limits { of_root: 10_000, of_namespace: 50_000 };

/// For one root, and for all roots of a namespace.
#[derive(Clone, Copy)]
struct Limits {
    of_root: usize,
    of_namespace: usize,
}

/// What is left for one include of a root, by the tightest limit.
pub(super) struct Allowance {
    pub(super) size: usize,
    pub(super) depends_on_other_roots: bool,
    limit: usize,
    /// What that limit is for.
    scope: &'static str,
}

impl Allowance {
    pub(super) fn of(root: &ObjectKey, included: &ObjectKey, lookup: &Lookup<'_>) -> Self {
        let namespace = &included.namespace;
        let share = if root.namespace == *namespace { FOR_ALL_INCLUDES } else { FOR_ANOTHER_NAMESPACE };
        let (own, others) = (&lookup.output.usage, &lookup.used);
        let left = |limit: usize, used, depends_on_other_roots, scope| Self {
            size: limit.saturating_sub(used),
            depends_on_other_roots,
            limit,
            scope,
        };
        let wider = [
            left(share.of_root, own.followed(namespace), false, "a root's includes of that namespace"),
            left(FOR_ALL_INCLUDES.of_root, own.included_routes, false, "a root's includes"),
            left(
                share.of_namespace,
                own.followed(namespace) + others.followed(namespace),
                true,
                "the includes of that namespace in all roots of one namespace",
            ),
            left(
                FOR_ALL_INCLUDES.of_namespace,
                own.included_routes + others.included_routes,
                true,
                "the includes in all roots of one namespace",
            ),
        ];
        let tighter = |a: Self, b: Self| if b.size < a.size { b } else { a };
        wider.into_iter().fold(left(MAX_FOR_AN_INCLUDE, 0, false, "one include of a root"), tighter)
    }

    /// Whether no other include has made it smaller.
    pub(super) fn is_whole(&self) -> bool {
        self.size == MAX_FOR_AN_INCLUDE
    }

    pub(super) fn cause(&self) -> String {
        let Self { limit, scope, .. } = self;
        format!("{scope} may lead to at most {limit} routes and includes, nested {MAX_DEPTH} deep")
    }
}

pub(super) struct Estimate {
    /// The routes and includes that it leads to. With a cycle, they may be more.
    pub(super) size: usize,
    /// Those that were read to tell.
    pub(super) read: usize,
}

/// Reads each HTTPProxy once, so includes that multiply are refused at the cost of their text.
pub(super) fn estimate(included: &ObjectKey, limit: usize, lookup: &mut Lookup<'_>) -> Estimate {
    let mut estimator = Estimator { lookup, sizes: HashMap::new(), read: 0, limit };
    Estimate { size: estimator.size_of(included.clone(), 1), read: estimator.read }
}

struct Estimator<'l, 'a> {
    lookup: &'l mut Lookup<'a>,
    sizes: HashMap<ObjectKey, usize>,
    read: usize,
    limit: usize,
}

impl Estimator<'_, '_> {
    fn size_of(&mut self, key: ObjectKey, depth: usize) -> usize {
        if let Some(&size) = self.sizes.get(&key) {
            return size;
        }
        self.lookup.depend_on(Dependency::HttpProxy(key.clone()));
        let proxy = self.lookup.referents.contour.proxy(&key);
        let Some(proxy) = proxy.filter(|proxy| proxy.body.host.is_none()) else { return 0 };
        let mut size = proxy.body.weight;
        if self.read + size > self.limit || depth > MAX_DEPTH {
            return usize::MAX;
        }
        self.read += size;
        // An include that closes a cycle leads nowhere.
        self.sizes.insert(key.clone(), 0);
        for include in &proxy.body.spec.fields.includes {
            size = size
                .saturating_add(self.size_of(key_of(proxy, &include.namespace, &include.name), depth + 1));
            if size > self.limit {
                break;
            }
        }
        self.sizes.insert(key, size);
        size
    }
}

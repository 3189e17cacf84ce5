//! Follows a root's includes. A cycle, or an include that multiplies past the limit, is refused alone.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::conditions::{Inherited, RouteMatch};
use super::include_limits::{self, Allowance, MAX_DEPTH};
use super::objects::{HttpProxy, key_of};
use super::report::Problem;
use super::wire;
use crate::ingress::lookup::Lookup;
use crate::ingress::output::Dependency;
use crate::object::{Object, ObjectKey};

pub(super) type Proxy = Arc<Object<HttpProxy>>;

/// One use of an HTTPProxy.
pub(super) struct Included {
    pub(super) proxy: Proxy,
    pub(super) inherited: Inherited,
    /// Whether an include above it is not valid. Its routes then answer 500, and `inherited` may be too wide.
    pub(super) is_closed: bool,
    /// The position of the first of those that it includes, at any depth, or else its own.
    pub(super) first_below: usize,
}

/// An include that is followed.
struct Step<'p> {
    include: &'p wire::Include,
    inherited: Inherited,
    is_closed: bool,
}

/// An include that leads nowhere. Its requests must not go to a wider route.
pub(super) struct Broken {
    pub(super) proxy: Proxy,
    pub(super) matches: RouteMatch,
    pub(super) status: u16,
}

#[derive(Default)]
pub(super) struct Expansion {
    /// Each after those that it includes.
    pub(super) included: Vec<Included>,
    pub(super) broken: Vec<Broken>,
}

struct TooLarge;

struct Walk<'l, 'a> {
    lookup: &'l mut Lookup<'a>,
    expansion: Expansion,
    /// From the root to the HTTPProxy in hand.
    path: Vec<Proxy>,
    /// What the root's include in hand has led to.
    spent: usize,
    limit: usize,
}

pub(super) fn expand(root: &Proxy, lookup: &mut Lookup<'_>) -> Expansion {
    let mut walk =
        Walk { lookup, expansion: Expansion::default(), path: vec![root.clone()], spent: 0, limit: 0 };
    for step in walk.steps(root, &Inherited::default(), false) {
        walk.follow_from_root(root, &step);
    }
    walk.expansion.included.push(Included {
        proxy: root.clone(),
        inherited: Inherited::default(),
        is_closed: false,
        first_below: 0,
    });
    walk.expansion
}

/// The HTTPProxy that the last of `path` includes. `error_type` is that of its problem.
pub(super) fn target(
    path: &[Proxy],
    key: ObjectKey,
    error_type: &'static str,
    lookup: &mut Lookup<'_>,
) -> Option<Proxy> {
    let from = path.last()?;
    lookup.depend_on(Dependency::HttpProxy(key.clone()));
    let (reason, message) = match lookup.referents.contour.proxy(&key) {
        None => {
            ("IncludeNotFound", format!("include {key} not found: it does not exist, or has another class"))
        }
        Some(target) if target.body.host.is_some() => (
            "RootIncludesRoot",
            format!("the root HTTPProxy {key} cannot be included; remove its virtualhost"),
        ),
        Some(target) if path.iter().any(|earlier| earlier.key == key) => {
            let keys: Vec<_> = path.iter().chain([target]).map(|proxy| proxy.key.to_string()).collect();
            let message = format!("include creates an include cycle: {}", keys.join(" -> "));
            lookup.report(target).error(Problem::new(error_type, "IncludeCreatesCycle", &message));
            ("IncludeCreatesCycle", message)
        }
        Some(target) => return Some(target.clone()),
    };
    lookup.report(from).error(Problem::new(error_type, reason, message));
    None
}

impl Walk<'_, '_> {
    fn steps<'p>(&mut self, proxy: &'p Proxy, above: &Inherited, is_closed: bool) -> Vec<Step<'p>> {
        let spec = &proxy.body.spec;
        let mut seen = BTreeSet::new();
        let mut steps = Vec::new();
        for (index, include) in spec.fields.includes.iter().enumerate() {
            let inherited = match spec.unknown_below(&format!("includes[{index}]")).or(spec.unknown_at_top())
            {
                Some(field) => Err(Problem::new("SpecError", "UnknownField", &field.message)),
                None => above.with_include(&include.conditions),
            };
            let problem = match inherited {
                Ok(all) if Inherited::of_include(&include.conditions).is_none_or(|own| seen.insert(own)) => {
                    steps.push(Step { include, inherited: all, is_closed });
                    continue;
                }
                Ok(_) => Problem::new(
                    "IncludeError",
                    "DuplicateMatchConditions",
                    "an earlier include has the same conditions",
                )
                .within(format_args!("includes[{index}] is ignored")),
                // The requests of its routes must not go to wider ones.
                Err(problem) => {
                    steps.push(Step {
                        include,
                        inherited: above.widest(&include.conditions),
                        is_closed: true,
                    });
                    problem.within(format_args!("the routes of includes[{index}] answer 500"))
                }
            };
            self.lookup.report(proxy).error(problem);
        }
        steps
    }

    fn follow_from_root(&mut self, root: &Proxy, step: &Step<'_>) {
        let key = key_of(root, &step.include.namespace, &step.include.name);
        let allowance = Allowance::of(&root.key, &key, self.lookup);
        let (included, broken) = (self.expansion.included.len(), self.expansion.broken.len());
        let estimate = include_limits::estimate(&key, allowance.size, self.lookup);
        (self.spent, self.limit) = (0, allowance.size);
        let is_served = estimate.size <= allowance.size && self.follow(root, step).is_ok();
        let usage = &mut self.lookup.output.usage;
        usage.add_followed(&key.namespace, self.spent.max(estimate.read));
        if is_served {
            usage.included_routes += self.spent;
            return;
        }
        self.path.truncate(1);
        self.expansion.included.truncate(included);
        self.expansion.broken.truncate(broken);
        self.expansion.broken.push(Broken {
            proxy: root.clone(),
            matches: step.inherited.everything(),
            status: 500,
        });
        self.lookup.output.is_over_limit |= allowance.depends_on_other_roots;
        let message = format!("the include of {key} answers 500, since {}", allowance.cause());
        let problem = Problem::new("IncludeError", "IncludeTooLarge", message);
        // The owner of the included HTTPProxy may be the only one who can fix it.
        if allowance.is_whole()
            && let Some(included) = self.lookup.referents.contour.proxy(&key)
        {
            self.lookup.report(included).error(problem.clone());
        }
        self.lookup.report(root).error(problem);
    }

    fn follow(&mut self, from: &Proxy, step: &Step<'_>) -> Result<(), TooLarge> {
        let &Step { include, ref inherited, is_closed } = step;
        let key = key_of(from, &include.namespace, &include.name);
        let Some(proxy) = target(&self.path, key, "IncludeError", self.lookup) else {
            if !include.conditions.is_empty() {
                self.expansion.broken.push(Broken {
                    proxy: from.clone(),
                    matches: inherited.everything(),
                    status: 502,
                });
            }
            return Ok(());
        };
        if self.spent + proxy.body.weight > self.limit || self.path.len() > MAX_DEPTH {
            return Err(TooLarge);
        }
        // One whose routes all answer 500 stays orphaned.
        if !is_closed {
            self.lookup.report(&proxy);
        }
        self.spent += proxy.body.weight;
        self.path.push(proxy.clone());
        let first_below = self.expansion.included.len();
        for step in self.steps(&proxy, inherited, is_closed) {
            self.follow(&proxy, &step)?;
        }
        self.path.pop();
        self.expansion.included.push(Included {
            proxy,
            inherited: inherited.clone(),
            is_closed,
            first_below,
        });
        Ok(())
    }
}

//! Weighs the findings against what the old controller does with the same objects.

use std::collections::{HashMap, HashSet};

use super::candidates::Candidate;
use super::classes::{ClassGroup, EXTERNAL_NAMES, SHARED_HOSTS};
use super::controllers::OldController;
use super::findings::FindingsByObject;
use super::report::{Effect, Finding};
use crate::ingress::annotations;
use crate::manifests::ManifestId;
use crate::nginx;

/// Contour refuses an HTTPProxy for these too. Other reasons may come from a stricter check here, or from the flags.
const SHARED_WITH_CONTOUR: [&str; 12] = [
    "AmbiguousReplacement",
    "DelegationNotPermitted",
    "DuplicateMatchConditions",
    "DuplicateReplacement",
    "FallbackNotDelegated",
    "IncludeCreatesCycle",
    "IncludeNotFound",
    "MustHavePrefix",
    "NothingDefined",
    "RootIncludesRoot",
    "RootProxyNotAllowedInNamespace",
    "TLSMustBeConfigured",
];

/// What the HTTPProxies of a group say of each other.
struct Relations<'g> {
    roots_by_fqdn: HashMap<&'g str, usize>,
    /// Those that a root leads to.
    included: HashSet<&'g ManifestId>,
}

impl<'g> Relations<'g> {
    fn new(group: &'g ClassGroup) -> Self {
        let by_id: HashMap<_, _> =
            group.members.iter().map(|(_, candidate)| (&candidate.id, candidate)).collect();
        let mut roots_by_fqdn = HashMap::new();
        let mut pending = Vec::new();
        for candidate in by_id.values() {
            if let Some(fqdn) = &candidate.fqdn {
                *roots_by_fqdn.entry(&**fqdn).or_default() += 1;
                pending.extend(&candidate.includes);
            }
        }
        let mut included = HashSet::new();
        while let Some(id) = pending.pop() {
            if included.insert(id) {
                pending.extend(by_id.get(id).into_iter().flat_map(|candidate| &candidate.includes));
            }
        }
        Self { roots_by_fqdn, included }
    }

    fn shares_its_fqdn(&self, candidate: &Candidate) -> bool {
        candidate
            .fqdn
            .as_deref()
            .and_then(|fqdn| self.roots_by_fqdn.get(fqdn))
            .is_some_and(|&roots| roots > 1)
    }
}

pub(super) fn complete(group: &ClassGroup, by_object: &mut FindingsByObject) {
    let relations = Relations::new(group);
    for (_, candidate) in &group.members {
        let Some(findings) = by_object.get_mut(&candidate.id) else { continue };
        for finding in findings.iter_mut() {
            name_annotations(finding, candidate);
            weigh(finding, candidate, group.controller, &relations);
        }
        add_newly_applied(candidate, group.controller, findings);
        let is_outranked = findings.iter().any(|finding| finding.reason == "DuplicateVhost");
        if group.controller == OldController::Contour && relations.shares_its_fqdn(candidate) && !is_outranked
        {
            let message = "it is served as the oldest root of its fqdn, where Contour serves none of them";
            let fix = Some("delete the other roots, or give them other hosts".into());
            findings.push(Finding { fix, ..Finding::new(Effect::Differs, "OldestRoot", message) });
        }
        if !group.can_be_served() {
            let message = "its class is not a name that --ingress-class takes";
            let fix = Some("name a class of lower-case letters, digits, `-` and `.`".into());
            findings.push(Finding { fix, ..Finding::new(Effect::Refused, "InvalidClass", message) });
        }
    }
}

fn name_annotations(finding: &mut Finding, candidate: &Candidate) {
    let words: HashSet<_> =
        finding.message.split(' ').map(|word| word.trim_matches([',', ':', ';', '`'])).collect();
    finding.annotations =
        candidate.annotations.iter().filter(|key| words.contains(key.as_str())).cloned().collect();
}

fn weigh(finding: &mut Finding, candidate: &Candidate, controller: OldController, relations: &Relations<'_>) {
    let was_ignored =
        !finding.annotations.is_empty() && finding.annotations.iter().all(|key| controller.ignores(key));
    let is_ignored = matches!(&*finding.reason, "UnsupportedAnnotation" | "InvalidAnnotation");
    if finding.effect == Effect::Differs && is_ignored && was_ignored {
        finding.effect = Effect::Note;
    }
    // Shared hosts would not let two roots have one fqdn.
    let is_second_root = finding.reason == "DuplicateVhost" && relations.shares_its_fqdn(candidate);
    if !is_second_root {
        finding.flag = [SHARED_HOSTS, EXTERNAL_NAMES].into_iter().find(|flag| finding.message.contains(flag));
    }
    if finding.effect != Effect::Refused {
        return;
    }
    let is_orphaned = finding.reason == "Orphaned";
    let has_a_root = relations.included.contains(&candidate.id);
    finding.already_broken = is_second_root
        || (is_orphaned && !has_a_root)
        || SHARED_WITH_CONTOUR.contains(&&*finding.reason)
        || names_a_missing_referent(finding);
    let fix = if is_orphaned && has_a_root {
        "fix the HTTPProxy that includes it"
    } else if is_orphaned {
        "include it from a root of the same class, or delete it"
    } else if is_second_root {
        "include its routes from the older root, and remove its virtualhost"
    } else if was_ignored {
        "remove the annotation, which the old controller ignores"
    } else if finding.message.contains("Steerway does not enforce") {
        "put the rule in a RoutePolicy, and then remove the annotation"
    } else if finding.already_broken && names_a_missing_referent(finding) {
        "create what is missing, or correct the reference"
    } else if finding.reason == "Conflict" && finding.flag.is_none() {
        "keep it in only one place"
    } else {
        return;
    };
    finding.fix = Some(fix.into());
}

fn names_a_missing_referent(finding: &Finding) -> bool {
    // What a flag names is the user's to give, and the old controller has it.
    (finding.is_about_a_missing_object() || finding.message.contains("has no TCP port"))
        && !finding.message.contains(" --")
}

/// Steerway reads the annotations of both controllers, whatever the class.
fn add_newly_applied(candidate: &Candidate, controller: OldController, findings: &mut Vec<Finding>) {
    for key in candidate.annotations.iter().filter(|key| controller.ignores(key)) {
        let is_applied = nginx::is_known(key)
            || annotations::is_supported(key)
            || key == "kubernetes.io/ingress.allow-http";
        if is_applied && !findings.iter().any(|finding| finding.annotations.contains(key)) {
            let message = format!("the annotation {key} takes effect, where {controller} ignores it");
            findings.push(Finding {
                fix: Some("remove it, unless you want that".into()),
                annotations: vec![key.clone()],
                ..Finding::new(Effect::Differs, "NewlyApplied", message)
            });
        }
    }
}

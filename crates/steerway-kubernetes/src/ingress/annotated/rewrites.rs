//! The path and the host that a rule's backend gets, and the responses that take the backend's place.

use steerway_model::{Action, DirectResponse, Redirect, regexes};
use steerway_policy::redirects::RedirectUrl;
use steerway_policy::rewrite::{RegexRewrite, Rewrite};
use steerway_policy::{Part, Policy, Variable};

use super::{Refusal, RuleBuilder};
use crate::ingress::claims::Claim;
use crate::nginx::redirects::{FixedResponse, NewPath, TargetKind};
use crate::nginx::values;

pub(super) fn is_redirect(action: &Action) -> bool {
    matches!(action, Action::Redirect(_) | Action::Respond(DirectResponse { status: 300..=399, .. }))
}

/// The claim's `rewrite-target`, if it changes anything. A default backend is never rewritten.
fn target_of<'a>(claim: &Claim<'a>) -> Option<&'a TargetKind> {
    let target = claim.ingress.body.nginx().rewrite.as_ref()?;
    (target.written != claim.rule?.path.text_or_root()).then_some(&target.kind)
}

/// The regex matches each whole path of the rule, so the target replaces all of it.
fn regex_rewrite(claim: &Claim<'_>, path: &NewPath) -> Option<RegexRewrite> {
    let regex = claim.rule?.path.as_regex().ok()?;
    Some(RegexRewrite { pattern: regex.whole.clone(), substitution: path.substitution(regex.groups) })
}

/// The path that the claim's backend gets for this one.
pub(super) fn rewritten(claim: &Claim<'_>, path: &str) -> String {
    let Some(TargetKind::Path(new)) = target_of(claim) else { return path.into() };
    let Some(RegexRewrite { pattern, substitution }) = regex_rewrite(claim, new) else { return path.into() };
    regexes::replace_all(&pattern, path, &substitution)
}

impl RuleBuilder<'_, '_> {
    /// `None` for a rule that forwards.
    pub(super) fn fixed_response(&mut self) -> Result<Option<Action>, Refusal> {
        let (status, url) = match (&self.own.response, target_of(self.claim)) {
            (Some(FixedResponse::Text(status, body)), _) => {
                return Ok(Some(Action::Respond(DirectResponse { status: *status, body: body.clone() })));
            }
            (Some(FixedResponse::Redirect(status, url)), _) => (*status, url),
            (None, Some(TargetKind::Url(url))) => (302, url),
            (None, Some(TargetKind::UrlWithGroups { scheme, authority, path })) => {
                let no_regex = || Refusal::of("rewrite-target")("the path is no regex".into());
                RedirectUrl::Path(regex_rewrite(self.claim, path).ok_or_else(no_regex)?)
                    .attach(&mut self.policies);
                let (host, port) = authority.clone().unzip();
                return Ok(Some(Action::Redirect(Redirect {
                    scheme: *scheme,
                    host,
                    port: port.flatten(),
                    path: None,
                    status: 302,
                })));
            }
            (None, None | Some(TargetKind::Path(_))) => return Ok(None),
        };
        RedirectUrl::Whole(url.at(self.place)).attach(&mut self.policies);
        Ok(Some(Action::respond(status)))
    }

    pub(super) fn add_rewrites(&mut self) {
        let regex = match target_of(self.claim) {
            Some(TargetKind::Path(path)) => regex_rewrite(self.claim, path),
            _ => None,
        };
        Rewrite { host: self.backend_host(), path: None, regex }.attach(&mut self.policies);
    }

    fn backend_host(&mut self) -> Option<String> {
        let template = self.own.backend_host.as_ref()?.at(self.place);
        match template.parts() {
            [Part::Text(text)] if values::authority(text).is_ok() => return Some(text.clone()),
            [Part::Variable(Variable::Host)] => {}
            [Part::Variable(Variable::Header(name))] if name == ":authority" => {}
            _ => {
                let effect = "is ignored: write a host and perhaps a port, with no variable of the request";
                self.warn("InvalidAnnotation", "upstream-vhost", effect);
            }
        }
        None
    }
}

//! The routes of a service-router, and the matches that intentions share with them.

use std::collections::BTreeMap;

use serde_json::Value;
use steerway_model::validate::re2;
use steerway_model::{
    Action, Backend, Comparison, Condition, Match, Origin, PathMatch, PathRewrite, Policies, Route, Subject,
    Test, TextMatch,
};
use steerway_policy::Policy;
use steerway_policy::headers::{HeaderChange, HeaderEdit, MAX_EDITS, RequestHeaders, ResponseHeaders};
use steerway_policy::retry::{Retry, RetryOn};
use steerway_policy::rewrite::Rewrite;
use steerway_policy::timeout::Timeout;
use steerway_util::text::printable;

use super::chain::{consul_structs, duration};

consul_structs! {
    RouteDefinition { r#match: RouteMatch, destination: Destination }
    RouteMatch { #[serde(rename = "HTTP")] http: HttpMatch }
    HttpMatch {
        path_exact: String,
        path_prefix: String,
        path_regex: String,
        case_insensitive: bool,
        header: Vec<ValueCondition>,
        query_param: Vec<ValueCondition>,
        methods: Vec<String>,
    }
    ValueCondition {
        name: String,
        exact: String,
        prefix: String,
        suffix: String,
        contains: String,
        regex: String,
        ignore_case: bool,
        invert: bool,
    }
    Destination {
        prefix_rewrite: String,
        request_timeout: Value,
        num_retries: u32,
        retry_on: Vec<String>,
        retry_on_status_codes: Vec<u32>,
        request_headers: HeaderModifiers,
        response_headers: HeaderModifiers,
    }
    HeaderChanges { request_headers: HeaderModifiers, response_headers: HeaderModifiers }
    HeaderModifiers { add: BTreeMap<String, String>, set: BTreeMap<String, String>, remove: Vec<String> }
}

/// The first of these that is set.
fn first_set<const N: usize>(
    fields: [(&String, Comparison); N],
    ignores_case: bool,
) -> Result<Option<TextMatch>, String> {
    let Some((text, comparison)) = fields.into_iter().find(|(text, _)| !text.is_empty()) else {
        return Ok(None);
    };
    if comparison == Comparison::Regex {
        re2::check(text)?;
    }
    Ok(Some(TextMatch { comparison, text: text.clone(), ignores_case }))
}

impl HttpMatch {
    pub(super) fn path(&self) -> Result<Option<TextMatch>, String> {
        use Comparison::{Exact, Prefix, Regex};
        first_set([(&self.path_exact, Exact), (&self.path_prefix, Prefix), (&self.path_regex, Regex)], false)
    }

    pub(super) fn headers(&self) -> Result<Vec<Condition>, String> {
        let of_header = |own: &ValueCondition| {
            let name = own.name.to_ascii_lowercase();
            let is_valid = http::HeaderName::try_from(name.strip_prefix(':').unwrap_or(&name)).is_ok();
            let subject = is_valid
                .then_some(Subject::Header(name))
                .ok_or("it matches a header whose name is not valid")?;
            Ok(Condition { subject, test: own.test()? })
        };
        self.header.iter().map(of_header).collect()
    }

    fn to_match(&self) -> Result<Match, String> {
        let path = self.path()?.map(|TextMatch { comparison, text, .. }| match comparison {
            Comparison::Exact => PathMatch::Exact(text),
            Comparison::Regex => PathMatch::Regex(text),
            _ => PathMatch::Prefix(text),
        });
        let mut conditions = self.headers()?;
        for parameter in &self.query_param {
            conditions.push(Condition {
                subject: Subject::Parameter(parameter.name.clone()),
                test: parameter.test()?,
            });
        }
        let methods = first_set([(&self.methods.join("|"), Comparison::Regex)], false)?;
        conditions.extend(
            methods.map(|any| Condition {
                subject: Subject::Header(":method".into()),
                test: Test::Matches(any),
            }),
        );
        Ok(Match { path: path.unwrap_or_default(), conditions, ..Match::default() })
    }
}

impl ValueCondition {
    fn test(&self) -> Result<Test, String> {
        use Comparison::{Contains, Exact, Prefix, Regex, Suffix};
        let Self { exact, prefix, suffix, contains, regex, .. } = self;
        let fields =
            [(exact, Exact), (prefix, Prefix), (suffix, Suffix), (contains, Contains), (regex, Regex)];
        Ok(match (first_set(fields, self.ignore_case)?, self.invert) {
            (Some(text), false) => Test::Matches(text),
            (Some(text), true) => Test::Differs(text),
            (None, false) => Test::Present,
            (None, true) => Test::Absent,
        })
    }
}

impl RouteDefinition {
    /// A route that cannot be followed answers 500. If its match is the cause, it does so for all later routes too.
    pub(super) fn to_route(
        &self,
        service: &str,
        index: usize,
        backends: Vec<Backend>,
        remarks: &mut Vec<String>,
    ) -> Route {
        let name = format!("{service}/route/{index}").into();
        let closed = Route::new(
            name,
            Origin::object("Consul's discovery chain"),
            Match::default(),
            Action::FAIL_CLOSED,
        );
        if self.r#match.http.case_insensitive {
            remarks.push(format!("its route {} does not support CaseInsensitive", index + 1));
        }
        let (matches, policies) = match self.r#match.http.to_match() {
            Ok(matches) => (matches, self.destination.to_policies()),
            Err(cause) => (Match::default(), Err(cause)),
        };
        match policies {
            Ok(policies) if !backends.is_empty() => {
                Route { matches, action: Action::Forward(backends), policies, ..closed }
            }
            failed => {
                remarks.extend(
                    failed
                        .err()
                        .map(|cause| format!("its route {} answers 500: {}", index + 1, printable(&cause))),
                );
                Route { matches, ..closed }
            }
        }
    }
}

impl Destination {
    fn to_policies(&self) -> Result<Policies, String> {
        let changes = HeaderChanges {
            request_headers: self.request_headers.clone(),
            response_headers: self.response_headers.clone(),
        };
        let mut policies = changes.to_policies()?;
        if !self.prefix_rewrite.is_empty() {
            let path = Some(PathRewrite::PrefixText(self.prefix_rewrite.clone()).checked()?);
            Rewrite { path, ..Rewrite::default() }.attach(&mut policies);
        }
        if let Some(timeout) = duration(&self.request_timeout) {
            Timeout(timeout).attach(&mut policies);
        }
        let known = |word: &String| RetryOn::from_envoy(word).filter(|code| !code.is_never_sent());
        let statuses = self.retry_on_status_codes.iter().copied().map(RetryOn::HttpStatus);
        let codes: Vec<_> = statuses.chain(self.retry_on.iter().filter_map(known)).collect();
        if !codes.is_empty() {
            Retry {
                attempts: self.num_retries.clamp(1, Retry::MAX_ATTEMPTS - 1) + 1,
                codes,
                ..Retry::default()
            }
            .attach(&mut policies);
        }
        Ok(policies)
    }
}

impl HeaderChanges {
    pub(super) fn to_policies(&self) -> Result<Policies, String> {
        let mut policies = Policies::default();
        RequestHeaders(self.request_headers.to_edits()?).attach(&mut policies);
        ResponseHeaders(self.response_headers.to_edits()?).attach(&mut policies);
        Ok(policies)
    }
}

impl HeaderModifiers {
    fn to_edits(&self) -> Result<Vec<HeaderEdit>, &'static str> {
        if self.set.len() + self.add.len() + self.remove.len() > MAX_EDITS {
            return Err("change at most 100 headers");
        }
        let set =
            self.set.iter().map(|(name, value)| HeaderEdit::new(name, HeaderChange::Set(value.clone())));
        let add =
            self.add.iter().map(|(name, value)| HeaderEdit::new(name, HeaderChange::Add(value.clone())));
        set.chain(add)
            .chain(self.remove.iter().map(|name| HeaderEdit::new(name, HeaderChange::Remove)))
            .collect()
    }
}

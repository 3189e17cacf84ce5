//! The conditions of includes and routes, and the order in which routes are tried.

use std::cmp::Reverse;

use steerway_model::{Comparison, Condition, Match, PathMatch, Subject, Test, TextMatch, merge_slashes};

use super::report::{OrProblem, Problem};
use super::{values, wire};
use crate::ingress::paths::literal_prefix;

/// The limits for a route together with the includes that lead to it.
const MAX_CONDITIONS: usize = 64;
const MAX_BYTES: usize = 8192;

/// What the includes above a route ask of a request.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Inherited {
    prefix: String,
    /// Sorted.
    conditions: Vec<Condition>,
}

enum Path<'a> {
    Prefix(&'a str),
    Exact(&'a str),
    Regex(&'a str),
}

impl Inherited {
    pub(super) fn is_empty(&self) -> bool {
        self.prefix.len() <= 1 && self.conditions.is_empty()
    }

    pub(super) fn with_include(&self, written: &[wire::MatchCondition]) -> Result<Self, Problem> {
        let prefix = match path(written) {
            Ok(Path::Prefix(prefix)) => Ok(prefix),
            Ok(Path::Exact(_)) => Err("exact conditions are not allowed in an include; use a prefix".into()),
            Ok(Path::Regex(_)) => Err("regex conditions are not allowed in an include; use a prefix".into()),
            Err(cause) => Err(cause),
        };
        let prefix = self.joined(prefix.or_problem("IncludeError", "PathMatchConditionsNotValid")?);
        let inherited = Self { prefix, conditions: self.with_others(written)? };
        check_size(&inherited.prefix, &inherited.conditions)?;
        Ok(inherited)
    }

    /// Every request that the includes lead to.
    pub(super) fn everything(&self) -> Match {
        let path = if self.prefix.is_empty() {
            PathMatch::default()
        } else {
            PathMatch::Prefix(self.prefix.clone())
        };
        Match { path, conditions: self.conditions.clone(), ..Match::default() }
    }

    pub(super) fn with_route(&self, written: &[wire::MatchCondition]) -> Result<Match, Problem> {
        let path = path(written).and_then(|path| self.with_path(path));
        let path = path.or_problem("RouteError", "PathMatchConditionsNotValid")?;
        let conditions = self.with_others(written)?;
        check_size(path.text(), &conditions)?;
        Ok(Match { path, conditions, ..Match::default() })
    }

    /// For conditions that are not valid: what holds for every request that they may have been meant for.
    pub(super) fn widest(&self, written: &[wire::MatchCondition]) -> Self {
        let starts = written.iter().flat_map(|wire::MatchCondition { prefix, exact, regex, .. }| {
            [(prefix, &**prefix), (exact, &**exact), (regex, literal_prefix(regex))]
        });
        let mut starts = starts.filter(|(text, _)| !text.is_empty()).map(|(_, start)| start);
        let first = starts.next().unwrap_or_default().split(char::is_control).next().unwrap_or_default();
        let common = starts.fold(first, |common, other| {
            let differs = common
                .char_indices()
                .find(|(at, c)| !other.get(*at..).is_some_and(|rest| rest.starts_with(*c)));
            differs.map_or(common, |(at, _)| &common[..at])
        });
        let prefix = if common.is_empty() { self.prefix.clone() } else { self.joined(&format!("/{common}")) };
        let conditions = self.with_others(written).unwrap_or_else(|_| self.conditions.clone());
        if check_size(&prefix, &conditions).is_ok() { Self { prefix, conditions } } else { self.clone() }
    }

    /// Like `everything`, as a regex. So it comes before every prefix, as the regex that it stands for would.
    pub(super) fn everything_as_regex(&self) -> Match {
        match values::regex("the path", &format!("{}.*", regex::escape(&self.prefix))) {
            Ok(regex) => Match { path: PathMatch::Regex(regex), ..self.everything() },
            Err(_) => self.everything(),
        }
    }

    fn joined(&self, path: &str) -> String {
        merge_slashes(&format!("{}{path}", self.prefix))
    }

    pub(super) fn joined_regex(&self, regex: &str) -> String {
        match self.prefix.trim_end_matches('/') {
            "" => merge_slashes(regex),
            prefix => format!("{}(?:{})", regex::escape(prefix), merge_slashes(regex)),
        }
    }

    fn with_path(&self, path: Path<'_>) -> Result<PathMatch, String> {
        Ok(match path {
            Path::Prefix("") => self.everything().path,
            Path::Prefix(prefix) => PathMatch::Prefix(self.joined(prefix)),
            Path::Exact(path) => PathMatch::Exact(self.joined(path)),
            Path::Regex(regex) => {
                // Alone, it has no parenthesis that could close the group, and so leave the prefix.
                let regex = self.joined_regex(&values::regex("the path", regex)?);
                PathMatch::Regex(values::regex("the path", &regex)?)
            }
        })
    }

    fn with_others(&self, written: &[wire::MatchCondition]) -> Result<Vec<Condition>, Problem> {
        let mut conditions = self.conditions.clone();
        let mut add = |condition: Result<Option<Condition>, String>, reason| {
            let Some(condition) = condition.or_problem("RouteError", reason)? else { return Ok(()) };
            if conditions.iter().any(|other| contradict(&condition, other)) {
                let message =
                    format!("two conditions on the {} contradict each other; keep one", condition.subject);
                return Err(Problem::new("RouteError", reason, message));
            }
            conditions.push(condition);
            check_size("", &conditions)
        };
        for wire::MatchCondition { header, query_parameter, .. } in written {
            if let Some(header) = header {
                let condition = header_test(header)
                    .map(|test| test.map(|(name, test)| Condition { subject: Subject::Header(name), test }));
                add(condition, "HeaderMatchConditionsNotValid")?;
            }
            if let Some(parameter) = query_parameter {
                add(parameter_condition(parameter).map(Some), "QueryParameterMatchConditionsNotValid")?;
            }
        }
        conditions.sort();
        conditions.dedup();
        Ok(conditions)
    }
}

fn check_size(path: &str, conditions: &[Condition]) -> Result<(), Problem> {
    let texts = conditions.iter().filter_map(|condition| condition.test.text_match());
    let names = conditions
        .iter()
        .map(|Condition { subject: Subject::Header(name) | Subject::Parameter(name), .. }| name);
    let bytes = path.len() + texts.map(|text| &text.text).chain(names).map(String::len).sum::<usize>();
    if conditions.len() <= MAX_CONDITIONS && bytes <= MAX_BYTES {
        return Ok(());
    }
    let message = format!(
        "with those of its includes, it may have {MAX_CONDITIONS} conditions and {MAX_BYTES} bytes of them"
    );
    Err(Problem::new("RouteError", "TooManyConditions", message))
}

fn path(written: &[wire::MatchCondition]) -> Result<Path<'_>, String> {
    let mut paths = written.iter().flat_map(|wire::MatchCondition { prefix, exact, regex, .. }| {
        [(prefix, Path::Prefix(prefix)), (exact, Path::Exact(exact)), (regex, Path::Regex(regex))]
            .into_iter()
            .filter(|(text, _)| !text.is_empty())
    });
    let Some((text, path)) = paths.next() else { return Ok(Path::Prefix("")) };
    if paths.next().is_some() {
        Err("more than one prefix, exact or regex is not allowed in a condition block".into())
    } else if !text.starts_with('/') {
        Err(format!("a path condition must start with /, and `{text}` does not"))
    } else if text.contains(char::is_control) {
        Err("a path condition must not have control characters".into())
    } else {
        Ok(path)
    }
}

/// `None` if it names no test, which Contour takes as no condition.
pub(super) fn header_test(written: &wire::HeaderCondition) -> Result<Option<(String, Test)>, String> {
    let wire::HeaderCondition {
        name,
        present,
        notpresent,
        contains,
        notcontains,
        ignore_case,
        exact,
        notexact,
        regex,
        treat_missing_as_empty,
    } = written;
    let text =
        |comparison, text: &String| TextMatch { comparison, text: text.clone(), ignores_case: *ignore_case };
    let differs = if *treat_missing_as_empty { Test::DiffersOrAbsent } else { Test::Differs };
    let test = if *present {
        Test::Present
    } else if *notpresent {
        Test::Absent
    } else if !contains.is_empty() {
        Test::Matches(text(Comparison::Contains, contains))
    } else if !notcontains.is_empty() {
        differs(text(Comparison::Contains, notcontains))
    } else if !exact.is_empty() {
        Test::Matches(text(Comparison::Exact, exact))
    } else if !notexact.is_empty() {
        differs(text(Comparison::Exact, notexact))
    } else if !regex.is_empty() {
        let regex = values::regex(&format!("the header {name}"), regex)?;
        Test::Matches(TextMatch { ignores_case: false, ..text(Comparison::Regex, &regex) })
    } else {
        return Ok(None);
    };
    Ok(Some((values::header_name(name)?, test)))
}

fn parameter_condition(written: &wire::ParameterCondition) -> Result<Condition, String> {
    const MAX_NAME_BYTES: usize = 1024;

    let wire::ParameterCondition { name, exact, prefix, suffix, regex, contains, ignore_case, present } =
        written;
    let regex = &if regex.is_empty() {
        String::new()
    } else {
        values::regex(&format!("the parameter {name}"), regex)?
    };
    let texts = [
        (Comparison::Exact, exact),
        (Comparison::Prefix, prefix),
        (Comparison::Suffix, suffix),
        (Comparison::Regex, regex),
        (Comparison::Contains, contains),
    ];
    let tests = texts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(comparison, text)| {
        let ignores_case = *ignore_case && comparison != Comparison::Regex;
        Test::Matches(TextMatch { comparison, text: text.clone(), ignores_case })
    });
    let mut tests = tests.chain(present.then_some(Test::Present));
    let (Some(test), None) = (tests.next(), tests.next()) else {
        return Err("a query parameter condition must have exactly one test".into());
    };
    if name.is_empty() || name.len() > MAX_NAME_BYTES {
        return Err(format!("a query parameter's name must have 1 to {MAX_NAME_BYTES} bytes"));
    }
    Ok(Condition { subject: Subject::Parameter(name.clone()), test })
}

fn contradict(a: &Condition, b: &Condition) -> bool {
    let are_opposite = |first: &Test, second: &Test| match (first, second) {
        (Test::Present, Test::Absent) => true,
        (Test::Matches(a), Test::Matches(b)) => {
            a.comparison == Comparison::Exact && b.comparison == Comparison::Exact
        }
        (Test::Matches(a), Test::Differs(b)) => a == b,
        _ => false,
    };
    a.subject == b.subject && (are_opposite(&a.test, &b.test) || are_opposite(&b.test, &a.test))
}

/// Lower values are tried first: exact paths, regexes and prefixes, each the longest first, and then the route with
/// the most conditions. `written_path` takes the place of the match's own path.
pub(crate) fn precedence(matches: &Match, written_path: Option<&PathMatch>) -> impl Ord + use<> {
    let path = written_path.unwrap_or(&matches.path);
    let kind = match path {
        PathMatch::Exact(_) => 0,
        PathMatch::Regex(_) => 1,
        PathMatch::Prefix(_) | PathMatch::Segments(_) => 2,
    };
    let text = path.text();
    let headers = || {
        matches.header_names().filter(|name| *name != ":authority" || !matches.headers.contains_key(*name))
    };
    let parameters = matches.conditions.iter().filter(|condition| condition.header_name().is_none()).count();
    let counts =
        (headers().any(|name| name == ":method"), headers().count(), parameters + matches.query.len());
    let strength = |Condition { subject, test }: &Condition| {
        let comparison = test.text_match().map(|text| (text.comparison, text.text.clone()));
        (subject.clone(), comparison.is_none(), comparison, test.clone())
    };
    let conditions: Vec<_> = matches.conditions.iter().map(strength).collect();
    (kind, Reverse((text.len(), text.to_owned())), Reverse(counts), conditions)
}

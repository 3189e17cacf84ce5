//! The conditions of includes and routes.

use std::collections::BTreeSet;

use steerway_model::validate::re2;
use steerway_model::{Comparison, Condition, Match, PathMatch, Subject, Test, TextMatch, merge_slashes};

use super::precedence::{Precedence, WrittenCondition};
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
    /// Sorted, and each as often as it is written.
    conditions: Vec<WrittenCondition>,
}

/// What a route asks of a request.
#[derive(Clone)]
pub(super) struct RouteMatch {
    pub(super) path: PathMatch,
    /// The regex as Contour has it, which decides the route's place. `path` may be spelt otherwise, or be wider.
    written_regex: Option<PathMatch>,
    conditions: Vec<WrittenCondition>,
}

impl RouteMatch {
    pub(super) fn with_path(&self, path: PathMatch) -> Self {
        Self { path, ..self.clone() }
    }

    pub(super) fn precedence(&self) -> Precedence {
        Precedence::new(self.written_regex.as_ref().unwrap_or(&self.path), self.conditions.clone())
    }

    pub(super) fn into_match(self) -> Match {
        let conditions: BTreeSet<_> = self.conditions.into_iter().map(|written| written.condition).collect();
        Match { path: self.path, conditions: conditions.into_iter().collect(), ..Match::default() }
    }
}

#[derive(Clone, Copy)]
enum Path<'a> {
    Prefix(&'a str),
    Exact(&'a str),
    Regex(&'a str),
}

impl Inherited {
    /// What an include asks by itself. `None` if that is nothing, which any number of includes may ask.
    pub(super) fn of_include(written: &[wire::MatchCondition]) -> Option<Self> {
        let own = Self { prefix: "/".into(), ..Self::default() }.with_include(written).ok()?;
        (own.prefix != "/" || !own.conditions.is_empty()).then_some(own)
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
    pub(super) fn everything(&self) -> RouteMatch {
        let path = if self.prefix.is_empty() {
            PathMatch::default()
        } else {
            PathMatch::Prefix(self.prefix.clone())
        };
        RouteMatch { path, written_regex: None, conditions: self.conditions.clone() }
    }

    pub(super) fn with_route(&self, written: &[wire::MatchCondition]) -> Result<RouteMatch, Problem> {
        let invalid = |cause| Problem::new("RouteError", "PathMatchConditionsNotValid", cause);
        let own = match path(written).map_err(invalid)? {
            Path::Exact(path) if has_exact_as_prefix(written) => Path::Prefix(path),
            own => own,
        };
        let written_regex = if let Path::Regex(regex) = own { Some(self.written_regex(regex)) } else { None };
        let path = self.with_path(own).map_err(invalid)?;
        let conditions = self.with_others(written)?;
        check_size(path.text(), &conditions)?;
        Ok(RouteMatch { path, written_regex, conditions })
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

    /// Like `widest`, for a route with this regex. It keeps the place that the regex would have.
    pub(super) fn widest_regex(&self, written: &[wire::MatchCondition], regex: &str) -> RouteMatch {
        let widest = self.widest(written);
        let all = widest.everything();
        let path =
            values::regex("the path", &format!("{}.*", regex::escape(&widest.prefix))).map(PathMatch::Regex);
        RouteMatch { path: path.unwrap_or(all.path), written_regex: Some(self.written_regex(regex)), ..all }
    }

    fn joined(&self, path: &str) -> String {
        merge_slashes(&format!("{}{path}", self.prefix))
    }

    fn written_regex(&self, regex: &str) -> PathMatch {
        PathMatch::Regex(self.joined_regex(regex))
    }

    /// Only the signs that Go escapes are escaped, since the length of a regex decides its place.
    fn joined_regex(&self, regex: &str) -> String {
        let escaped = |c| if r"\.+*?()|[]{}^$".contains(c) { format!("\\{c}") } else { String::from(c) };
        match self.prefix.trim_end_matches('/') {
            "" => merge_slashes(regex),
            prefix => {
                format!("{}(?:{})", prefix.chars().map(escaped).collect::<String>(), merge_slashes(regex))
            }
        }
    }

    fn with_path(&self, path: Path<'_>) -> Result<PathMatch, String> {
        Ok(match path {
            Path::Prefix("") => self.everything().path,
            Path::Prefix(prefix) => PathMatch::Prefix(self.joined(prefix)),
            Path::Exact(path) => PathMatch::Exact(self.joined(path)),
            Path::Regex(regex) => {
                // Alone, it has no parenthesis that could close the group, and so leave the prefix.
                let regex = values::regex("the path", &merge_slashes(&values::regex("the path", regex)?))?;
                // Each use has another prefix, so the two parts are compiled apart.
                values::regex("the path", &self.joined_regex("/"))?;
                let joined = self.joined_regex(&regex);
                if joined.len() > re2::MAX_BYTES {
                    return Err(format!(
                        "the regex of the path has over {} bytes with its prefix",
                        re2::MAX_BYTES
                    ));
                }
                PathMatch::Regex(joined)
            }
        })
    }

    fn with_others(&self, written: &[wire::MatchCondition]) -> Result<Vec<WrittenCondition>, Problem> {
        let mut conditions = self.conditions.clone();
        let mut add = |name: &str, condition: Result<Option<Condition>, String>, reason| {
            let Some(condition) = condition.or_problem("RouteError", reason)? else { return Ok(()) };
            if conditions.iter().any(|other| contradict(&condition, &other.condition)) {
                let message =
                    format!("two conditions on the {} contradict each other; keep one", condition.subject);
                return Err(Problem::new("RouteError", reason, message));
            }
            conditions.push(WrittenCondition::new(name, condition));
            check_size("", &conditions)
        };
        for wire::MatchCondition { header, query_parameter, .. } in written {
            if let Some(header) = header {
                let condition = header_test(header)
                    .map(|test| test.map(|(name, test)| Condition { subject: Subject::Header(name), test }));
                add(&header.name, condition, "HeaderMatchConditionsNotValid")?;
            }
            if let Some(parameter) = query_parameter {
                add(
                    &parameter.name,
                    parameter_condition(parameter).map(Some),
                    "QueryParameterMatchConditionsNotValid",
                )?;
            }
        }
        conditions.sort();
        Ok(conditions)
    }
}

/// Contour takes the kind of the path from the last condition, and a condition without a path stands for a prefix.
pub(super) fn has_exact_as_prefix(written: &[wire::MatchCondition]) -> bool {
    written.iter().rev().skip(1).any(|condition| !condition.exact.is_empty())
}

fn check_size(path: &str, conditions: &[WrittenCondition]) -> Result<(), Problem> {
    let all = || conditions.iter().map(|written| &written.condition);
    let texts = all().filter_map(|condition| condition.test.text_match());
    let names = all().map(|Condition { subject: Subject::Header(name) | Subject::Parameter(name), .. }| name);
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

//! How much room a route takes once it is written out for Envoy, which happens for each match and each host.

use crate::model::{Action, HeaderChange, HeaderEdits, PathRewrite, Route, ValueMatch};

/// Text of this length counts as one more plain route.
const BYTES_OF_A_ROUTE: usize = 500;
/// What each header, backend or origin costs beside its text.
const BYTES_OF_A_PART: usize = 50;

/// In plain routes.
pub(super) fn of(route: &Route) -> usize {
    let tests = route.matches.headers.iter().chain(&route.matches.query);
    let mut bytes = route.matches.path.text().len()
        + parts(
            tests.map(|(name, ValueMatch::Exact(value) | ValueMatch::Regex(value))| name.len() + value.len()),
        );
    bytes += parts(
        route
            .targets()
            .iter()
            .map(|target| target.service.len() + target.headers.as_deref().map_or(0, of_headers)),
    );
    if let Action::Redirect(redirect) = &route.action {
        bytes += of_rewrite(redirect.path.as_ref());
    }
    if let Some(filters) = &route.filters {
        let lists =
            filters.cors.iter().flat_map(|cors| [&cors.origins, &cors.headers, &cors.exposed_headers]);
        bytes += of_headers(&filters.headers)
            + of_rewrite(filters.path.as_ref())
            + parts(lists.flatten().map(String::len));
        bytes += parts(filters.mirrors.iter().map(|mirror| mirror.target.service.len()));
    }
    1 + bytes / BYTES_OF_A_ROUTE
}

fn parts(lengths: impl Iterator<Item = usize>) -> usize {
    lengths.map(|length| length + BYTES_OF_A_PART).sum()
}

fn of_headers(edits: &HeaderEdits) -> usize {
    parts(edits.request.iter().chain(&edits.response).map(|edit| match &edit.change {
        HeaderChange::Set(value) | HeaderChange::Add(value) => edit.name.len() + value.len(),
        HeaderChange::Remove => edit.name.len(),
    }))
}

fn of_rewrite(rewrite: Option<&PathRewrite>) -> usize {
    rewrite.map_or(0, |(PathRewrite::Whole(path) | PathRewrite::Prefix(path))| path.len())
}

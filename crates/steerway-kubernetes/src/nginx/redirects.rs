//! Redirects, and the rewrite of the path.

use std::sync::Arc;

use steerway_policy::Variable;

use super::reader::Reader;
use super::text::{Defined, Piece, Text};
use super::values;

/// A response that takes the place of the backend's.
#[derive(Clone, PartialEq)]
pub(crate) enum FixedResponse {
    Redirect(u16, Text),
    Text(u16, Option<Arc<str>>),
}

#[derive(Clone, PartialEq)]
pub(crate) struct RewriteTarget {
    /// A rule with this very path is not rewritten.
    pub(crate) written: String,
    pub(crate) kind: TargetKind,
}

#[derive(Clone, PartialEq)]
pub(crate) enum TargetKind {
    Path(NewPath),
    /// nginx answers a target with a scheme by a redirect.
    Url(Text),
    /// A redirect whose path has groups. `None` keeps the request's scheme or host.
    UrlWithGroups {
        scheme: Option<&'static str>,
        authority: Option<(String, Option<u16>)>,
        path: NewPath,
    },
}

/// Plain text, and groups of the path's regex. The group 0 is the whole path.
#[derive(Clone, PartialEq)]
pub(crate) struct NewPath(Vec<Piece>);

impl NewPath {
    fn parse(text: &str) -> Result<Self, String> {
        if text.contains('?') {
            return Err("a rewrite cannot change the query; have the backend read the path, or redirect to a URL with a scheme".into());
        }
        if !text.bytes().all(|byte| byte.is_ascii_graphic() && !b"#\\".contains(&byte)) {
            return Err("percent-encode spaces, `#`, `\\` and all that is not ASCII".into());
        }
        let Text(pieces) = Text::parse_with_groups(text, &Defined::new())?;
        let checked = |piece| match piece {
            Piece::Text(_) | Piece::Group(_) => Ok(piece),
            Piece::Variable(Variable::Path | Variable::Target) => Ok(Piece::Group(0)),
            _ => Err("a path can have only the variables $1 to $9 and $uri".to_owned()),
        };
        if matches!(pieces.first(), Some(Piece::Text(start)) if !start.starts_with('/')) {
            return Err("begin the path with `/`".into());
        }
        pieces.into_iter().map(checked).collect::<Result<_, _>>().map(Self)
    }

    /// In RE2's syntax, for a regex with this many groups. Any other group is empty, as in nginx.
    pub(crate) fn substitution(&self, groups: usize) -> String {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Group(group) if *group as usize <= groups => format!("\\{group}"),
            _ => String::new(),
        };
        let substitution: String = self.0.iter().map(text).collect();
        if substitution.is_empty() { "/".into() } else { substitution }
    }
}

pub(super) fn rewrite_target(text: &str) -> Result<RewriteTarget, String> {
    let schemes = [("http://", Some("http")), ("https://", Some("https")), ("$scheme://", None)];
    let kind = match schemes.iter().find_map(|(start, scheme)| Some((*scheme, text.strip_prefix(start)?))) {
        None => TargetKind::Path(NewPath::parse(text)?),
        Some((scheme, rest)) if Text::parse_with_groups(rest, &Defined::new())?.has_groups() => {
            let own_host =
                ["$host", "$http_host", "$best_http_host"].iter().find_map(|name| rest.strip_prefix(name));
            let (authority, path) = match own_host {
                Some(path) => (None, path),
                None => {
                    let (authority, path) = rest.split_at(rest.find(['/', '$']).unwrap_or(rest.len()));
                    (Some(values::authority(authority)?), path)
                }
            };
            TargetKind::UrlWithGroups { scheme, authority, path: NewPath::parse(path)? }
        }
        // nginx adds the request's query, unless the target ends in `?`.
        Some(_) => TargetKind::Url(match text.split_once('?') {
            None => url(&format!("{text}$is_args$args"))?,
            Some((without_query, "")) => url(without_query)?,
            Some(_) => url(&format!("{text}&$args"))?,
        }),
    };
    Ok(RewriteTarget { written: text.into(), kind })
}

/// For a `Location` header.
pub(super) fn url(text: &str) -> Result<Text, String> {
    let has_start = ["http://", "https://", "$", "/"].iter().any(|start| text.starts_with(start));
    if !has_start || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err("write a URL such as https://shop.example.com/, in ASCII and without spaces".into());
    }
    Text::parse(text)
}

pub(super) fn app_root(text: &str) -> Result<Text, String> {
    if !text.starts_with('/') || text == "/" {
        return Err("write a path below `/`, such as /app".into());
    }
    url(&format!("$scheme://$http_host{text}"))
}

/// The temporary one wins, as in ingress-nginx.
pub(super) fn read(reader: &mut Reader<'_>) -> Option<FixedResponse> {
    let mut redirect = |name: &str, default, highest| {
        let status = reader.get(&format!("{name}-code"), values::status(300..=highest)).unwrap_or(default);
        reader.get(name, url).map(|url| FixedResponse::Redirect(status, url))
    };
    let permanent = redirect("permanent-redirect", 301, 308);
    redirect("temporal-redirect", 302, 307).or(permanent)
}

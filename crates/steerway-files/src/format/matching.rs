//! A route's `match`.

use std::net::Ipv6Addr;

use steerway_model::config::formats::{
    HeaderValue, List, MapOf, MatchedHeader, Method, Regex, Spanned, UrlPath, WithSpan,
};
use steerway_model::config::{
    Config, Definitions, Fields, Format, Json, Keys, Node, Reader, Section, TextFormat, Value, any_of, quoted,
};
use steerway_model::validate::InvalidValue;
use steerway_model::{Host, HostPattern, Match, PathMatch, ValueMatch};

/// Envoy's limit.
const MAX_PARAMETER_NAME_BYTES: usize = 1024;
const GRPC_FIX: &str = "match on the path or on text metadata";

#[derive(Default, Config)]
#[config(id = "match", called = "`match`", prepare, build = Match)]
pub(super) struct MatchConfig {
    /// Hostnames, or wildcards such as `*.example.com`. Letter case and port do not count.
    #[key(format = Hosts)]
    hosts: Option<Vec<HostPattern>>,
    /// The whole path.
    #[key(format = MatchedPath)]
    path: Option<String>,
    /// The start of the path.
    #[key(format = MatchedPath)]
    path_prefix: Option<String>,
    /// This path and all below it: `/a` matches `/a/b`, but not `/ab`.
    #[key(format = MatchedPath)]
    path_below: Option<String>,
    /// An RE2 regex that matches the whole path.
    #[key(format = Regex)]
    path_regex: Option<String>,
    /// Such as GET.
    #[key(format = MatchedMethod)]
    method: Option<String>,
    /// Headers that must all be there, each with a value or a `regex`.
    #[key(format = MapOf<WithSpan<MatchedHeader>, ValueOrRegex>)]
    headers: Vec<(Spanned<String>, ValueMatch)>,
    /// Parameters that must all be there, each with a value or a `regex`.
    #[key(format = MapOf<ParameterName, ValueOrRegex>)]
    query: Vec<(String, ValueMatch)>,
}

impl MatchConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        exclude_http_keys::<Self>(&["hosts"], fields, reader);
        // On a copy, so that each path that is written is still checked.
        reader.one_of(&mut { *fields }, &["path", "path_prefix", "path_below", "path_regex"]);
        if reader.context.section == Section::GrpcRoutes {
            reader.warn_not_for_grpc(
                *fields,
                "hosts",
                "remove it: for them the host is always the service's own name",
            );
            reader.warn_not_for_grpc(*fields, "method", GRPC_FIX);
            reader.warn_not_for_grpc(*fields, "query", GRPC_FIX);
        }
    }

    fn build(self, fields: Fields, reader: &mut Reader) -> Option<Match> {
        let Self { hosts, path, path_prefix, path_below, path_regex, method, headers, query } = self;
        // Without its hosts, a route by server name would seem to shadow all later ones.
        if reader.context.section == Section::TcpListener && hosts.is_none() && fields.has("hosts") {
            return None;
        }
        let path = (path_regex.map(PathMatch::Regex))
            .or(path_below.as_deref().map(PathMatch::segments))
            .or(path_prefix.map(PathMatch::Prefix))
            .or(path.map(PathMatch::Exact));
        let mut matches = Match {
            hosts: hosts.unwrap_or_default(),
            path: path.unwrap_or_default(),
            headers: method.map(|method| (":method".into(), ValueMatch::Exact(method))).into_iter().collect(),
            query: query.into_iter().collect(),
            ..Match::default()
        };
        for (Spanned { span, value: name }, value) in headers {
            if reader.context.section == Section::GrpcRoutes
                && (name.ends_with("-bin") || name.starts_with(':'))
            {
                reader.warn(span, "gRPC clients cannot match on this header", GRPC_FIX);
            }
            if matches.headers.insert(name, value).is_some() {
                reader.error(
                    span,
                    "this header is matched twice; letter case makes no difference",
                    "keep one",
                );
            }
        }
        Some(matches)
    }
}

/// In a route of a `tls` listener, refuses all keys of `K` but these.
pub(super) fn exclude_http_keys<K: Keys>(allowed: &[&str], fields: &mut Fields, reader: &mut Reader) {
    if reader.context.section != Section::TcpListener {
        return;
    }
    let fix = "a tls listener sees only `match.hosts`; to read requests, write `protocol: http` and `tls`";
    for property in K::properties().iter().filter(|property| !allowed.contains(&property.key)) {
        reader.exclude(fields, property.key, "is for HTTP", fix);
    }
}

/// Read as an empty list for any host.
struct Hosts;

impl Format for Hosts {
    type Value = Vec<HostPattern>;

    fn read(node: &Node, reader: &mut Reader) -> Option<Vec<HostPattern>> {
        let written = reader.list(node)?.len();
        if written == 0 {
            let fix = "name a host, or remove `hosts` to match any";
            return reader.refuse(node.span, "an empty list of hosts matches nothing", fix);
        }
        let hosts = List::<MatchedHost>::read(node, reader).filter(|hosts| hosts.len() == written)?;
        if hosts.iter().any(|host| host.0 == "*") {
            return Some(Vec::new());
        }
        let is_ip = |host: &HostPattern| matches!(host.0.trim_matches(['[', ']']).parse(), Ok(Host::Ip(_)));
        if reader.context.section == Section::TcpListener && hosts.iter().any(is_ip) {
            let fix = "for clients that dial an address, add a last route without `match`";
            return reader.refuse(node.span, "a TLS handshake never names an IP address", fix);
        }
        Some(hosts)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        List::<MatchedHost>::schema(definitions)
    }
}

struct MatchedHost;

impl TextFormat for MatchedHost {
    type Value = HostPattern;

    fn parse(text: &str) -> Result<HostPattern, InvalidValue> {
        let text = text.to_ascii_lowercase();
        let is_valid = match text.strip_prefix("*.") {
            Some(domain) => matches!(domain.parse(), Ok(Host::Dns(_))),
            None if text.starts_with('[') => text.trim_matches(['[', ']']).parse::<Ipv6Addr>().is_ok(),
            None => text == "*" || (!text.contains(':') && text.parse::<Host>().is_ok()),
        };
        if !is_valid {
            let fix = "write `shop.example.com` or \"*.example.com\", with no scheme, port or path: any port matches";
            return Err(InvalidValue::new(format!("{} is not a host", quoted(&text)), fix));
        }
        // Envoy strips the trailing dot from a request's host.
        Ok(HostPattern(text.trim_end_matches('.').into()))
    }
}

struct MatchedPath;

impl Format for MatchedPath {
    type Value = String;

    fn read(node: &Node, reader: &mut Reader) -> Option<String> {
        let path = UrlPath::read(node, reader)?;
        if path.contains(['?', '#']) {
            return reader.refuse(
                node.span,
                "a path is matched without its query",
                "remove all from the `?` or `#` on",
            );
        }
        if path.ends_with('*') {
            let fix = "for all paths below, use `path_prefix` without it";
            reader.warn(node.span, "a `*` in a path is matched as it is", fix);
        }
        Some(path)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        UrlPath::schema(definitions)
    }
}

struct MatchedMethod;

impl TextFormat for MatchedMethod {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        if text == "*" {
            return Err(InvalidValue::new("`*` is not a method", "remove `method` to match any"));
        }
        Method::parse(text)
    }
}

struct ParameterName;

impl TextFormat for ParameterName {
    type Value = String;

    fn parse(name: &str) -> Result<String, InvalidValue> {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_graphic() && !b"=&#".contains(&byte));
        if !is_plain || !(1..=MAX_PARAMETER_NAME_BYTES).contains(&name.len()) {
            let fix = format!(
                "write it as in a URL, in at most {MAX_PARAMETER_NAME_BYTES} bytes and without `=` or `&`"
            );
            return Err(InvalidValue::new(format!("{} is not a parameter's name", quoted(name)), fix));
        }
        Ok(name.into())
    }
}

#[derive(Default, Config)]
#[config(id = "regex", called = "a value to match")]
struct RegexConfig {
    /// An RE2 regex that matches the whole value.
    #[key(format = Regex, required = "'v[0-9]+'")]
    regex: Option<String>,
}

struct ValueOrRegex;

impl Format for ValueOrRegex {
    type Value = ValueMatch;

    fn read(node: &Node, reader: &mut Reader) -> Option<ValueMatch> {
        match node.value {
            Value::Map(_) => RegexConfig::read(node, reader)?.regex.map(ValueMatch::Regex),
            _ => HeaderValue::read(node, reader).map(ValueMatch::Exact),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([HeaderValue::schema(definitions), RegexConfig::schema(definitions)])
    }
}

//! A route's `cors`.

use std::sync::LazyLock;

use regex::Regex;

use super::fault::quoted;
use super::keys;
use super::reader::Reader;
use super::yaml::{Node, Value};
use crate::model::{Cors, Match};

impl Reader {
    pub(super) fn cors(&mut self, node: &Node, matches: &Match) -> Option<Cors> {
        let fields = self.fields(node, &keys::CORS)?;
        let mut cors = Cors::default();
        if let Some(origins) = self.require(fields, "origins", "[https://shop.example.com]") {
            if matches!(&origins.value, Value::List(items) if items.is_empty()) {
                self.error(origins.span, "an empty list allows no origin", "name one, or remove `cors`");
            }
            cors.origins = self.each(origins, Self::origin);
        }
        fields.set("methods", &mut cors.methods, |node| Some(self.each(node, Self::method)));
        fields.set("headers", &mut cors.headers, |node| Some(self.each(node, Self::cors_header)));
        fields.set("expose_headers", &mut cors.exposed_headers, |node| {
            Some(self.each(node, Self::cors_header))
        });
        fields.set("credentials", &mut cors.credentials, |node| self.boolean(node));
        cors.max_age = fields.get("max_age").and_then(|node| self.duration_or_zero(node));

        if let Some(span) = fields.key_span("credentials").filter(|_| cors.credentials) {
            if cors.origins.iter().any(|origin| origin == "*") {
                let problem = "every site may now call this with its visitors' cookies, and read the answers";
                self.warn(span, problem, "name the origins in place of `*`");
            }
            if cors.exposed_headers.iter().any(|name| name == "*") {
                self.warn(
                    span,
                    "with credentials, `*` in `expose_headers` exposes nothing",
                    "name the headers",
                );
            }
        }
        if matches.headers.keys().any(|name| name != ":authority") {
            self.warn(
                node.span,
                "a browser's preflight has neither the method nor the headers that this route matches",
                "give `cors` to a route that matches on hosts and path alone, too",
            );
        }
        Some(cors)
    }

    fn origin(&mut self, node: &Node) -> Option<String> {
        static ORIGIN: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
            Regex::new(
                r"^(\*|[a-z][a-z0-9+.-]{0,31}://((\*\.)?[a-z0-9_.-]{1,253}|\[[0-9a-f:]{2,39}\])(:[0-9]{1,5})?)$",
            )
        });
        let origin = self.text(node)?.to_ascii_lowercase();
        if !ORIGIN.as_ref().is_ok_and(|shape| shape.is_match(&origin)) {
            let mend =
                "write a scheme, a host and perhaps a port, with no `/` after them: https://shop.example.com";
            return self.refuse(node.span, format!("{} is not an origin", quoted(&origin)), mend);
        }
        // A browser leaves out the scheme's own port.
        let usual_port = [("http://", ":80"), ("https://", ":443")]
            .into_iter()
            .find(|(scheme, _)| origin.starts_with(scheme));
        Some(usual_port.and_then(|(_, port)| origin.strip_suffix(port)).unwrap_or(&origin).into())
    }

    fn cors_header(&mut self, node: &Node) -> Option<String> {
        let name = self.text(node)?;
        let problem = || format!("{} is not a header name", quoted(name));
        http::HeaderName::try_from(name).map_or_else(
            |_| self.refuse(node.span, problem(), "list each by itself, in letters, digits and `-`"),
            |name| Some(name.as_str().into()),
        )
    }
}

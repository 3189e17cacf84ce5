//! The keys by which a route changes requests and responses, or answers by itself.

use std::ops::RangeInclusive;

use super::Kind::{Boolean, Duration, List, Map, Named, Number, Numbers, Text, Word};
use super::{Key, Shape, key, required, words};
use crate::model::Redirect;

pub(crate) const SCHEMES: &[(&str, &str)] = &[("http", "http"), ("https", "https")];
pub(crate) const PORT: RangeInclusive<u32> = 1..=u16::MAX as u32;

pub(super) const REQUEST_HEADERS: Key =
    key("request_headers", Map(&HEADER_EDITS), "Changes the headers that the backend gets.");
pub(super) const RESPONSE_HEADERS: Key =
    key("response_headers", Map(&HEADER_EDITS), "Changes the headers that the client gets.");
const PATH: Key = key("path", Text, "In place of the whole path. The query stays.");
const PATH_PREFIX: Key = key("path_prefix", Text, "In place of the part of the path that `match` took.");

pub(crate) const HEADER_EDITS: Shape = Shape {
    id: "header_edits",
    called: "a change of headers",
    keys: &[
        key("set", Named(&Text), "Headers that get this value and no other."),
        key("add", Named(&Text), "Headers that get this value beside any that they have."),
        key("remove", List(&Text), "Headers to take out, before any are set or added."),
    ],
};

pub(crate) const REWRITE: Shape = Shape {
    id: "rewrite",
    called: "`rewrite`",
    keys: &[key("host", Text, "The host that the backend sees."), PATH, PATH_PREFIX],
};

pub(crate) const REDIRECT: Shape = Shape {
    id: "redirect",
    called: "`redirect`",
    keys: &[
        key("scheme", Word(|| words(SCHEMES)), "Default: the request's."),
        key("host", Text, "With it, the request's port is dropped too. Default: the request's."),
        key("port", Number(PORT), "Default: the request's."),
        PATH,
        PATH_PREFIX,
        key("status", Numbers(&Redirect::STATUSES), "Default: 302."),
    ],
};

pub(crate) const CORS: Shape = Shape {
    id: "cors",
    called: "`cors`",
    keys: &[
        required("origins", List(&Text), "Such as `https://shop.example`, `https://*.shop.example` or `*`."),
        key("methods", List(&Text), "Those allowed besides GET, HEAD and POST, or `*`."),
        key("headers", List(&Text), "Those that a request may have besides the usual ones, or `*`."),
        key("expose_headers", List(&Text), "Those of the response that a script may read, or `*`."),
        key("credentials", Boolean, "Whether requests may carry cookies. Default: false."),
        key("max_age", Duration, "How long a browser may keep the answer to its preflight."),
    ],
};

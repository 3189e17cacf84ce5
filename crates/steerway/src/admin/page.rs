//! The page's files, built into the program.

use axum::Router;
use axum::http::header;
use axum::routing::{MethodRouter, get};

/// Pairs the path of each file with its text.
macro_rules! files {
    ($($name:literal),*) => {
        &[$((concat!("/page/", $name), include_str!(concat!("page/", $name)))),*]
    };
}

const STYLES: &[(&str, &str)] = files!["overview.css", "page.css", "parts.css"];
const SCRIPTS: &[(&str, &str)] = files![
    "api.js",
    "charts.js",
    "clients.js",
    "dom.js",
    "explain.js",
    "live.js",
    "main.js",
    "node.js",
    "overview.js",
    "parts.js",
    "place.js",
    "problems.js",
    "search.js",
    "services.js",
    "stations.js",
    "way.js",
    "words.js"
];

pub(super) fn routes() -> Router {
    let mut router =
        Router::new().route("/", file("text/html; charset=utf-8", include_str!("page/index.html")));
    for (kind, files) in [("text/css; charset=utf-8", STYLES), ("text/javascript; charset=utf-8", SCRIPTS)] {
        for (path, text) in files {
            router = router.route(path, file(kind, text));
        }
    }
    router
}

fn file(kind: &'static str, text: &'static str) -> MethodRouter {
    get(([(header::CONTENT_TYPE, kind)], text))
}

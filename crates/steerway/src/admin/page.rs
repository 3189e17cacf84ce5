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

const STYLES: &[(&str, &str)] = files!["components.css", "overview.css", "page.css", "routes.css"];
const SCRIPTS: &[(&str, &str)] = files![
    "api.js",
    "charts.js",
    "clients.js",
    "components.js",
    "dom.js",
    "endpoints.js",
    "explain.js",
    "format.js",
    "live.js",
    "load.js",
    "location.js",
    "main.js",
    "mesh.js",
    "node.js",
    "overview.js",
    "policies.js",
    "problems.js",
    "proxies.js",
    "proxy.js",
    "rollouts.js",
    "route-form.js",
    "route-list.js",
    "route.js",
    "search.js",
    "service.js",
    "services.js",
    "tiles.js",
    "topology.js"
];

pub(super) fn routes() -> Router {
    let mut router =
        Router::new().route("/", file("text/html; charset=utf-8", include_str!("page/index.html")));
    for (content_type, files) in
        [("text/css; charset=utf-8", STYLES), ("text/javascript; charset=utf-8", SCRIPTS)]
    {
        for (path, text) in files {
            router = router.route(path, file(content_type, text));
        }
    }
    router
}

fn file(content_type: &'static str, text: &'static str) -> MethodRouter {
    get(([(header::CONTENT_TYPE, content_type)], text))
}

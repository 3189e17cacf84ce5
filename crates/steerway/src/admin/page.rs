//! The page's files, built into the program.

use axum::Router;
use axum::http::header;
use axum::routing::get;

pub(super) fn routes() -> Router {
    let page = ([(header::CONTENT_TYPE, "text/html; charset=utf-8")], include_str!("page/index.html"));
    Router::new().route("/", get(page))
}

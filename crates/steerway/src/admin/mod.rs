//! The API and the page on the admin port of `serve`.

mod auth;
mod guard;
mod openapi;
mod page;
mod v1;

pub(crate) use self::auth::Operators;
pub(crate) use self::v1::with_api;

//! `enable-cors`, and the annotations that go with it.

use steerway_model::validate::re2;
use steerway_policy::cors_headers::CorsHeaders;

use super::reader::{Outcome, Reader};
use super::values::{self, boolean};

const METHODS: &str = "GET, PUT, POST, DELETE, PATCH, OPTIONS";
const HEADERS: &str = "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization";
/// Twenty days.
const MAX_AGE: u64 = 1_728_000;

pub(super) fn read(reader: &mut Reader<'_>) -> Option<CorsHeaders> {
    if !reader.get("enable-cors", boolean)? {
        return None;
    }
    let origins = match reader.written("cors-allow-origin") {
        Some(text) if !text.is_empty() && !values::items(text).any(|origin| origin == "*") => {
            // A list that cannot be used allows no origin, where the default would allow all.
            let regex = reader.get_long("cors-allow-origin", origins_regex)?;
            if !values::items(text).all(is_origin) {
                let how = "an entry that is no origin, such as one with a path, is left out";
                reader.set("cors-allow-origin", Outcome::Differs(how.into()));
            }
            Some(regex)
        }
        _ => None,
    };
    let credentials = reader.get("cors-allow-credentials", boolean);
    Some(CorsHeaders {
        origins,
        methods: reader.get("cors-allow-methods", names).unwrap_or_else(|| METHODS.into()),
        headers: reader.get("cors-allow-headers", names).unwrap_or_else(|| HEADERS.into()),
        expose_headers: reader.get("cors-expose-headers", names).unwrap_or_default(),
        credentials: credentials.unwrap_or(!reader.has("cors-allow-credentials")),
        max_age: reader.get("cors-max-age", values::seconds).map_or(MAX_AGE, |age| age.as_secs()),
    })
}

fn names(text: &str) -> Result<String, String> {
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_*, \n".contains(&byte)) {
        return Err("list names, with commas between them".into());
    }
    Ok(text.replace('\n', " "))
}

fn is_origin(text: &str) -> bool {
    let is_scheme = |scheme: &str| {
        !scheme.is_empty()
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    text == "null"
        || text.split_once("://").is_some_and(|(scheme, rest)| {
            is_scheme(scheme) && values::authority(rest.strip_prefix("*.").unwrap_or(rest)).is_ok()
        })
}

/// A `*` stands for one label.
fn origins_regex(text: &str) -> Result<String, String> {
    let pattern = |origin| regex::escape(origin).replace(r"\*", r"[a-z0-9\-]+");
    let patterns: Vec<_> = values::items(text).filter(|origin| is_origin(origin)).map(pattern).collect();
    if patterns.is_empty() {
        return Err(
            "no origin is allowed until it lists some such as https://shop.example.com, without a path"
                .into(),
        );
    }
    let regex = format!("(?i:{})", patterns.join("|"));
    re2::check(&regex).or(Err("no origin is allowed until it lists fewer, in about 3,000 bytes"))?;
    Ok(regex)
}

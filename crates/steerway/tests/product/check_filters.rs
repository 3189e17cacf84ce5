//! What `steerway check` says of filters, redirects and TLS listeners.

use super::check::{assert_says, listeners, route, service};
use super::*;

fn sni_listener(routes: &str) -> String {
    listeners(&format!("{{address: 0.0.0.0:443, protocol: tls, routes: [{routes}]}}"))
}

#[test]
fn each_error_has_its_line_and_its_fix() {
    let lab = Lab::with("");
    let web = |keys: &str| route(&format!("to: web, {keys}"));
    let many = (0..101).map(|n| format!("x-{n}")).collect::<Vec<_>>().join(", ");
    for (config, words) in [
        (web("match: {method: 'GET, POST'}"), "write one, such as GET"),
        (web("match: {method: '*'}"), "remove `method`"),
        (web("match: {method: GET, headers: {':method': PUT}}"), "matched twice"),
        (web("match: {query: {'a=b': c}}"), "without `=` or `&`"),
        (web("match: {query: {a: {regex: '('}}}"), "unclosed group"),
        (web("match: {headers: {a: {regexp: b}}}"), "did you mean `regex`?"),
        (web("match: {path_below: /a, path: /a}"), "cannot be combined with `path`"),
        (web("request_headers: {set: {host: a}}"), "rewrite the host instead"),
        (web("request_headers: {remove: [':path']}"), "letters, digits and `-`"),
        (web("request_headers: {set: {a: 1, A: 2}}"), "set twice"),
        (web("response_headers: {add: {a: \"b\\r\\nc: d\"}}"), "without control characters"),
        (web(&format!("response_headers: {{remove: [{many}]}}")), "limit of 100 changes"),
        (web("rewrite: {path: 'a'}"), "begin a path with `/`"),
        (web("rewrite: {path: /a, path_prefix: /b}"), "cannot be combined with `path`"),
        (web("rewrite: {host: 'a b'}"), "is not a host"),
        (web("match: {path_regex: /a.*}, rewrite: {path_prefix: /b}"), "no prefix to replace"),
        (web("mirror: wob"), "did you mean `web`?"),
        (web("mirror: db"), "speaks tcp"),
        (web("mirror: {web: 5%}"), "without `%`"),
        (web("mirror: {web: NaN}"), "from 0 to 100"),
        (web("cors: {methods: [PUT]}"), "`origins` is missing"),
        (web("cors: {origins: []}"), "allows no origin"),
        (web("cors: {origins: ['https://a.test/']}"), "with no `/` after them"),
        (web("cors: {origins: ['*'], headers: ['a, b']}"), "list each by itself"),
        (web("retry: {backoff: 0s}"), "1ms or more"),
        (web("respond: 404"), "cannot be combined with `to`"),
        (route("respond: 99"), "from 200 to 599"),
        (route("respond: 404, mirror: web"), "does nothing beside `respond`"),
        (route("redirect: {status: 301}"), "leads back to itself"),
        (route("redirect: {host: a.test, status: 200}"), "301, 302, 303, 307 or 308"),
        (route("redirect: {scheme: ftp}"), "is not a scheme"),
        (route("to: {web: {wieght: 1}}"), "did you mean `weight`?"),
        (
            route("to: {web: {request_headers: {set: {a: 1}}}}, request_headers: {remove: [A]}"),
            "both the route and a service change `a`",
        ),
        (sni_listener(""), "needs a route"),
        (sni_listener("{to: db, timeout: 1s}"), "sees only `match.hosts`"),
        (sni_listener("{to: db, match: {path: /a}}"), "sees only `match.hosts`"),
        (sni_listener("{to: db, match: {hosts: [10.0.0.1]}}"), "never names an IP address"),
        (sni_listener("{to: {db: {request_headers: {}}}}"), "write only the weight"),
    ] {
        lab.write(&config);
        assert_says(&lab, 1, &["main.yaml:2: error", words]);
    }
}

#[test]
fn valid_but_ineffective_settings_are_warnings() {
    let lab = Lab::with("");
    let grpc = |keys: &str| service(&format!("routes: [{{{keys}}}]"));
    for (config, words) in [
        (route("to: web, cors: {origins: ['*'], credentials: true}"), "every site may now call"),
        (route("to: web, match: {method: PUT}, cors: {origins: ['*']}"), "preflight has neither"),
        (sni_listener("{to: db}, {to: web, match: {hosts: [a.test]}}"), "no connection for `a.test`"),
        (grpc("to: web, match: {method: POST}"), "cannot honour `method`"),
        (grpc("to: web, match: {query: {a: b}}"), "cannot honour `query`"),
        (grpc("to: web, request_headers: {}"), "cannot honour `request_headers`"),
        (grpc("to: {web: {response_headers: {}}}"), "cannot honour `response_headers`"),
        (grpc("to: web, rewrite: {path: /a}"), "cannot honour `rewrite`"),
        (grpc("to: web, mirror: web"), "cannot honour `mirror`"),
        (grpc("to: web, cors: {origins: ['*']}"), "cannot honour `cors`"),
        (grpc("to: web, retry: {timeout: 1s}"), "cannot honour `timeout`"),
        (grpc("redirect: {host: a.test}"), "fails with UNAVAILABLE"),
    ] {
        lab.write(&config);
        assert_says(&lab, 0, &["warning", words]);
    }
}

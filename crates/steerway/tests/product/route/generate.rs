//! Random route tables and requests, from few enough parts that they often meet.

use fastrand::Rng;
use serde_json::{Map, Value, json};

pub(super) const SERVICES: [&str; 3] = ["a", "b", "c"];

const HOSTS: &str = "shop.test a.shop.test *.shop.test *.test other.test [::1]";
const AUTHORITIES: &str = "shop.test shop.test SHOP.Test shop.test. shop.test:80 shop.test:443 shop.test.:81 a.shop.test b.a.shop.test x.test .test test [::1]:80";
const ROUTE_PATHS: &str = "/ /a /a /a/ /a/b /ab /b /A /a%2Fb /a.b /%41 /a;p /a%3bp /a%20b /a/~";
const PATH_REGEXES: &str =
    r"/a.* /[ab]+ /a/[^/]+ .*b ^/a/(b|ab)$ (?i)/a.* /a%2F.* /a\sb.* /a%20b/.* /\w+/\w+";
const NEW_PATHS: &str = "/ /n /n/ /n/m /n%2Fm";
const REWRITE_PATTERNS: [(&str, &str); 6] = [
    ("^/a/(.*)$", "/r/$1"),
    ("a", "x"),
    ("^/(a)?(b)?", r"/\2-\1"),
    ("b*$", "z"),
    ("/+$", "/end"),
    ("^/a$()", "$1"),
];
/// With spellings of the same path, and what only looks like one.
const SEGMENTS: &str = r#"a a a a a b b b ab A a.b a;p a%3Bp a%3bp ~ . .. %61 %62 %41 %7e %2e %2E%2e .%2e ... a%2Fb a%2fb a%5Cb %2F ..%2F a\b
    a%20b % %4 %%36%31 %6%31 %25 %252F %00 {a} a|b a^" é"#;
/// Older Envoys treat these differently.
const DOTS_WITH_PARAMETERS: &str = "..;p .;p ..; %2e%2e;p .%2e;p ...;p";
const QUERIES: &str =
    "? ?q ?q= ?q=1 ?q=2&q=1 ?q=1&q=2 ?x=1&q=1 ?q=a%20b ?%71=1 ?q=12 ?&q=1 ?x=/../a//b ?x=%2F";

pub(super) struct Generator {
    pub(super) random: Rng,
}

#[derive(Debug)]
pub(super) struct Request {
    pub(super) method: &'static str,
    pub(super) target: String,
    pub(super) headers: Vec<String>,
    /// The last byte of an address on loopback.
    pub(super) client: u8,
}

impl Generator {
    fn word(&mut self, words: &'static str) -> &'static str {
        self.random.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap()
    }

    fn one_in(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }

    pub(super) fn listener(&mut self, port: u16, has_tls: bool) -> Value {
        let routes: Value = (0..self.random.usize(2..14)).map(|index| self.route(index)).collect();
        let mut listener = json!({"address": format!("127.0.0.1:{port}"), "routes": routes});
        if has_tls {
            listener["tls"] = json!({"cert": "id.crt", "key": "id.key"});
        }
        if self.one_in(4) {
            listener["defaults"] = json!({"cors": {"origins": ["https://shop.test"]}});
        }
        if self.one_in(3) {
            listener["trusted_proxies"] = json!(["127.0.0.2"]);
        }
        listener
    }

    fn route(&mut self, index: usize) -> Value {
        let matches = self.matches();
        let has_regex = matches.contains_key("path_regex");
        let name = format!("r{index}");
        let mut route =
            json!({"name": name, "match": matches, "response_headers": {"set": {"x-route": name}}});
        let new_path = match self.random.u8(..4) {
            0 => Some(("path", self.word(NEW_PATHS))),
            1 | 2 if !has_regex => Some(("path_prefix", self.word(NEW_PATHS))),
            _ => None,
        };
        match self.random.u8(..6) {
            0 => route["respond"] = json!({"status": self.random.choice([200, 403, 410]), "body": name}),
            1 | 2 => route["redirect"] = self.redirect(new_path),
            _ => self.forward(new_path, &mut route),
        }
        match self.random.u8(..16) {
            0 => route["allow_ips"] = json!(["127.0.0.3", "192.0.2.0/24"]),
            1 => route["deny_ips"] = json!(["127.0.0.3", "192.0.2.7"]),
            2 => route["basic_auth"] = json!({"users": "htpasswd"}),
            _ => {}
        }
        route
    }

    fn matches(&mut self) -> Map<String, Value> {
        let mut matches = Map::new();
        if self.one_in(3) {
            matches.insert("hosts".into(), (0..self.random.usize(1..3)).map(|_| self.word(HOSTS)).collect());
        }
        match self.word("path path_prefix path_prefix path_below path_regex none") {
            "none" => {}
            key => {
                _ = matches.insert(
                    key.into(),
                    self.word(if key == "path_regex" { PATH_REGEXES } else { ROUTE_PATHS }).into(),
                )
            }
        }
        let condition = match self.random.u8(..16) {
            0 => ("method", json!(self.word("GET POST"))),
            1 => ("headers", json!({"x-a": self.word("1 1,2 One")})),
            2 => ("headers", json!({"X-A": {"regex": self.word("[0-9] .* 1|2")}})),
            3 => ("headers", json!({"host": {"regex": self.word(r"shop\.test [a-z.]+:\d+")}})),
            4 => ("headers", json!({"x-forwarded-proto": self.word("http https")})),
            5 => ("query", json!({"q": self.random.choice(["1", "", "a%20b", "a b"])})),
            6 => ("query", json!({"q": {"regex": self.word("[0-9] .+")}})),
            7 => ("headers", json!({"x-forwarded-client-cert": "a"})),
            _ => return matches,
        };
        matches.insert(condition.0.into(), condition.1);
        matches
    }

    fn redirect(&mut self, new_path: Option<(&str, &str)>) -> Value {
        let mut redirect = json!({"status": self.random.choice([301, 302, 307])});
        if let Some((key, path)) = new_path {
            redirect[key] = json!(path);
        }
        if self.one_in(3) {
            redirect["host"] = json!("new.test");
        }
        if self.one_in(3) {
            redirect["port"] = json!(self.random.choice([80, 443, 8443]));
        }
        if self.one_in(3) || redirect.as_object().unwrap().len() == 1 {
            redirect["scheme"] = json!(self.word("http https https"));
        }
        redirect
    }

    fn forward(&mut self, new_path: Option<(&str, &str)>, route: &mut Value) {
        route["to"] = match self.random.u8(..5) {
            0 => json!({"a": 0, "b": 3, "c": 1}),
            _ => json!(self.random.choice(SERVICES)),
        };
        if let Some((key, path)) = new_path {
            route["rewrite"][key] = json!(path);
        } else if self.one_in(2) {
            let (pattern, substitution) = self.random.choice(REWRITE_PATTERNS).unwrap();
            route["rewrite"]["regex"] = json!({"pattern": pattern, "substitution": substitution});
        }
        if self.one_in(4) {
            route["rewrite"]["host"] = json!("inner.test");
        }
        if self.one_in(6) {
            route["cors"] = json!({"origins": ["https://shop.test"]});
        }
    }

    pub(super) fn request(&mut self) -> Request {
        let mut target = String::new();
        for _ in 0..self.random.usize(1..4) {
            let is_new_form = self.one_in(20);
            target += self.word("/ / / / / / / //");
            target += self.word(if is_new_form { DOTS_WITH_PARAMETERS } else { SEGMENTS });
        }
        if self.one_in(5) {
            target.push('/');
        }
        if self.one_in(3) {
            target += self.word(QUERIES);
        }
        let method = self.word("GET GET GET POST OPTIONS");
        let mut headers = vec![format!("host: {}", self.word(AUTHORITIES))];
        for _ in 0..self.random.usize(..3) {
            headers.push(format!("x-a: {}", self.random.choice(["1", "2", "12", "1,2", "one", ""]).unwrap()));
        }
        if self.one_in(4) {
            headers.push(format!("x-forwarded-proto: {}", self.word("http https https HTTPS other")));
        }
        if self.one_in(4) {
            headers.push(format!(
                "x-forwarded-for: {}",
                self.word("192.0.2.7 192.0.2.8,127.0.0.2 192.0.2.7,198.51.100.1 192.0.2.7:80 junk,192.0.2.8")
            ));
        }
        if self.one_in(10) {
            headers.push(self.word("connection:X-A x-forwarded-client-cert:a").into());
        }
        if method == "OPTIONS" {
            headers.push(format!("origin: {}", self.word("https://shop.test https://evil.test")));
            headers.extend((!self.one_in(3)).then(|| "access-control-request-method: PUT".into()));
        }
        Request { method, target, headers, client: self.random.u8(2..5) }
    }
}

//! Random rules on one host, against a model of how ingress-nginx orders its locations and nginx chooses one.

use std::cmp::Reverse;

use steerway_kubernetes::nginx::PREFIX;

use super::*;

const HOSTS: usize = 200;
/// The backend of each Ingress of a host, from the oldest on.
const BACKENDS: [&str; 4] = ["a", "b", "c", "d"];
const KINDS: [&str; 3] = ["Exact", "Prefix", "ImplementationSpecific"];
const PATHS: [&str; 7] = ["/", "/a", "/a/", "/ab", "/a/b", "/a/b/", "/b"];
const REGEXES: [&str; 5] = ["/.*", "/(.*)", "/.*/b", "/a(/|$)", "/[ab]$"];
const REQUESTS: [&str; 12] =
    ["/", "/a", "/A", "/a/", "/ab", "/abc", "/a/b", "/a/b/", "/a/bc", "/a/b/c", "/b", "/c/b"];

/// The only rule of an Ingress.
#[derive(Debug, Clone)]
struct Rule {
    kind: &'static str,
    path: String,
    backend: &'static str,
    uses_regex: bool,
    is_guarded: bool,
}

impl Rule {
    fn random(backend: &'static str, random: &mut fastrand::Rng) -> Self {
        let uses_regex = random.u8(..5) == 0;
        let (kind, path) = if uses_regex && random.bool() {
            ("ImplementationSpecific", random.choice(REGEXES))
        } else {
            (random.choice(KINDS).unwrap(), random.choice(PATHS))
        };
        Self { kind, path: path.unwrap().into(), backend, uses_regex, is_guarded: random.u8(..3) == 0 }
    }

    /// Ingresses of one age are ordered by their names.
    fn ingress(&self, host: &str) -> Value {
        let mut annotations = json!({format!("{PREFIX}use-regex"): self.uses_regex.to_string()});
        if self.is_guarded {
            annotations[format!("{PREFIX}allowlist-source-range")] = json!("192.0.2.1");
        }
        let name = format!("{host}-{}", self.backend);
        let mut object =
            annotated(ingress(&name, &[[host, self.kind, &self.path, self.backend]]), annotations);
        object["spec"]["ingressClassName"] = json!("nginx");
        object
    }

    fn answer(&self) -> &'static str {
        if self.is_guarded { "403" } else { self.backend }
    }
}

/// In the order of nginx's configuration.
fn locations(rules: &[Rule]) -> Vec<Rule> {
    let mut written = vec![Rule { kind: "Prefix", path: "/".into(), backend: "404", ..rules[0].clone() }];
    for rule in rules {
        let rule = &Rule { kind: if rule.kind == "Exact" { "Exact" } else { "Prefix" }, ..rule.clone() };
        match written.iter_mut().find(|other| other.path == rule.path).filter(|other| other.kind == rule.kind)
        {
            Some(default) if default.backend == "404" => *default = rule.clone(),
            Some(_) => {}
            None => written.push(rule.clone()),
        }
    }
    written.sort_by_key(|rule| Reverse((rule.path.len(), rule.path.clone())));
    let mut all = Vec::new();
    for rule in &written {
        if rule.kind != "Prefix" || rule.path == "/" || rule.uses_regex {
            all.push(rule.clone());
            continue;
        }
        all.push(Rule { path: format!("{}/", rule.path.trim_end_matches('/')), ..rule.clone() });
        if !written.iter().any(|other| other.kind == "Exact" && other.path == rule.path) {
            all.push(Rule { kind: "Exact", ..rule.clone() });
        }
    }
    all
}

/// `None` if nginx would refuse the configuration, for a duplicate location.
fn answer_of_nginx(locations: &[Rule], path: &str) -> Option<&'static str> {
    if locations.iter().any(|rule| rule.uses_regex) {
        let matches =
            |rule: &&Rule| regex::Regex::new(&format!("(?i)^{}", rule.path)).unwrap().is_match(path);
        return locations.iter().find(matches).map(Rule::answer);
    }
    let distinct: BTreeSet<_> = locations.iter().map(|rule| (rule.kind == "Exact", &rule.path)).collect();
    if distinct.len() < locations.len() {
        return None;
    }
    let is_its_own = locations.iter().any(|rule| rule.path == path);
    if !is_its_own && locations.iter().any(|rule| rule.path.strip_suffix('/') == Some(path)) {
        return Some("301");
    }
    let matches =
        |rule: &&Rule| if rule.kind == "Exact" { rule.path == path } else { path.starts_with(&rule.path) };
    locations
        .iter()
        .filter(matches)
        .max_by_key(|rule| (rule.kind == "Exact", rule.path.len()))
        .map(Rule::answer)
}

#[test]
fn a_request_takes_the_rule_that_nginx_would() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let mut backends = Vec::new();
        for name in BACKENDS {
            backends.push(service_with_backend(&cluster, name).await);
        }
        let mut hosts = Vec::new();
        for seed in testkit::fuzz::seeds(1) {
            let mut random = fastrand::Rng::with_seed(seed);
            for host in (0..HOSTS).map(|number| format!("{number}.seed-{seed}.test")) {
                let count = random.usize(2..=BACKENDS.len());
                let rules: Vec<_> =
                    BACKENDS[..count].iter().map(|name| Rule::random(name, &mut random)).collect();
                for rule in &rules {
                    cluster.api.create(rule.ingress(&host)).await;
                }
                hosts.push((host, rules));
            }
        }
        let serve = serve(&cluster, NGINX).await;
        let envoy = ingress_envoy(&serve, DELTA).await;

        let mut failures = Vec::new();
        let mut compared = 0;
        for (host, rules) in &hosts {
            let locations = locations(rules);
            for path in REQUESTS {
                let Some(expected) = answer_of_nginx(&locations, path) else { break };
                let actual = get(host, path).await;
                if actual != expected {
                    failures.push(format!("{host}{path} gets {actual}, not {expected}, with {rules:?}"));
                }
                compared += 1;
            }
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
        assert!(compared > hosts.len() * REQUESTS.len() / 2, "only {compared} answers were compared");
        envoy.assert_no_config_errors().await;
    });
}

//! The keys of a service that the files and the CRD share: how its backends are chosen, and its policies.

use steerway_model::config::formats::{Boolean, Choice, CookieName, MatchedHeader, OneOf};
use steerway_model::config::{Config, Fields, Reader};
use steerway_model::{Balancer, HashKey, Policies};

use crate::dispatch::ServicePolicies;

const HASH_KEYS: [&str; 3] = ["hash_header", "hash_cookie", "hash_client_ip"];

#[derive(Debug, Default, Config)]
#[config(id = "service_traffic", called = "a service")]
pub struct ServiceTraffic {
    /// The load balancing policy. Default: least_request in Envoy, round_robin in gRPC.
    #[key(format = OneOf<Balancers>)]
    balancer: Option<Balancer>,
    /// The header that `ring_hash` hashes.
    #[key(format = MatchedHeader)]
    hash_header: Option<String>,
    /// The cookie that `ring_hash` hashes.
    #[key(format = CookieName)]
    hash_cookie: Option<String>,
    /// `true` makes `ring_hash` hash the client's address.
    #[key(format = Boolean)]
    hash_client_ip: Option<bool>,
    #[key(flatten = ServicePolicies)]
    policies: Policies,
}

impl ServiceTraffic {
    /// Whether the key is known, and no guard.
    pub fn is_harmless_key(key: &str) -> bool {
        key == "balancer" || HASH_KEYS.contains(&key) || crate::dispatch::is_harmless_key(key)
    }

    /// Checks the keys against each other. Connections have only an address to hash.
    pub fn prepare(fields: &mut Fields, is_http: bool, reader: &mut Reader) {
        match Balancers::peek(*fields, "balancer") {
            // The balancer is invalid, and gets its own error.
            None if fields.has("balancer") => HASH_KEYS.into_iter().for_each(|key| fields.hide(key)),
            Some(Balancer::RingHash(_)) => {
                let fix = "use another balancer: a hash leaves no choice of backend";
                reader.exclude(fields, "slow_start", "does not work with `ring_hash`", fix);
                if Boolean::peek(*fields, "hash_client_ip") == Some(false) {
                    fields.hide("hash_client_ip");
                }
                if !is_http {
                    for key in ["hash_header", "hash_cookie"] {
                        reader.exclude(
                            fields,
                            key,
                            "does nothing for tcp and udp",
                            "remove it: the caller's address is hashed",
                        );
                    }
                } else if reader.one_of(fields, &HASH_KEYS).is_none() {
                    let fix = "add `hash_header: x-user`, `hash_cookie: session` or `hash_client_ip: true`";
                    reader.error(fields.span, "`ring_hash` has nothing to hash", fix);
                }
            }
            balancer => {
                if balancer == Some(Balancer::WeightedRoundRobin) {
                    let fix = "remove it: a new backend has the mean weight until it has reported for 10 s";
                    reader.exclude(fields, "slow_start", "does not work with `weighted_round_robin`", fix);
                }
                for key in HASH_KEYS {
                    reader.exclude(
                        fields,
                        key,
                        "does nothing with this balancer",
                        "add `balancer: ring_hash`",
                    );
                }
            }
        }
    }

    pub fn into_parts(self) -> (Option<Balancer>, Policies) {
        let Self { balancer, hash_header, hash_cookie, hash_client_ip: _, policies } = self;
        let key = hash_header.map(HashKey::Header).or(hash_cookie.map(HashKey::Cookie));
        match (balancer, key) {
            (Some(Balancer::RingHash(_)), Some(key)) => (Some(Balancer::RingHash(key)), policies),
            (balancer, _) => (balancer, policies),
        }
    }
}

struct Balancers;

impl Choice for Balancers {
    type Value = Balancer;

    const WHAT: &str = "a balancer";
    const WORDS: &[(&str, Balancer)] = &[
        ("round_robin", Balancer::RoundRobin),
        ("least_request", Balancer::LeastRequest),
        ("weighted_round_robin", Balancer::WeightedRoundRobin),
        ("ring_hash", Balancer::RingHash(HashKey::ClientIp)),
    ];
}

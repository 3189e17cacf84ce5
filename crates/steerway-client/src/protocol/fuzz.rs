use std::any::TypeId;
use std::sync::Arc;
use std::time::{Duration, Instant};

use testkit::fuzz::{self, NAMES, TYPES, pick};

use super::{AdsStateMachine, Decoder, WatchKey};
use crate::Bootstrap;

const BOOTSTRAP: &str = r#"{
  "xds_servers": [
    {"server_uri": "dns:///xds.test:18000", "channel_creds": [{"type": "google_default"}, {"type": "insecure"}],
     "server_features": ["xds_v3", "fail_on_data_errors"]},
    {"server_uri": "ipv4:127.0.0.1:1,127.0.0.2", "channel_creds": [{"type": "insecure"}], "server_features": ["steerway_replica"]},
    {"server_uri": "unix:///run/xds", "channel_creds": [{"type": "tls", "config": {"refresh_interval": "60s", "steerway_server_name": "a"}}],
     "server_features": ["resource_timer_is_transient_error"]}],
  "node": {"id": "n", "cluster": "c", "locality": {"region": "r", "zone": "z", "sub_zone": "s"}, "metadata": {"a": [1, {"b": null}]}},
  "certificate_providers": {"own": {"plugin_name": "file_watcher", "config": {"ca_certificate_file": "ca.crt"}}},
  "client_default_listener_resource_name_template": "%s"
}"#;

#[test]
fn a_bootstrap_is_read_or_its_error_is_named() {
    let tree = fuzz::tree_of(BOOTSTRAP);
    fuzz::run(3000, |random| {
        let text = match random.u8(..4) {
            0 => String::from_utf8_lossy(&fuzz::mutate_text(random, BOOTSTRAP)).into(),
            _ => fuzz::mutate_tree(random, &tree).to_string(),
        };
        if let Err(error) = Bootstrap::from_json(&text) {
            assert!(!error.field().is_empty() && !error.to_string().contains(char::is_control), "{error:?}");
        }
    });
}

#[test]
fn no_response_makes_the_client_panic_or_spin() {
    let bootstrap = Arc::new(Bootstrap::from_json(BOOTSTRAP).unwrap());
    let decode: Decoder =
        |_, _, bytes, _| if bytes.len() % 5 == 0 { Err("odd".into()) } else { Ok(Arc::new(())) };
    fuzz::run(500, |random| {
        let delta = random.bool();
        let mut now = Instant::now();
        let mut watches = Vec::new();
        let mut machine = AdsStateMachine::new(bootstrap.clone(), delta);
        for _ in 0..60 {
            let tier = usize::from(random.u8(..4) == 0);
            match random.u8(..14) {
                0..=2 => {
                    let name = *pick(random, &NAMES);
                    let view =
                        if name == "*" { TypeId::of::<Vec<crate::Resource>>() } else { TypeId::of::<()>() };
                    let key =
                        WatchKey { resource_type: pick(random, &TYPES).clone(), name: name.into(), view };
                    watches.push((machine.handle_watch(&key, (name != "*").then_some(decode), now), key));
                }
                3 if !watches.is_empty() => {
                    machine.handle_unwatch(&watches.swap_remove(random.usize(..watches.len())).1, now)
                }
                4 | 5 => machine.handle_opened(tier, now),
                6 => {
                    machine.handle_closed(tier);
                    machine.handle_failure(tier, "down".into());
                }
                7 => now += Duration::from_millis(random.u64(..20_000)),
                _ => drop(machine.handle_response(tier, &fuzz::response(random, delta), now)),
            }
            assert!(machine.handle_time(tier, now).is_none_or(|next| next > now));
            assert!(std::iter::from_fn(|| machine.poll_request(tier, now)).take(100).count() < 100);
        }
    });
}

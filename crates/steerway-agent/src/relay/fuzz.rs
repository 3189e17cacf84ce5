use prost::Message;
use testkit::fuzz;

use super::*;

/// What an earlier agent would have stored, with one field mutated.
fn mutated_cache(random: &mut fuzz::Rng, delta: bool) -> CacheState {
    let to_cached = |message: Vec<u8>| {
        let response = RawResponse::decode(&message, delta).ok()?;
        let entries = response.entries.iter().map(|entry| entry.encoded.to_vec().into()).collect();
        Some(CachedType { type_url: response.type_url.into(), entries })
    };
    let types = (0..6).filter_map(|_| to_cached(fuzz::response(random, delta))).collect();
    let bytes = fuzz::mutate_protobuf(random, &CacheSnapshot::new(types).encode_to_vec());
    CacheSnapshot::decode(&*bytes).map_or(CacheState::Empty, CacheState::Standby)
}

#[test]
fn no_client_server_or_cache_makes_the_relay_panic_or_spin() {
    fuzz::run(500, |random| {
        let delta = random.bool();
        let mut now = Instant::now();
        let mut responses = 0;
        let cached = if random.u8(..4) == 0 { CacheState::Disabled } else { mutated_cache(random, delta) };
        let mut relay = Relay::new(delta, b"", cached, now);
        for _ in 0..60 {
            match random.u8(..14) {
                0 | 1 => relay.handle_opened(now),
                2 => relay.handle_closed(),
                3 => _ = relay.use_cache().map(CacheSnapshot::age),
                4 => drop(relay.take_unsaved(now)),
                5 => now += Duration::from_millis(random.u64(..20_000)),
                6..=9 => _ = relay.handle_response(&fuzz::response(random, delta), now),
                _ => {
                    let message = fuzz::request(random, delta, responses);
                    drop(
                        RequestRef::decode(&message, delta)
                            .and_then(|request| relay.handle_request(&request, now)),
                    );
                }
            }
            let requests: Vec<_> = std::iter::from_fn(|| relay.poll_request()).take(100).collect();
            assert!(requests.len() < 100);
            for response in std::iter::from_fn(|| relay.poll_response()) {
                assert!(RawResponse::decode(&response, delta).is_ok());
                responses += 1;
            }
        }
    });
}

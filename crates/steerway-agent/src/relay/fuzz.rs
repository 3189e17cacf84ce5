use prost::Message;
use testkit::fuzz;

use super::*;

/// What an earlier agent would have stored, with one field bent.
fn bent_cache(random: &mut fuzz::Rng, delta: bool) -> Cached {
    let shelf = |message: Vec<u8>| {
        let response = Response::decode(&message, delta).ok()?;
        let entries = response.entries.iter().map(|entry| entry.encoded.to_vec().into()).collect();
        Some(Shelf { type_url: response.type_url.into(), entries })
    };
    let shelves = (0..6).filter_map(|_| shelf(fuzz::response(random, delta))).collect();
    let bytes = fuzz::mutate_protobuf(random, &Snapshot::of(shelves).encode_to_vec());
    Snapshot::decode(&*bytes).map_or(Cached::Nothing, Cached::Standby)
}

#[test]
fn no_client_server_or_cache_makes_the_relay_panic_or_spin() {
    fuzz::run(500, |random| {
        let (delta, mut now, mut responses) = (random.bool(), Instant::now(), 0);
        let cached = if random.u8(..4) == 0 { Cached::Off } else { bent_cache(random, delta) };
        let mut relay = Relay::new(delta, b"", cached, now);
        for _ in 0..60 {
            match random.u8(..14) {
                0 | 1 => relay.handle_opened(now),
                2 => relay.handle_closed(),
                3 => _ = relay.use_cache().map(Snapshot::age),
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
                assert!(Response::decode(&response, delta).is_ok());
                responses += 1;
            }
        }
    });
}

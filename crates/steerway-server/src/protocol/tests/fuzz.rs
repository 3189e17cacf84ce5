use testkit::fuzz::{self, NAMES, TYPES, pick};
use testkit::script::VARIANTS;

use super::*;

#[test]
fn no_request_makes_a_session_panic_spin_or_stay_subscribed() {
    fuzz::run(500, |random| {
        let store = store_with([]);
        let mut peer = TestClient::new(&store, *pick(random, &VARIANTS));
        let mut responses = 0;
        for _ in 0..60 {
            let resource_type = pick(random, &TYPES);
            match random.u8(..10) {
                0 | 1 => put(&store, [fuzz::resource(random, resource_type)]),
                2 => edit(&store, [], &[(resource_type, *pick(random, &NAMES))]),
                3 => peer.now += Duration::from_millis(random.u64(..6000)),
                4 => drop((peer.session.sync_statuses(), peer.session.recent_messages())),
                _ => {
                    drop(peer.send(&fuzz::request(random, peer.script.variant == Variant::Delta, responses)))
                }
            }
            let sent = std::iter::from_fn(|| peer.session.poll_response(peer.now)).take(100).count();
            assert!(sent < 100 && peer.session.deadline().is_none_or(|deadline| deadline > peer.now));
            responses += sent as u64;
        }
        drop(peer);
        assert!(!store.has_groups());
    });
}

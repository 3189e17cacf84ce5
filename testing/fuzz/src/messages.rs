//! What peers send.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use steerway_kubernetes::mesh::injection::{self, InjectionSettings};
use steerway_xds::Resource;
use steerway_xds::internal::{self, EncodedHost, MemberReport};
use testkit::fuzz::TYPES;

/// The input is a Pod. One that has been injected needs no further change.
pub(crate) fn admission(input: &[u8]) {
    let Ok(mut pod) = serde_json::from_slice::<Value>(input) else { return };
    let settings = InjectionSettings {
        image: "image".into(),
        agent_args: Vec::new(),
        server_ca: "CA".into(),
        has_ipv6: false,
        concurrency: 1,
        container: Default::default(),
        image_pull_secrets: vec!["registry".into()],
    };
    let patch_of = |pod: &Value| {
        let review = testkit::inputs::admission_review(pod);
        let answer = injection::review(review.as_bytes(), Some("enabled"), &settings).ok()?;
        let patch = BASE64_STANDARD.decode(answer["response"]["patch"].as_str()?).unwrap();
        serde_json::from_slice::<Vec<Value>>(&patch).ok()
    };
    for mut operation in patch_of(&pod).unwrap_or_default() {
        let value = operation["value"].take();
        let (parent, field) = operation["path"].as_str().unwrap().rsplit_once('/').unwrap();
        let Some(Value::Object(parent)) = pod.pointer_mut(parent) else { return };
        parent.insert(field.into(), value);
    }
    assert_eq!(patch_of(&pod), None);
}

pub(crate) fn consul(input: &[u8]) {
    if let Ok(entries) = serde_json::from_slice::<Vec<Value>>(input) {
        steerway_consul::ServiceInstances::parse(&entries);
    }
}

/// The first byte picks the type of resource.
pub(crate) fn wire(input: &[u8]) {
    let Some((kind, message)) = input.split_first() else { return };
    let resource_type = &TYPES[usize::from(*kind) % TYPES.len()];
    internal::has_secret(resource_type.url(), message);
    internal::zone_of_node(&internal::with_default_zone(message, Some("zone"))).unwrap_or_default();
    internal::whole_seconds(message).unwrap_or_default();
    drop(MemberReport::attached_to(message).map(|report| report.map(MemberReport::from_bytes)));
    if let Ok(rest) = internal::without(message, 2) {
        assert_eq!(internal::without(&rest, 2).ok(), Some(rest));
    }
    if let Ok(resource) = Resource::from_encoded(resource_type.clone(), "a", message.into()) {
        let again = Resource::from_encoded(resource_type.clone(), "a", resource.as_bytes().into()).unwrap();
        assert_eq!(again.version(), resource.version());
        drop(internal::without_hosts(&resource));
        EncodedHost::all(&resource).for_each(|host| drop(host.renamed(host.key())));
    }
}

//! TLS to backends.

use steerway_tonic::Tls;
use testkit::certs::Authority;

use super::*;

scenarios!(backends_must_show_a_name_that_the_cluster_accepts);

fn secured(provider: &str, san: Value) -> steerway_xds::Resource {
    let instance = json!({"instance_name": provider});
    let validation = json!({"ca_certificate_provider_instance": instance, "match_subject_alt_names": [san]});
    let common = json!({"tls_certificate_provider_instance": instance, "combined_validation_context": {"default_validation_context": validation}});
    let context = typed("transport_sockets.tls.v3.UpstreamTlsContext", json!({"common_tls_context": common}));
    config::cluster("api", json!({"transport_socket": {"name": "tls", "typed_config": context}}))
}

async fn backends_must_show_a_name_that_the_cluster_accepts(mut fixture: ChannelFixture) {
    let folder = tempfile::TempDir::new().unwrap();
    let authority = Authority::named("mesh");
    let file = |name| folder.path().join(name);
    std::fs::write(file("ca.crt"), authority.pem()).unwrap();
    authority.issue("caller").write(folder.path(), "me");
    let files = Tls::new().ca(file("ca.crt")).identity(file("me.crt"), file("me.key"));
    let bootstrap = Bootstrap::builder(fixture.control.address.to_string())
        .certificate_provider("default", files)
        .build()
        .unwrap();
    fixture.channel = Channel::builder("xds:///api")
        .client(Client::builder(bootstrap).delta(fixture.delta).build().unwrap())
        .build()
        .unwrap();
    let free = "127.0.0.1:0".parse().unwrap();
    let real = Backend::on(free, "", Some(authority.mutual_acceptor("*.shop.test"))).await;
    let impostor =
        Backend::on(free, "", Some(Authority::named("other").mutual_acceptor("*.shop.test"))).await;
    fixture.at[0] = real.address;
    fixture.at[1] = impostor.address;

    fixture
        .control
        .put(
            config::service("api", &fixture.at[..3])
                .into_iter()
                .chain([secured("absent", json!({"exact": "a"}))]),
        )
        .await;
    fixture.fails_with(&["no certificate provider \"absent\""]).await;
    for accepted in [json!({"exact": "API.shop.test"}), json!({"suffix": ".test"})] {
        fixture.control.put([secured("default", accepted)]).await;
        fixture.settles_on(&[0]).await;
        fixture.control.put([secured("default", json!({"exact": "a.b.shop.test"}))]).await;
        fixture.fails_with(&["the certificate names [\"*.shop.test\"]", "signed by an unknown CA"]).await;
    }
    let validation = json!({"ca_certificate_provider_instance": {"instance_name": "default"}});
    let common = json!({"tls_certificate_provider_instance": {"instance_name": "default"}, "validation_context": validation});
    let verified_as = |sni| {
        let context = json!({"common_tls_context": common, "sni": sni, "auto_sni_san_validation": true});
        let socket = json!({"name": "tls", "typed_config": typed("transport_sockets.tls.v3.UpstreamTlsContext", context)});
        [config::cluster("api", json!({"transport_socket": socket}))]
    };
    fixture.control.put(verified_as("api.shop.test")).await;
    fixture.settles_on(&[0]).await;
    fixture.control.put(verified_as("api.other.test")).await;
    fixture.fails_with(&["the certificate names [\"*.shop.test\"]"]).await;
    assert_eq!(impostor.requests() + fixture.backends[2].requests(), 0);
}

use super::*;

const ADMIN: &str = "{name: admin, match: {path_below: /admin}, to: web, basic_auth: {users: htpasswd}}";
const BLOCK: &str = "{name: block, match: {path_prefix: /.git}, respond: 403}";
const PUBLIC: &str = "{name: public, match: {path_prefix: /admin/public}, to: web}";
const REST: &str = "{name: rest, to: web}";

#[tokio::test]
async fn a_guard_goes_away_in_many_ways() {
    let old = with_routes(&[BLOCK, PUBLIC, ADMIN, REST]);
    let lost = &["guard_removed admin"][..];
    for (routes, expected) in [
        (&[BLOCK, PUBLIC, &ADMIN.replace(", basic_auth: {users: htpasswd}", ""), REST][..], lost),
        (&[BLOCK, PUBLIC, REST], lost),
        (&[BLOCK, PUBLIC, &ADMIN.replace("/admin", "/admin/users"), REST], lost),
        (&[BLOCK, PUBLIC, "{match: {headers: {x-debug: '1'}}, to: api}", ADMIN, REST], lost),
        (&[BLOCK, PUBLIC, REST, ADMIN], &["guard_removed admin", "never_matches admin"]),
        (&[PUBLIC, ADMIN, REST], &["guard_removed block"]),
        (&[BLOCK, PUBLIC, "{name: admin, match: {path: /other}, to: web}"], lost),
        (
            &[BLOCK, PUBLIC, "{match: {path: /admin/key}, respond: {status: 200, body: key}}", ADMIN, REST],
            lost,
        ),
        // No request that had a guard is forwarded without it.
        (&[PUBLIC], &[]),
        (&[BLOCK, ADMIN, REST], &[]),
        (&[BLOCK, "{match: {path: /admin/public/x}, to: api}", PUBLIC, ADMIN, REST], &[]),
        (&[BLOCK, "{match: {path_prefix: /administration}, to: api}", PUBLIC, ADMIN, REST], &[]),
        (&[BLOCK, PUBLIC, &ADMIN.replace("path_below", "path_prefix"), REST], &[]),
    ] {
        assert_eq!(risks(&between(&old, &with_routes(routes)).await), expected, "{routes:?}");
    }
}

#[tokio::test]
async fn an_inherited_guard_and_a_listeners_own_can_go_away_too() {
    let guarded = with_listener("defaults: {allow_ips: [10.0.0.0/8]},", &[REST]);
    assert_eq!(risks(&between(&guarded, &with_routes(&[REST])).await), ["guard_removed rest"]);
    assert_eq!(
        risks(&between(&guarded, &guarded.replace("to: web}", "to: web, allow_ips: false}")).await),
        ["guard_removed rest"]
    );
    assert_eq!(
        risks(&between(&guarded, &with_routes(&[REST]).replace("8080", "8081")).await)[0],
        "guard_removed rest"
    );

    let mutual = with_listener("tls: {cert: id.crt, key: id.key, client_ca: ca.crt},", &[REST]);
    let plan = between(&mutual, &mutual.replace(", client_ca: ca.crt", "")).await;
    assert_eq!(plan["risks"][0]["cause"], "it does not require a client certificate any more");
    let tcp = |keys| {
        format!(
            "services:{SERVICES}\nproxies: {{edge: {{listeners: [{{address: 127.0.0.1:1, protocol: tcp, to: web{keys}}}]}}}}"
        )
    };
    let plan = between(&tcp(", defaults: {deny_ips: [10.0.0.1]}"), &tcp("")).await;
    assert_eq!(plan["risks"][0]["cause"], "it has no `deny_ips` any more (every connection)");
    let is_lost =
        async |old: &str, new: &str| risks(&between(old, new).await)[0].starts_with("guard_removed");
    let as_tcp = |keys| tcp(keys).replace(":1,", ":8080,");
    assert!(is_lost(&guarded, &as_tcp("")).await);
    assert!(is_lost(&as_tcp(", defaults: {deny_ips: [10.0.0.1]}"), &with_routes(&[REST])).await);
    let second = "\n    - {address: 127.0.0.1:8081, routes: [{to: api}]}";
    let moved = (with_routes(&[REST]) + second).replace("address: 127.0.0.1", "address: 0.0.0.0");
    assert!(is_lost(&(guarded + second), &moved).await);
}

#[tokio::test]
async fn a_new_route_is_no_risk_beside_a_closing_refusal_or_another_regex() {
    let closing = "{name: closing, respond: 404}";
    let by_regex = ADMIN.replace("path_below: /admin", "path_regex: '/(admin|root)/.*'");
    let old = with_routes(&[&by_regex, closing]);
    assert!(
        risks(
            &between(&old, &with_routes(&["{match: {path_prefix: /img}, to: web}", &by_regex, closing]))
                .await
        )
        .is_empty()
    );
    let inside = with_routes(&["{match: {path_prefix: /ro}, to: web}", &by_regex, closing]);
    assert_eq!(risks(&between(&old, &inside).await), ["guard_removed admin"]);
    assert_eq!(risks(&between(&old, &with_routes(&[&by_regex, REST])).await), ["guard_removed closing"]);
}

#[tokio::test]
async fn a_route_by_server_name_can_be_shadowed_too() {
    let by_name = |routes| with_listener("protocol: tls,", routes);
    let wide = "{match: {hosts: ['*.test']}, to: web}";
    let plan = between(&by_name(&[wide]), &by_name(&[wide, "{match: {hosts: [a.test]}, to: api}"])).await;
    assert_eq!(lines(&plan["risks"], &["kind"]), ["never_matches"]);
}

#[tokio::test]
async fn a_route_can_never_match_only_if_that_is_certain() {
    for (earlier, later, is_shadowed) in [
        ("{path_prefix: /a}", "{path: /a/b, method: GET}", true),
        ("{path_below: /a}", "{path_prefix: /a/}", true),
        ("{path_regex: '/a/[0-9]+'}", "{path: /a/1}", true),
        ("{path_regex: '/a/.*'}", "{path_below: /a/b}", true),
        ("{path_prefix: /a}", "{path_regex: '/a/(b)+'}", true),
        ("{hosts: ['*.test']}", "{hosts: [a.test, b.a.test]}", true),
        ("{headers: {x-a: '1'}}", "{headers: {x-a: '1', x-b: '2'}}", true),
        ("{path: /x}", "{path_prefix: /a//b}", true),
        ("{path: /x}", "{path: /%41}", true),
        ("{path: /x}", r"{path_regex: '\.php'}", true),
        ("{path: /x}", "{path_prefix: /.}", false),
        ("{path_below: /a}", "{path_prefix: /a}", false),
        ("{path_prefix: /a}", "{path_regex: '/a|/b'}", false),
        ("{path_prefix: /ab}", "{path_regex: '/ab?'}", false),
        ("{hosts: ['*.test']}", "{hosts: [a.test, test]}", false),
        ("{headers: {x-a: '1'}}", "{headers: {x-a: '2'}}", false),
        ("{path_prefix: /a, method: GET}", "{path: /a}", false),
    ] {
        let routes =
            [format!("{{match: {earlier}, to: web}}"), format!("{{name: later, match: {later}, to: api}}")];
        let both = with_routes(&[&routes[0], &routes[1]]);
        let plan = between(&with_routes(&[&routes[0]]), &both).await;
        assert_eq!(
            risks(&plan),
            Vec::from_iter(is_shadowed.then_some("never_matches later")),
            "{earlier} {later}"
        );
    }
    let old = [REST, PUBLIC];
    assert!(
        risks(&between(&with_routes(&old), &with_routes(&[BLOCK, old[0], old[1]])).await).is_empty(),
        "it is no new risk"
    );
}

#[tokio::test]
async fn a_service_without_endpoints_is_a_risk_where_something_leads_to_it() {
    let config = |services: &str, to: &str| {
        format!(
            "services: {{{services}}}\nproxies: {{edge: {{listeners: [{{address: 127.0.0.1:8080, routes: [{{to: {to}}}]}}]}}}}"
        )
    };
    let (a, b, either) =
        ("a: {endpoints: [127.0.0.1:1]}", "b: {endpoints: [127.0.0.1:2]}", "either: {failover: [a, b]}");
    let draining = "a: {endpoints: [{address: 127.0.0.1:1, health: draining}]}";
    for (old, new, expected) in [
        (config(a, "a"), config("a: {}", "a"), &["no_endpoints a"][..]),
        (config(a, "a"), config(draining, "a"), &["no_endpoints a"]),
        (
            config(&format!("{a}, b: {{}}"), "a"),
            config(&format!("{a}, b: {{}}"), "a, mirror: b"),
            &["no_endpoints b"],
        ),
        (
            config(&[a, b, either].join(","), "either"),
            config(&["a: {}, b: {}", either].join(","), "either"),
            &["no_endpoints either"],
        ),
        (config(&[a, b, either].join(","), "either"), config(&["a: {}", b, either].join(","), "either"), &[]),
        (config(&[a, b].join(","), "a"), config(a, "a"), &[]),
        (config("a: {}", "a"), config("a: {}", "a, timeout: 1s"), &[]),
    ] {
        assert_eq!(risks(&between(&old, &new).await), expected, "{new}");
    }
}

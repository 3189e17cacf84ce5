//! `route` and `plan` against a server that reads both files and a cluster.

use super::*;

#[test]
fn a_plan_of_the_files_leaves_the_cluster_alone_and_sees_what_they_do_to_its_routes() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let _backend = service_with_backend(&cluster, "web").await;
        cluster.api.apply(ingress("shop", &[["shop.test", "Prefix", "/cart", "web"]])).await;
        let web = name_of("web");
        let config = format!(
            "services: {{'{web}': {{max_requests: 5}}}}\nproxies: {{ingress: {{defaults: {{deny_ips: [10.9.9.9]}}}}}}"
        );
        let (old, new) = (Lab::with(&config), Lab::with(&config));
        let serve = serve(&cluster, &[old.folder.path().to_str().unwrap()]).await;
        let _envoy = ingress_envoy(&serve, &[]).await;
        settles_on("shop.test", "/cart", "web").await;
        let admin = serve.admin.to_string();
        let answer = async |args: &[&str]| -> Value {
            serde_json::from_slice(&run(&[args, &["--json", "--admin", &admin]].concat()).await.stdout)
                .unwrap()
        };

        let routed = answer(&["route", "http://shop.test/cart", "--proxy", "ingress"]).await;
        assert_eq!(
            (&routed["to"], &routed["policies"][0]["key"]),
            (&json!({&web: 100.0}), &json!("deny_ips"))
        );
        assert_eq!(answer(&["route", "http://shop.test/", "--proxy", "ingress"]).await["action"], "none");

        let planned = async |config: &str| {
            new.write(config);
            let plan = answer(&["plan", new.folder.path().to_str().unwrap()]).await;
            let risks: Value =
                plan["risks"].as_array().unwrap().iter().map(|risk| risk["kind"].clone()).collect();
            (
                plan["changes"].as_array().unwrap().len(),
                risks,
                plan["clients"][0]["count"].as_u64().unwrap_or(0),
            )
        };
        assert_eq!(planned(&config).await, (0, json!([]), 0));
        assert_eq!(
            planned(&config.replace("max_requests: 5", "endpoints: []")).await,
            (1, json!(["no_endpoints"]), 1)
        );
        assert_eq!(planned("services: {}").await, (2, json!(["guard_removed"]), 1));
        let listener = "listeners: [{address: 0.0.0.0:8080, routes: [{to: 'wbe.default.svc.cluster.local:80'}]}], defaults";
        assert_eq!(
            planned(&config.replace("defaults", listener)).await.1,
            json!(["no_endpoints", "listener_conflict"])
        );
    });
}

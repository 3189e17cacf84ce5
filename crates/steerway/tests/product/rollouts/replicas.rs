//! Rollouts on several replicas, and across restarts.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[tokio::test]
async fn replicas_agree_on_the_stage_and_no_restart_sends_a_halted_change_to_all() {
    let ip = testkit::net::private_ip();
    let with = |routes| {
        let config = config(LONG, routes)
            .replace("    listeners:", &format!("    identities: ['{CLIENT}']\n    listeners:"));
        config.replace("127.0.0.1", &ip.to_string())
    };
    let _backends = [
        Backend::on((ip, 9001).into(), "old", None).await,
        Backend::on((ip, 9002).into(), "new", None).await,
    ];
    let mut fleet = Fleet::new(STEERWAY, &with("{to: old}"));
    fleet.start_all().await;
    let flags = |index: u16| {
        let servers =
            (0..3).map(|turn| format!("--server={}", fleet.address((usize::from(index) + turn) % 3)));
        servers.chain(fleet.tls_flags("client")).chain(["--proxy=edge".into()]).collect()
    };
    let envoys = start_envoys(ip, 4, flags).await;
    let traffic = Traffic::to((ip, 8080).into(), "edge.test", "/");

    fleet.write(&with("{to: new}"));
    let mut canaries = BTreeSet::new();
    for index in 0..3 {
        let is_counted = async || {
            Some(reaches(fleet.replica(index), "baking").await).filter(|rollout| rollout["total_envoys"] == 4)
        };
        canaries
            .insert(testkit::eventually("all Envoys to be counted", is_counted).await["nodes"].to_string());
    }
    assert_eq!((canaries.len(), routing_to(&envoys, "new").await), (1, 1));
    // Each replica is the canary's once, and the coordinator once.
    for index in 0..3 {
        fleet.kill(index).await;
        traffic.next(100).await;
        fleet.start(index).await;
        assert!(routing_to(&envoys, "new").await <= 1);
    }
    assert!(traffic.all_outcomes().iter().eq(["new", "old"]));

    fleet.write(&with("{to: dead}"));
    for index in 0..3 {
        halts(fleet.replica(index), &["route/0"]).await;
    }
    all_settle_on((ip, 8080).into(), "edge.test", "/", &["old"]).await;
    let start = Instant::now();
    for index in 0..3 {
        fleet.terminate(index).await;
    }
    // The replica that has lost its folder learns the state from the others.
    fs::remove_dir_all(fleet.path("2.state")).unwrap();
    for index in 0..3 {
        fleet.start(index).await;
        halts(fleet.replica(index), &["route/0"]).await;
    }
    until("the Envoys to reconnect", async || fleet.loads().await.iter().sum::<u64>() == 4).await;
    traffic.next(200).await;
    assert!(traffic.counts_since(start).keys().eq(["old"]));

    fleet.write(&with("{to: new}"));
    says(fleet.replica(1), &["status"], &["stage 1 of 1 (25%), on 1 of 4"]).await;
    assert_eq!(ask(fleet.replica(2), &["rollout", "promote", "edge"]).await.0, 0);
    crate::status::wait_until_synced(fleet.replica(2)).await;
    assert_eq!(routing_to(&envoys, "new").await, 4);
}

#[tokio::test]
async fn one_server_keeps_the_last_good_configuration_in_a_private_folder_and_stages_what_changed_while_it_was_down()
 {
    let Edge { lab, mut serve, envoys, backends: _backends } =
        Edge::start(&config(LONG, "{to: old}"), 2).await;
    serve.process.terminate().await;
    let folder = fs::read_dir(lab.home.path().join("steerway")).unwrap().next().unwrap().unwrap().path();
    let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    assert_eq!(
        [&folder, &file].map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );

    lab.write(&config(LONG, "{to: dead}").replace("  old: ", "  unused: "));
    let mut serve = lab.serve().await;
    let _traffic = Traffic::to(lab.at(8080), "edge.test", "/");
    halts(&serve, &["route/0"]).await;
    serve.process.terminate().await;
    drop(envoys);
    let mut serve = lab.serve().await;
    let _new = start_envoys(lab.ip, 2, |_| dialling(serve.xds, "edge", DELTA)).await;
    assert!(outcomes(lab.at(8080), "edge.test", "/").await.iter().eq(["old"]));
    serve.process.terminate().await;

    let stored = fs::read_to_string(&file).unwrap();
    for (content, cause) in [
        (&stored[..stored.len() / 2], "damaged"),
        (&stored.replacen(r#""format":1"#, r#""format":2"#, 1), "later release"),
    ] {
        fs::write(&file, content).unwrap();
        let refused = run(&[
            "serve",
            lab.folder.path().to_str().unwrap(),
            "--listen=127.0.0.1:0",
            "--admin=127.0.0.1:0",
            "--state-dir",
            folder.to_str().unwrap(),
        ])
        .await;
        assert_has(&String::from_utf8_lossy(&refused.stderr), &[file.to_str().unwrap(), cause, "Delete it"]);
    }
}

#[tokio::test]
async fn a_state_that_cannot_be_stored_is_a_problem() {
    let lab = Lab::with(&config(LONG, "{to: old}"));
    let serve = lab.serve_with(&["--state-dir", lab.path("main.yaml/state").to_str().unwrap()]).await;
    says(&serve, &["status"], &["rollout not stored", "give a --state-dir"]).await;
    assert_eq!(serve.metric("steerway_rollout_states_not_stored").await, 1);
}

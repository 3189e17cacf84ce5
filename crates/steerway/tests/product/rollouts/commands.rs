//! Who may change a rollout, and what `plan` says of one.

use testkit::user::OtherUser;

use super::*;

#[tokio::test]
async fn only_our_own_user_and_the_holder_of_the_token_may_promote_or_abort() {
    let lab = Lab::with(&config(LONG, "{to: old}"));
    let [token, wrong] = ["token", "wrong"].map(|name| {
        fs::write(lab.path(name), name.repeat(8)).unwrap();
        format!("--admin-token-file={}", lab.path(name).display())
    });
    // A user who may have keys may still not change a rollout.
    let serve = lab.serve_with(&[&token, "--insecure"]).await;
    assert_has(
        &ask(&serve, &["rollout", "promote", "edge"]).await.1,
        &["no change that is staged or halted"],
    );
    assert_has(&ask(&serve, &["rollout", "abort", "egde"]).await.1, &["no proxy of that name", "edge"]);
    lab.write(&config(LONG, "{to: new}"));
    reaches(&serve, "waiting").await;

    let other = OtherUser::relaying_to(serve.admin).await;
    let admin = format!("--admin={}", other.address);
    for action in ["promote", "abort", "retry"] {
        for args in [&["rollout", action, "edge", &admin][..], &["rollout", action, "edge", &admin, &wrong]] {
            let refused = run(args).await;
            assert_eq!(refused.status.code(), Some(1));
            assert_has(&String::from_utf8_lossy(&refused.stderr), &["only the user of `serve`, root"]);
        }
    }
    assert!(run(&["status", &admin]).await.status.success());
    assert!(run(&["rollout", "abort", "edge", &admin, &token]).await.status.success());
    halts(&serve, &["a holder of the admin token has aborted it"]).await;
    says(&serve, &["route", "http://edge.test:8080/", "--proxy", "edge"], &["is staged or has halted"]).await;
    assert_eq!(
        ask(&serve, &["rollout", "promote", "edge"]).await,
        (0, "The change of edge goes to all Envoys.\n".into())
    );
    until("the rollout to end", async || rollouts(&serve).await.is_empty()).await;
}

#[tokio::test]
async fn another_user_is_not_given_the_state_which_holds_keys() {
    let lab = Lab::with(&config(LONG, "{to: old}"));
    let serve = lab.serve().await;
    let other = OtherUser::relaying_to(serve.xds).await;
    let peer = Lab::with(&config(LONG, "{to: new}"));
    let peer = peer.serve_with(&["--peers", &other.address.to_string()]).await;
    peer.process.logs("only a replica may ask for rollouts").await;
}

#[tokio::test]
async fn plan_says_that_a_change_will_be_staged() {
    let [old, new] = ["{to: old}", "{to: new}"].map(|routes| Lab::with(&config(SHORT, routes)));
    fs::write(
        new.path("main.yaml"),
        fs::read_to_string(old.path("main.yaml")).unwrap().replace("to: old", "to: new"),
    )
    .unwrap();
    let serve = old.serve().await;
    let [old, new] = [&old, &new].map(|lab| lab.folder.path().to_str().unwrap());
    let staged = "the change of the proxy edge will be staged: 25%, then all, with a bake time of 2s";
    assert_has(&stdout(&run(&["plan", new, "--from", old]).await), &[staged]);
    assert_has(&ask(&serve, &["plan", new]).await.1, &[staged]);
    assert!(!stdout(&run(&["plan", old, "--from", old]).await).contains("staged"));
}

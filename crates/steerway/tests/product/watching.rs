//! Files that change under a running server.

use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::*;

const AGE: &str = r#"steerway_source_age_seconds{source="files"}"#;

fn web(port: u16) -> String {
    format!("services:\n  web:\n    endpoints:\n    - 127.0.0.2:{port}\n")
}

async fn watch(path: &Path) -> (Serve, Client) {
    let serve = Serve::start(STEERWAY, [path]).await;
    let mut client = Client::ads(serve.xds, Script::new(Variant::Delta, "grpc", "")).await;
    client.fetch(EDS, &["web"]).await;
    (serve, client)
}

/// Checks the very next response, so that no intermediate state can have been served.
async fn assert_next_ports(client: &mut Client, ports: &[u16]) {
    let expected: Vec<_> = ports.iter().map(|port| format!("127.0.0.2:{port}")).collect();
    assert_eq!(addresses(&client.accept().await.resources[0]), expected);
}

fn swap_link(target: &str, link: &Path) {
    let temporary = link.with_file_name(".link");
    symlink(target, &temporary).unwrap();
    fs::rename(temporary, link).unwrap();
}

#[tokio::test]
async fn a_file_is_followed_in_place_by_rename_and_through_removal() {
    for watched in ["main.yaml", ""] {
        let lab = Lab::with(&web(1));
        let (_serve, mut client) = watch(&lab.path(watched)).await;
        for round in [10, 20] {
            lab.write(&web(round + 1));
            assert_next_ports(&mut client, &[round + 1]).await;
            fs::write(lab.path(".new"), web(round + 2)).unwrap();
            fs::rename(lab.path(".new"), lab.path("main.yaml")).unwrap();
            assert_next_ports(&mut client, &[round + 2]).await;
            fs::rename(lab.path("main.yaml"), lab.path("main.yaml~")).unwrap();
            lab.write(&web(round + 3));
            assert_next_ports(&mut client, &[round + 3]).await;
        }
    }
}

#[tokio::test]
async fn swapped_symlinks_are_followed_as_in_a_config_map_or_a_release_folder() {
    for watched in ["", "main.yaml", "..data", "..data/main.yaml"] {
        let lab = Lab::with("");
        let release = |port: u16| {
            fs::create_dir(lab.path(&format!("..{port}"))).unwrap();
            fs::write(lab.path(&format!("..{port}/main.yaml")), web(port)).unwrap();
            swap_link(&format!("..{port}"), &lab.path("..data"));
        };
        release(1);
        swap_link("..data/main.yaml", &lab.path("main.yaml"));
        let (_serve, mut client) = watch(&lab.path(watched)).await;
        for port in 2..=3 {
            release(port);
            fs::remove_dir_all(lab.path(&format!("..{}", port - 1))).unwrap();
            assert_next_ports(&mut client, &[port]).await;
        }
        fs::write(lab.path("..3/main.yaml"), web(4)).unwrap();
        assert_next_ports(&mut client, &[4]).await;
    }
}

#[tokio::test]
async fn files_may_be_added_to_a_folder_and_removed() {
    let lab = Lab::with("services: {}");
    let (_serve, mut client) = watch(lab.folder.path()).await;
    fs::write(lab.path("web.YML"), web(1)).unwrap();
    assert_next_ports(&mut client, &[1]).await;
    fs::remove_file(lab.path("web.YML")).unwrap();
    assert_next_ports(&mut client, &[]).await;
}

#[tokio::test]
async fn a_bad_file_keeps_the_last_good_state_and_the_log_says_why() {
    let lab = Lab::with(&web(1));
    fs::write(lab.path("other.yaml"), "services: {other: {}}").unwrap();
    let (serve, mut client) = watch(lab.folder.path()).await;
    for (content, error) in [
        ("", "main.yaml: error: this file has been emptied"),
        ("services:\n", "main.yaml:1: error: expected a map, found nothing"),
        ("services:\n  web:\n    endpoints:\n", "main.yaml:3: error: expected a list, found nothing"),
        ("services:\n  web: {endpoints: [", "not valid YAML or JSON: unclosed"),
        ("services: {web: {endpoint: []}}", "did you mean `endpoints`?"),
    ] {
        lab.write(content);
        serve.process.logs(error).await;
        until("the files to age", async || serve.metric(AGE).await > 0).await;
    }
    assert_eq!(
        (serve.metric("steerway_xds_responses_total").await, http::get(serve.admin, "/ready").await.0),
        (1, 200)
    );
    lab.write("services: {}");
    assert_next_ports(&mut client, &[]).await;
    assert_eq!(serve.metric(AGE).await, 0);
}

#[tokio::test]
async fn a_half_written_file_is_not_loaded_even_if_it_is_valid_so_far() {
    let lab = Lab::with(&web(1));
    let (_serve, mut client) = watch(lab.folder.path()).await;
    let mut file = fs::File::create(lab.path("main.yaml")).unwrap();
    file.write_all(web(2).as_bytes()).unwrap();
    // The writer pauses for longer than the watcher's debounce.
    tokio::time::sleep(std::time::Duration::from_millis(1200)).await;
    file.write_all(b"    - 127.0.0.2:3\n").unwrap();
    drop(file);
    assert_next_ports(&mut client, &[2, 3]).await;
}

#[tokio::test]
async fn a_file_that_changes_without_pause_is_still_followed() {
    let lab = Lab::with(&web(1));
    let (_serve, mut client) = watch(lab.folder.path()).await;
    let churn = async {
        for port in (2..u16::MAX).cycle() {
            lab.write(&web(port));
            tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        }
    };
    let follow = async {
        for _ in 0..5 {
            assert_eq!(addresses(&client.accept().await.resources[0]).len(), 1);
        }
    };
    tokio::select! {
        () = churn => {}
        () = follow => {}
    }
}

#[tokio::test]
async fn an_edit_of_one_file_is_still_checked_against_the_others() {
    let lab = Lab::with("services: {front: {routes: [{to: used}]}}");
    let write =
        |services: &str| fs::write(lab.path("other.yaml"), format!("services: {{{services}}}")).unwrap();
    write("used: {}");
    let serve = lab.serve().await;
    let mut client = grpc_xds_client(&serve).await;
    client.fetch(CDS, &["*"]).await;
    for (invalid, cause) in [
        ("spare: {}", "there is no service `used`"),
        ("used: {}, front: {}", "defined twice"),
        ("used: {protocol: tcp}", "which speaks tcp"),
        ("used: {routes: [{to: nowhere}]}", "there is no service `nowhere`"),
    ] {
        write("used: {}, added: {}");
        client.accept_until(CDS, |held| held.len() == 3).await;
        write("used: {}");
        client.accept_until(CDS, |held| held.len() == 2).await;
        write(invalid);
        serve.process.logs(cause).await;
    }
}

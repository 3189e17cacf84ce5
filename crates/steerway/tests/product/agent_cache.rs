//! `agent --cache-dir`.

use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use super::*;

const CONFIG: &str = "
services: {web: {endpoints: [127.0.0.1:9001]}}
proxies: {edge: {listeners: [
  {address: 127.0.0.1:8080, routes: [{to: web}]},
  {address: 127.0.0.1:8443, tls: {cert: id.crt, key: id.key}, routes: [{to: web}]}]}}";

in_both_variants!(a_new_envoy_starts_from_the_cache_and_then_follows_a_server);

async fn caching_agent(lab: &Lab, flags: &[&str]) -> Serve {
    lab.agent(&[&["--cache-dir", lab.path("cache").to_str().unwrap()], flags].concat()).await
}

fn cache_files(lab: &Lab) -> Vec<PathBuf> {
    fs::read_dir(lab.path("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn cache_contains(lab: &Lab, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(&cache_files(lab)[0]).unwrap()).contains(text)
}

/// Runs a server, an agent and Envoy until Envoy is ready.
async fn fill_cache(lab: &Lab, agent_flags: &[&str], envoy_flags: &[&str]) {
    let _serve = lab.serve().await;
    let mut agent = caching_agent(lab, agent_flags).await;
    let envoy = lab.start_envoy(agent.xds, envoy_flags);
    envoy.ready().await;
    until("a write", async || agent.metric("steerway_agent_cache_writes_total").await > 0).await;
    assert!(agent.process.terminate().await.success());
}

async fn a_new_envoy_starts_from_the_cache_and_then_follows_a_server(flags: &[&str]) {
    let lab = Lab::with(CONFIG);
    let authority = lab.write_certificates();
    let _backends = [lab.backend(9001, "old").await, lab.backend(9002, "new").await];
    fill_cache(&lab, &[], flags).await;
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (mode(&lab.path("cache")), cache_files(&lab).iter().map(mode).collect()),
        (0o700, vec![0o600])
    );

    let agent = caching_agent(&lab, &[]).await;
    let envoy = lab.start_envoy(agent.xds, flags);
    envoy.ready().await;
    assert_eq!(lab.get("/", &[]).await, "old");
    authority.connect(lab.at(8443), "shop.test").await.unwrap();
    assert_has(
        &http::get(agent.admin, "/ready").await.1,
        &["ready, from a cache that is", "Connection refused"],
    );
    assert!(agent.metric("steerway_agent_cache_age_seconds").await > 0);

    lab.write(&CONFIG.replace("9001", "9002"));
    let _serve = lab.serve().await;
    lab.settles_on("/", &["new"]).await;
    agent.metric_reaches("steerway_agent_cache_age_seconds", 0).await;
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn private_keys_are_cached_unless_the_flag_excludes_them() {
    let lab = Lab::with(CONFIG);
    lab.write_certificates();
    fill_cache(&lab, &[], DELTA).await;
    assert!(cache_contains(&lab, "PRIVATE KEY"));
    drop(caching_agent(&lab, &["--cache-without-keys"]).await);
    assert!(cache_contains(&lab, "web") && !cache_contains(&lab, "PRIVATE KEY"));
    fill_cache(&lab, &["--cache-without-keys"], DELTA).await;
    assert!(cache_contains(&lab, "web") && !cache_contains(&lab, "PRIVATE KEY"));
}

#[tokio::test]
async fn nacked_resources_are_not_cached() {
    let lab = Lab::with("services: {good: {}}");
    let _serve = lab.serve().await;
    let mut agent = caching_agent(&lab, &[]).await;
    let mut client = Client::ads(agent.xds, Script::new(Variant::Sotw, "test", "")).await;
    client.fetch(CDS, &["*"]).await;
    lab.write("services: {good: {}, rejected: {}}");
    let reply = client.receive().await.unwrap();
    let nack = client.script.nack(&reply, "no");
    client.send(nack).await;
    agent.metric_reaches("steerway_agent_nacks_total", 1).await;
    assert!(agent.process.terminate().await.success());
    assert!(cache_contains(&lab, "good") && !cache_contains(&lab, "rejected"));
}

fn many_services(prefix: &str) -> String {
    format!("services: {{{}}}", (0..500).map(|n| format!("{prefix}-{n}: {{}}, ")).collect::<String>())
}

async fn fetch_all_clusters(agent: &Serve) -> Client {
    let mut client = Client::ads(agent.xds, Script::new(Variant::Sotw, "test", "")).await;
    client.fetch(CDS, &["*"]).await;
    client
}

#[track_caller]
fn assert_holds_all(client: &Client, prefix: &str) {
    assert_eq!(
        client.script.held(CDS).iter().filter(|cluster| cluster.name().starts_with(prefix)).count(),
        500
    );
}

#[tokio::test]
async fn an_agent_that_dies_in_the_middle_of_a_write_leaves_the_last_cache_whole() {
    let lab = Lab::with(&many_services("old"));
    let serve = lab.serve().await;
    let mut agent = caching_agent(&lab, &[]).await;
    let mut client = fetch_all_clusters(&agent).await;
    agent.metric_reaches("steerway_agent_cache_writes_total", 1).await;
    // The kernel kills the agent when it has written half of the next file.
    let half = fs::metadata(&cache_files(&lab)[0]).unwrap().len() / 2;
    for (resource, limit) in [(Resource::Core, 0), (Resource::Fsize, half)] {
        let limit = Rlimit { current: Some(limit), maximum: Some(limit) };
        prlimit(Pid::from_raw(agent.process.id().cast_signed()), resource, limit).unwrap();
    }
    lab.write(&many_services("new"));
    client.accept().await;
    assert_eq!(agent.process.ended().await.code(), None);
    assert!(cache_files(&lab).iter().any(|file| fs::metadata(file).unwrap().len() == half));

    drop(serve);
    assert_holds_all(&fetch_all_clusters(&caching_agent(&lab, &[]).await).await, "old");
    assert_eq!(cache_files(&lab).len(), 1);
}

#[tokio::test]
async fn on_a_full_disk_the_last_cache_stays_whole_and_the_client_is_still_served() {
    let lab = Lab::with(&many_services("old"));
    let serve = lab.serve().await;
    let cache = lab.path("cache");
    fs::create_dir(&cache).unwrap();
    let mut command = Command::new("unshare");
    command.args([
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        r#"mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@" --cache-dir "$0""#,
    ]);
    let agent =
        Serve::run(command.arg(&cache).args([STEERWAY, "agent", "--servers", &serve.xds.to_string()])).await;
    let mut client = fetch_all_clusters(&agent).await;
    agent.metric_reaches("steerway_agent_cache_writes_total", 1).await;

    let filler = format!("/proc/{}/root{}/filler", agent.process.id(), cache.display());
    assert_eq!(fs::write(&filler, vec![0; 1 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);
    lab.write(&many_services("new"));
    client.accept().await;
    assert_holds_all(&client, "new");
    agent.process.logs("No space left").await;
    drop(serve);
    assert_holds_all(&fetch_all_clusters(&agent).await, "old");

    fs::remove_file(filler).unwrap();
    agent.process.logs("the cache can be written again").await;
    assert_holds_all(&fetch_all_clusters(&agent).await, "new");
}

/// A cache that a release wrote for the node of `Script::new(Variant::Delta, "test", "")`, with the cluster `web`.
const FORMAT_1: &[u8] = include_bytes!("../fixtures/format-1.cache");
const FORMAT_1_NAME: &str = "3c295d89198161f97aa2c077b9f8d0b6.cache";

async fn subscribe_with_cache(lab: &Lab, cache: &[u8]) -> (Serve, Client) {
    fs::create_dir_all(lab.path("cache")).unwrap();
    fs::write(lab.path("cache").join(FORMAT_1_NAME), cache).unwrap();
    let agent = caching_agent(lab, &[]).await;
    let mut client = Client::ads(agent.xds, Script::new(Variant::Delta, "test", "")).await;
    client.subscribe(CDS, &["*"]).await;
    (agent, client)
}

#[tokio::test]
async fn a_cache_of_format_1_opens() {
    let lab = Lab::with("");
    let (_agent, mut client) = subscribe_with_cache(&lab, FORMAT_1).await;
    assert_eq!(client.accept().await.names(), ["web"]);
}

/// The cache file's name also depends on the target that was dialled.
#[tokio::test]
async fn a_cache_of_format_1_opens_for_a_sotw_client_of_one_target() {
    let lab = Lab::with("");
    let file = lab.path("cache").join("997d14e1926a060c56f1195d8f0019b5.cache");
    fs::create_dir(lab.path("cache")).unwrap();
    fs::write(file, include_bytes!("../fixtures/format-1-sotw.cache")).unwrap();
    let agent = caching_agent(&lab, &[]).await;
    let mut client = Client::ads(agent.xds, Script::new(Variant::Sotw, "test", "")).await;
    for kind in [LDS, RDS, CDS, EDS] {
        client.subscribe(kind, &["web"]).await;
        assert_eq!(client.accept().await.names(), ["web"]);
    }
}

#[tokio::test]
async fn running_out_of_file_descriptors_does_not_quarantine_a_good_cache() {
    let lab = Lab::with("");
    let (agent, mut first) = subscribe_with_cache(&lab, FORMAT_1).await;
    first.accept().await;
    let open = async || Client::ads(agent.xds, Script::new(Variant::Delta, "test", "")).await;
    let mut unlucky = open().await;
    let pid = Pid::from_raw(agent.process.id().cast_signed());
    let none = Rlimit { current: Some(0), ..rustix::process::getrlimit(Resource::Nofile) };
    let usual = prlimit(pid, Resource::Nofile, none).unwrap();
    unlucky.subscribe(CDS, &["*"]).await;
    agent.process.logs("the cache cannot be read now").await;

    prlimit(pid, Resource::Nofile, usual).unwrap();
    let mut next = open().await;
    next.subscribe(CDS, &["*"]).await;
    assert_eq!(next.accept().await.names(), ["web"]);
}

#[tokio::test]
async fn a_corrupt_cache_is_quarantined_and_none_of_it_is_used() {
    let whole = FORMAT_1;
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 2], &whole[at + 1..]].concat();
    for (damaged, cause) in [
        (whole[..whole.len() - 1].to_vec(), "checksum"),
        (changed(whole.len() / 2), "checksum"),
        (changed(29), "newer Steerway"),
        (Vec::new(), "no cache header"),
    ] {
        let lab = Lab::with("services: {fresh: {}}");
        let (agent, mut client) = subscribe_with_cache(&lab, &damaged).await;
        agent.process.logs("no xDS server answers").await;
        agent.process.logs(cause).await;
        assert_eq!(cache_files(&lab), [lab.path("cache").join(FORMAT_1_NAME).with_extension("damaged")]);
        let _serve = lab.serve().await;
        assert_eq!(client.accept().await.names(), ["fresh"]);
    }
}

#[tokio::test]
async fn each_target_of_a_grpc_process_starts_from_the_cache() {
    let lab = Lab::with("services: {one: {endpoints: [127.0.0.1:9001]}, two: {endpoints: [127.0.0.1:9002]}}");
    let _backends = [lab.backend(9001, "one").await, lab.backend(9002, "two").await];
    let mut serve = Some(lab.serve().await);
    for _ in ["with a server", "without"] {
        let mut agent = caching_agent(&lab, &[]).await;
        let mut grpc =
            GrpcCore::start(&stdout(&steerway(&["bootstrap", "grpc", "--server", &agent.xds.to_string()])));
        for target in ["one", "two"] {
            grpc.settles_on(target, &[target]).await;
        }
        until("both files", async || cache_files(&lab).len() == 2).await;
        assert!(agent.process.terminate().await.success());
        drop(serve.take());
    }
}

in_both_variants!(guards_work_from_the_cache_and_one_without_keys_holds_no_credential);

async fn guards_work_from_the_cache_and_one_without_keys_holds_no_credential(flags: &[&str]) {
    let lab = Lab::with(
        "proxies:
  edge:
    listeners:
    - address: 127.0.0.1:8080
      routes:
      - {match: {path: /staff}, basic_auth: {users: users}, respond: {status: 200, body: in}}
      - respond: 200
        oidc:
          {issuer: 'http://127.0.0.1:9400', client_id: shop, client_secret: secret,
           authorization_endpoint: 'http://127.0.0.1:9400/auth', token_endpoint: 'http://127.0.0.1:9400/token'}",
    );
    fs::write(lab.path("users"), testkit::auth::HTPASSWD_BCRYPT).unwrap();
    fs::write(lab.path("secret"), "hunter2").unwrap();
    let ada = testkit::auth::basic("ada", "sesame");
    fill_cache(&lab, &[], flags).await;
    {
        let agent = caching_agent(&lab, &[]).await;
        let envoy = lab.start_envoy(agent.xds, flags);
        envoy.ready().await;
        assert_eq!([lab.get("/staff", &[]).await, lab.get("/", &[]).await], ["401", "302"]);
        assert_eq!(lab.get("/staff", &[("authorization", &ada)]).await, "in");
    }
    assert!(cache_contains(&lab, "hunter2") && cache_contains(&lab, "$2y$"));

    let agent = caching_agent(&lab, &["--cache-without-keys"]).await;
    assert!(!cache_contains(&lab, "hunter2") && !cache_contains(&lab, "$2y$"));
    let envoy = lab.start_envoy(agent.xds, flags);
    let _serve = lab.serve().await;
    envoy.ready().await;
    until("the guards to work again", async || {
        [lab.get("/staff", &[("authorization", &ada)]).await, lab.get("/", &[]).await] == ["in", "302"]
    })
    .await;
}

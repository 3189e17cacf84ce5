//! Input past each limit is refused alone, by a server that has little memory and time, while another client is served.

use std::time::Duration;

use envoy_types::pb::envoy::service::discovery::v3::DeltaDiscoveryRequest;
use testkit::unfinished::Unfinished;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tonic::Code;

use super::*;

/// `steerway` with 512 MiB of data and a minute of CPU.
pub(crate) fn limited() -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 524288 && ulimit -t 60 && exec "$@""#, "sh", STEERWAY]);
    // Thread stacks count towards that limit, and by default there is a thread for each core.
    command.env("TOKIO_WORKER_THREADS", "2");
    command
}

struct LimitedServer {
    lab: Lab,
    serve: Serve,
    bystander: Client,
    port: u16,
}

impl LimitedServer {
    async fn start() -> Self {
        let lab = Lab::with("services: {web: {}}");
        let serve = Serve::run(limited().arg("serve").arg(lab.folder.path())).await;
        let mut bystander = status::client_with_id(serve.xds, "bystander").await;
        bystander.fetch(EDS, &["web"]).await;
        Self { lab, serve, bystander, port: 0 }
    }

    async fn assert_still_serves(&mut self) {
        self.port += 1;
        self.lab.write(&format!("services: {{web: {{endpoints: [127.0.0.1:{}]}}}}", self.port));
        assert_eq!(self.bystander.accept().await.names(), ["web"]);
    }

    async fn assert_refuses(
        &mut self,
        requests: impl IntoIterator<Item = DeltaDiscoveryRequest>,
        code: Code,
        words: &str,
    ) {
        let mut client = status::client_with_id(self.serve.xds, "excessive").await;
        client.send_all(requests.into_iter().map(|request| request.encode_to_vec())).await;
        let status = loop {
            if let Err(status) = client.receive().await {
                break status;
            }
        };
        assert!(status.code() == code && status.message().contains(words), "{status:?}");
        self.assert_still_serves().await;
    }
}

fn subscription(type_url: &str, names: Vec<String>) -> DeltaDiscoveryRequest {
    DeltaDiscoveryRequest { type_url: type_url.into(), resource_names_subscribe: names, ..Default::default() }
}

#[tokio::test]
async fn a_file_past_a_limit_leaves_the_last_good_state() {
    let mut server = LimitedServer::start().await;
    let aliases: String = (1..40).map(|n| format!("- &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let regex = check::route(
        "to: web, match: {path_regex: '(\\w{30}[a-z]{900}){1}(.{1,1000}x){1}(.{1,1000}y){1}(.{1,1000}z){1}(.{1,1000}){1}'}",
    );
    let extra = server.lab.path("extra.yaml");
    for (content, words) in [
        (format!("services: {}{}", "[".repeat(100_000), "]".repeat(100_000)), "extra.yaml:1"),
        (format!("- &a0 x\n{aliases}"), "aliases expand the file past the limit"),
        (regex.replace("web", "other"), "too large once compiled"),
        (String::new(), "over the limit of 64 MiB"),
    ] {
        let mut file = fs::File::create(server.lab.path(".next")).unwrap();
        std::io::Write::write_all(&mut file, content.as_bytes()).unwrap();
        file.set_len(if content.is_empty() { 1 << 30 } else { content.len() as u64 }).unwrap();
        fs::rename(server.lab.path(".next"), &extra).unwrap();
        server.serve.process.logs(words).await;
        fs::remove_file(&extra).unwrap();
        server.assert_still_serves().await;
    }
}

#[tokio::test]
async fn a_request_past_a_limit_ends_only_its_stream() {
    let mut server = LimitedServer::start().await;
    let eds = EDS.url();
    server
        .assert_refuses([subscription(eds, vec!["n".repeat(65 << 20)])], Code::OutOfRange, "over the limit")
        .await;
    server
        .assert_refuses([subscription(eds, vec!["n".repeat(2049)])], Code::InvalidArgument, "limit of 2048")
        .await;
    server
        .assert_refuses(
            [subscription(eds, vec!["n".into(); 500_001])],
            Code::InvalidArgument,
            "at most 500000 names",
        )
        .await;
    let types = (0..65).map(|n| subscription(&format!("type.test/{n}"), Vec::new()));
    server.assert_refuses(types, Code::InvalidArgument, "at most 64 types").await;

    let node = core::Node { client_features: vec!["f".repeat(1 << 20)], ..Default::default() };
    let first_request = DeltaDiscoveryRequest { node: Some(node), ..subscription(eds, Vec::new()) };
    server.assert_refuses([first_request], Code::InvalidArgument, "a node of").await;
    let flood = std::iter::repeat_n(subscription("t", Vec::new()), 170_000);
    server.assert_refuses(flood, Code::OutOfRange, "1000 a second").await;
}

#[tokio::test]
async fn a_long_nack_message_is_truncated() {
    let mut server = LimitedServer::start().await;
    let mut client = status::client_with_id(server.serve.xds, "wordy").await;
    client.subscribe(CDS, &["web"]).await;
    let reply = client.receive().await.unwrap();
    let nack = client.script.nack(&reply, &"no ".repeat(10 << 20));
    client.send(nack).await;
    let shown = status::says(&server.serve, &["status", "--json"], &["no no no"]).await;
    assert!(shown.len() + server.serve.process.log().len() < 50_000);
    server.assert_still_serves().await;
}

#[tokio::test]
async fn stalled_handshakes_are_evicted_for_new_connections() {
    let mut server = LimitedServer::start().await;
    let mut mute = Vec::new();
    assert!(rlimit::increase_nofile_limit(u64::MAX).unwrap() > 6000, "this test needs more open files");
    for _ in 0..4097 {
        mute.push(TcpStream::connect(server.serve.xds).await.unwrap());
    }
    testkit::within("the oldest to be closed", mute[0].read_to_end(&mut Vec::new())).await.unwrap();
    server.serve.process.logs("4096 connections are in their handshake").await;
    status::client_with_id(server.serve.xds, "newcomer").await.fetch(EDS, &["web"]).await;
    server.assert_still_serves().await;
}

#[tokio::test]
async fn the_server_advertises_max_concurrent_streams() {
    let server = LimitedServer::start().await;
    let (_sender, mut connection) =
        h2::client::handshake(TcpStream::connect(server.serve.xds).await.unwrap()).await.unwrap();
    until("the server's settings", async || {
        tokio::time::timeout(Duration::ZERO, &mut connection).await.unwrap_err();
        connection.max_concurrent_send_streams() == 10_000
    })
    .await;
}

#[tokio::test]
async fn unfinished_requests_share_one_budget_and_block_no_other_client() {
    let mut server = LimitedServer::start().await;
    let mut held = Vec::new();
    let ads = testkit::xds::ads_path(Variant::Delta);
    for (path, streams, length) in [
        (&*ads, 12, 60 << 20),
        (&ads, 1000, 600 << 10),
        ("/envoy.service.status.v3.ClientStatusDiscoveryService/StreamClientStatus", 12, 60 << 20),
        (steerway_xds::internal::REPORT_PATH, 300, 1900 << 10),
        ("/grpc.health.v1.Health/Check", 200, 3 << 20),
        ("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", 200, 3 << 20),
    ] {
        held.push(Unfinished::send(server.serve.xds, path, streams, length).await);
        server.assert_still_serves().await;
    }
    assert_eq!(held[0].taken(), 1);

    let mut large = status::client_with_id(server.serve.xds, "large").await;
    large.fetch(CDS, &["web"]).await;
    let request = DeltaDiscoveryRequest {
        response_nonce: "n".repeat(60 << 20),
        ..subscription(EDS.url(), vec!["web".into()])
    };
    large.send(request.encode_to_vec()).await;
    assert_eq!(large.accept().await.names(), ["web"]);
}

#[tokio::test]
async fn unknown_names_are_bounded_over_all_types_and_others_are_still_answered() {
    let mut server = LimitedServer::start().await;
    let names = |count: usize| (0..count).map(|n| format!("{n:01000}"));
    let subscriptions = (0..60).map(|n| subscription(&format!("type.test/{n}"), names(2000).collect()));
    server.assert_refuses(subscriptions, Code::OutOfRange, "too many unknown names").await;
    let holding = |n| DeltaDiscoveryRequest {
        initial_resource_versions: names(5000).map(|name| (name, "1".into())).collect(),
        ..subscription(&format!("type.test/{n}"), Vec::new())
    };
    server.assert_refuses((0..30).map(holding), Code::OutOfRange, "too many unknown names").await;
    let many = (0..400_000).map(|n| n.to_string()).collect();
    server.assert_refuses([subscription(EDS.url(), many)], Code::OutOfRange, "too many unknown names").await;

    status::client_with_id(server.serve.xds, "lost").await.fetch(LDS, &names(5000).collect::<Vec<_>>()).await;
    assert!(server.serve.process.log().lines().count() < 2500);

    // Names that a client unsubscribes from no longer count.
    let mut client = status::client_with_id(server.serve.xds, "fickle").await;
    for round in 0..8 {
        let names: Vec<_> = names(10_000).map(|name| format!("{round}{name}")).collect();
        client.fetch(SDS, &names).await;
    }
}

#[tokio::test]
async fn the_agent_bounds_a_clients_names() {
    let lab = Lab::with("services: {}");
    let agent = lab.agent(&[]).await;
    let mut client = status::client_with_id(agent.xds, "greedy").await;
    let names = |round| (0..20_000).map(|n| format!("{round}{n:01000}")).collect();
    client.send_all((0..5).map(|round| subscription(EDS.url(), names(round)).encode_to_vec())).await;
    assert_has(client.receive().await.unwrap_err().message(), &["too many unknown names"]);
}

/// The message with which a call ends, once it has announced a request of `length` bytes.
async fn refusal_of_length(server: SocketAddr, path: &str, length: u32) -> String {
    let (response, mut upload) =
        testkit::faults::callers::Grpc::to(server).await.open(path, &[]).await.unwrap();
    upload.send_data([&[0][..], &length.to_be_bytes()].concat().into(), false).unwrap();
    let (head, mut body) = testkit::within("a response", response).await.unwrap().into_parts();
    while let Some(Ok(_)) = testkit::within("its end", body.data()).await {}
    let ending = body.trailers().await.ok().flatten().unwrap_or(head.headers);
    ending["grpc-message"].to_str().unwrap().replace("%20", " ")
}

#[tokio::test]
async fn a_load_report_an_access_log_or_a_csr_past_its_limit_is_refused_before_it_is_read() {
    use steerway_xds::internal::{ALS_PATH, CERTIFICATE_PATH, LRS_PATH};

    let lab = Lab::with("services: {web: {}}");
    let mut command = limited();
    command.args([
        "serve",
        "--mesh",
        "--consul",
        &lab.at(8500).to_string(),
        "--listen",
        &lab.at(18000).to_string(),
    ]);
    let serve = Serve::run(command.arg(lab.folder.path()).env("XDG_STATE_HOME", lab.home.path())).await;
    let agent = lab.agent(&[]).await;
    for (server, path, limit) in [
        (serve.xds, LRS_PATH, 32 << 20),
        (serve.xds, ALS_PATH, 4 << 20),
        (agent.xds, ALS_PATH, 4 << 20),
        (serve.xds, CERTIFICATE_PATH, 8 << 10),
    ] {
        assert_has(
            &refusal_of_length(server, path, limit + 1).await,
            &[&format!("over the limit of {limit}")],
        );
    }
}

#[tokio::test]
async fn a_members_report_of_many_roots_is_refused() {
    use steerway_xds::internal::{HeldCertificate, MemberReport};

    let mut server = LimitedServer::start().await;
    let held = HeldCertificate { trusted_roots: vec![String::new(); 200_000], ..Default::default() };
    let mut client = status::client_with_id(server.serve.xds, "excessive").await;
    client.fetch(EDS, &["web"]).await;
    client.send(MemberReport { certificate: Some(held), ..Default::default() }.to_request()).await;
    assert_has(client.receive().await.err().unwrap().message(), &["64 roots"]);
    server.assert_still_serves().await;
}

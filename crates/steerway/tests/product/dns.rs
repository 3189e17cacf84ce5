//! Endpoints that are DNS names.

use testkit::dns::{Dns, DnsAnswer};

use super::*;

const CONFIG: &str = "services: {db: {endpoints: [db.example.com:5432]}}";

fn answer(hosts: &[u8]) -> DnsAnswer {
    DnsAnswer::Addresses(hosts.iter().map(|&host| Ipv4Addr::new(127, 0, 9, host)).collect())
}

async fn next(client: &mut Client) -> Vec<String> {
    addresses(&client.accept().await.resources[0])
}

#[tokio::test]
async fn a_name_is_resolved_again_and_a_failure_keeps_its_addresses() {
    let lab = Lab::with(CONFIG);
    let dns = Dns::start(answer(&[2, 1])).await;
    let serve = lab.serve_with(&["--dns-server", &dns.address.to_string()]).await;
    let mut client = lab.scripted_client("grpc", "").await;
    client.subscribe(EDS, &["db"]).await;
    assert_eq!(next(&mut client).await, ["127.0.9.1:5432", "127.0.9.2:5432"]);

    dns.set(DnsAnswer::ServerFailure);
    serve.process.logs("cannot resolve an endpoint").await;
    dns.set(answer(&[3]));
    assert_eq!(next(&mut client).await, ["127.0.9.3:5432"]);
    dns.set(DnsAnswer::NoSuchName);
    assert_eq!(next(&mut client).await, [""; 0]);
    serve.process.logs("DNS has no address for an endpoint").await;
}

#[tokio::test]
async fn silent_dns_holds_up_neither_the_start_nor_other_edits() {
    let lab = Lab::with(CONFIG);
    let dns = Dns::start(DnsAnswer::Silence).await;
    let _serve = lab.serve_with(&["--dns-server", &dns.address.to_string()]).await;
    let mut client = lab.scripted_client("grpc", "").await;
    client.fetch(EDS, &["db", "web"]).await;
    lab.write("services: {db: {endpoints: [new.example.com:1]}, web: {endpoints: [127.0.0.2:1]}}");
    assert_eq!(client.accept().await.names(), ["web"]);
    dns.set(answer(&[1]));
    assert_eq!(next(&mut client).await, ["127.0.9.1:1"]);
}

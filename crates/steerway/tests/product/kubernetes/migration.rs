//! Files, Kubernetes and Consul in one `serve`: the steps of the guide, on its example.

use testkit::consul::Consul;
use testkit::probe::Probe;

use super::*;

const EXAMPLE: &str = include_str!("../../../../../examples/migration/steerway.yaml");

#[test]
fn a_service_moves_from_vms_to_pods_and_fails_back() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let consul = Consul::start(&[]).await;
        let lab = Lab::with(EXAMPLE);
        let vm = lab.backend(9001, "vm").await;
        consul.register("checkout", vm.address, "passing").await;
        let written = manual::command("docs/consul.md", "steerway serve")
            .replace("examples/migration", ".")
            .replace("http://127.0.0.1:8500", &consul.url());
        let mut command = manual::shell(&lab.folder, &format!("exec {written}"));
        let serve = Serve::run(command.env("KUBECONFIG", cluster.kubeconfig())).await;
        serve.ready().await;
        let envoy = lab.start_envoy(serve.xds, DELTA);
        envoy.ready().await;
        let load = http::Load::on(lab.at(8080), 2).await;
        let mut probe = Probe::start(STEERWAY, "checkout", &grpc_bootstrap(serve.xds));
        let mut grpc = GrpcCore::start(&grpc_bootstrap(serve.xds));
        let mut lands_on = async |names: &[&str], addresses: &[SocketAddr]| {
            lab.settles_on("/", names).await;
            grpc.settles_on("checkout", names).await;
            probe.settles_on(addresses).await;
        };
        lands_on(&["vm"], &[vm.address]).await;
        let pod = service_with_backend(&cluster, "checkout").await;
        lands_on(&["checkout", "vm"], &[pod.address, vm.address]).await;
        lab.write(&EXAMPLE.replace("checkout.service.consul: 50", "checkout.service.consul: 0"));
        lands_on(&["checkout"], &[pod.address]).await;
        cluster.api.delete(&slice("checkout", "checkout", json!([]), json!([]))).await;
        lands_on(&["vm"], &[vm.address]).await;
        probe.outlast_its_deadline().await;
        assert_eq!(load.end().await, [""; 0]);
        envoy.assert_no_config_errors().await;
    });
}

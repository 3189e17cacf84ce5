//! The examples at the end of `--help`.

pub(super) const TOP: &str = "Examples:
  steerway demo                      See it survive four incidents
  steerway serve steerway.yaml       Serve a file
  steerway help get                  The flags and examples of one command";

pub(super) const CHECK: &str = "Examples:
  steerway check steerway.yaml
  steerway check /etc/steerway/config --kubernetes
  kustomize build overlays/prod | steerway check --manifests -";

pub(super) const SCHEMA: &str = "Examples:
  steerway schema > steerway.schema.json";

pub(super) const BOOTSTRAP: &str = "Examples:
  steerway bootstrap envoy --server 127.0.0.1:18000 --proxy edge > envoy.json
  steerway bootstrap grpc --server 127.0.0.1:18000 > grpc.json";

pub(super) const BOOTSTRAP_ENVOY: &str = "Examples:
  steerway bootstrap envoy --server 127.0.0.1:18000 --proxy edge > envoy.json
  steerway bootstrap envoy --server 10.0.0.1:18000,10.0.0.2:18000 --proxy edge \\
    --tls-ca ca.crt --tls-cert edge.crt --tls-key edge.key > envoy.json";

pub(super) const BOOTSTRAP_GRPC: &str = "Examples:
  steerway bootstrap grpc --server 127.0.0.1:18000 --node-id orders-0 > grpc.json
  steerway bootstrap grpc --server 127.0.0.1:18000 --zone eu-west-1a --service orders \\
    --backend-ca ca.crt --backend-cert orders.crt --backend-key orders.key > grpc.json
  steerway bootstrap grpc --server unix:/run/steerway/agent.sock > grpc.json";

pub(super) const AGENT: &str = "Examples:
  steerway agent --servers 10.0.0.1:18000,10.0.0.2:18000 --cache-dir cache --envoy envoy --proxy edge
  steerway agent --servers srv:_xds._tcp.example.com --listen unix:/run/steerway/agent.sock
  steerway agent --consul http://127.0.0.1:8500 --sidecar-for web";

pub(super) const INJECTOR: &str = "Examples:
  steerway injector --listen 0.0.0.0:18004 --tls-cert tls.crt --tls-key tls.key \\
    --image steerway:dev --server-ca ca.crt -- --servers 10.0.0.1:18003,10.0.0.2:18003";

pub(super) const GET: &str = "Examples:
  steerway get endpoints checkout --server 127.0.0.1:18000 --watch
  steerway get listeners --server 127.0.0.1:18000 --proxy edge
  steerway get clusters --server 10.0.0.1:18000 --diff 10.0.0.2:18000";

pub(super) const PROBE: &str = "Examples:
  steerway probe xds:///checkout --bootstrap grpc.json
  steerway probe xds:///checkout --rate 100 --duration 1m --json";

pub(super) const MIGRATE: &str = "Examples:
  steerway migrate --nginx-configmap ingress-nginx/ingress-nginx-controller
  steerway migrate --contour-config contour.yaml --json
  helm template shop | steerway migrate --manifests -";

pub(super) const DOCTOR: &str = "Examples:
  steerway doctor --bootstrap grpc.json
  steerway doctor --servers 10.0.0.1:18000,10.0.0.2:18000 --proxy edge \\
    --tls-ca ca.crt --tls-cert edge.crt --tls-key edge.key";

pub(super) const DEMO: &str = "Examples:
  steerway demo
  steerway demo --stay               Then look around on the page";

pub(super) const COMPLETIONS: &str = "Examples:
  steerway completions bash > ~/.local/share/bash-completion/completions/steerway
  steerway completions zsh > ~/.zfunc/_steerway
  steerway completions fish > ~/.config/fish/completions/steerway.fish";

pub(super) const ROLLOUT: &str = "Examples:
  steerway rollout promote edge
  steerway rollout abort ingress --tenant shop
  steerway rollout retry infra/public --tenant shop";

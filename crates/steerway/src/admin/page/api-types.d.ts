// The responses of the admin API, as far as the page reads them. docs/openapi.json explains each field.

type ClientState = "rejecting" | "behind" | "in_step";
type Counts = Record<ClientState, number>;

/** The fields that `Status` and `Explanation` share. */
interface ProblemPage {
  problems: Problem[];
  problem_counts: { kind: string; count: number }[];
}

interface Status extends ProblemPage {
  replicas: ReplicaStatus[];
  counts: Counts;
  matching: number;
  clients: ClientStatus[];
  change_to_ack: Bucket[];
  changes: Change[];
  load: ServiceLoad[];
  load_count: number;
  mesh: MeshStatus;
  rollouts: RolloutStatus[];
}

interface RolloutStatus {
  proxy: string;
  tenant: string | null;
  phase: "waiting" | "delivering" | "baking" | "halted";
  summary: string;
  cause: string | null;
  answers: { requests: number; errors: number };
  other_answers: { requests: number; errors: number };
  changes: string[];
  change_count: number;
  has_newer_change: boolean;
}

interface MeshStatus {
  members: number;
  first_to_end: { node: string; seconds_left: number } | null;
  roots: { fingerprint: string; trusted_by: number; certificates: number }[];
}

interface ServiceLoad {
  service: string;
  requests: number;
  errors: number;
  dropped: number;
  zones: { zone: string | null; requests: number; errors: number; cross_zone: number }[];
}

interface ReplicaStatus {
  address: string;
  condition: "loading" | "fresh" | "stale" | "draining" | "unreachable";
  release: string;
  config_hash: string;
  streams: number;
  max_streams: number | null;
  counts: Counts;
  sources: SourceStatus[];
}

interface SourceStatus {
  name: string;
  age_seconds: number;
  trouble: string | null;
  changed_seconds_ago: number | null;
  faults: number;
}

interface Problem {
  id: string;
  kind: string;
  subject: string;
  cause: string;
  mend: string;
  clients: number;
  nodes: string[];
  first_clients: ClientRef[];
  replicas: string[];
  type: string | null;
  running: { nothing: number; no_listeners: number; earlier: number; unknown: number } | null;
  removed: Removal | null;
}

interface ClientRef {
  node: string;
  address: string | null;
  replica: string;
}

interface Removal {
  kind: string;
  seconds_ago: number;
  description: string;
}

interface ClientStatus {
  node: string;
  user_agent: string;
  user_agent_version: string;
  proxy: string | null;
  targets: string[];
  target_count: number;
  zone: string | null;
  address: string | null;
  replica: string;
  delta: boolean;
  streams: number;
  connected_seconds: number;
  state: ClientState;
  types: TypeStatus[];
}

interface TypeStatus {
  type: string;
  state: ClientState;
  for_seconds: number;
  resources: number;
  waits_for: string | null;
  rejections: { message: string; resources: RejectedResource[]; more_resources: number }[];
}

interface RejectedResource {
  name: string;
  defined: string[];
  running: string;
}

interface Bucket {
  up_to_seconds: number | null;
  count: number;
}

interface Change {
  name: string;
  seconds_ago: number;
  description: string;
}

interface Services {
  matching: number;
  services: ServiceSummary[];
  proxies: ProxySummary[];
  matching_proxies: number;
}

interface ServiceSummary {
  name: string;
  sources: string[];
  endpoints: number;
  served: number;
  proxies: string[];
  asked_for: boolean;
  health: string;
}

interface ProxySummary {
  name: string;
  listeners: string[];
  services: number;
}

interface Explanation extends ProblemPage {
  name: string;
  service: ServiceDetail | null;
  proxy: ProxyDetail | null;
  nodes: NodeDetail[];
  node_count: number;
  departures: Departure[];
  departure_count: number;
  removed: Removal | null;
  nearest: string | null;
}

interface ServiceDetail {
  defined: string[];
  protocol: string;
  balancer: string;
  health: string;
  health_reason: string | null;
  remarks: string[];
  version: string | null;
  endpoints: EndpointDetail[];
  routes: RouteDetail[];
  route_count: number;
  other_uses: string[];
  failovers: string[];
  own_routes: RouteDetail[];
  own_route_count: number;
  own_route_policies: PolicyDetail[];
  policies: PolicyDetail[];
  holders: Holders[];
  changes: Change[];
  load: ServiceLoad | null;
}

interface EndpointDetail {
  address: string;
  instance: string | null;
  zone: string | null;
  weight: number;
  priority: number;
  served: boolean;
  why: string;
  reporting_envoys: number;
  failures: EndpointFailure[];
}

interface EndpointFailure {
  state: string;
  resolved_address: string | null;
  envoys: number;
  reporters: ClientRef[];
  seconds_ago: number;
}

interface RouteDetail {
  proxy: string | null;
  entry: string;
  server_name: string | null;
  position: number;
  name: string | null;
  defined: string;
  matches: string;
  does: string;
  service: string;
  percent: number;
  percent_is_maximum: boolean;
  via: string | null;
}

interface AppliedPolicy {
  key: string;
  value: string;
  defined: string[];
}

interface PolicyDetail extends AppliedPolicy {
  proxy: string | null;
  entry: string | null;
  position: number | null;
  backend: string | null;
}

interface Holders {
  version: string | null;
  current: boolean;
  clients: number;
  nodes: string[];
  first_clients: ClientRef[];
}

interface ProxyDetail {
  defined: string[];
  routes: RouteDetail[];
  route_count: number;
  policies: PolicyDetail[];
  client_count: number;
  clients: ClientStatus[];
  changes: Change[];
}

interface NodeDetail {
  client: ClientStatus;
  problem_kind: string | null;
  view: string;
  exchanges: Exchange[];
}

interface Exchange {
  seconds_ago: number;
  event: string;
  type: string;
  version: string | null;
  resources: number | null;
}

interface Departure {
  address: string | null;
  replica: string;
  seconds_ago: number;
  refused: boolean;
  reason: string;
}

interface RouteReport {
  action: "forward" | "redirect" | "respond" | "none";
  path: string | null;
  host: string | null;
  status: number | null;
  location: string | null;
  body: string | null;
  grpc_status: string | null;
  summary: string;
  proxy: string | null;
  listener: ChosenListener | null;
  virtual_host: string | null;
  normalized_path: string | null;
  skipped: (ChosenRoute & { why: string })[];
  skipped_count: number;
  route: ChosenRoute | null;
  backends: BackendShare[];
  policies: AppliedPolicy[];
  checks: Check[];
  notes: string[];
}

interface ChosenListener {
  address: string;
  protocol: string;
  server_name: string | null;
  defined: string;
  policies: AppliedPolicy[];
}

interface ChosenRoute {
  name: string | null;
  matches: string;
  defined: string;
}

interface BackendShare {
  service: string;
  percent: number;
  endpoints: number | null;
  policies: AppliedPolicy[];
}

interface Check {
  policy: string;
  verdict: "passes" | "answers" | "depends";
  status: number | null;
  why: string;
}

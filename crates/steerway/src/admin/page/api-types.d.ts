// The responses of the admin API, as far as the page reads them. docs/openapi.json explains each field.

type ClientState = "rejecting" | "behind" | "in_step";
type Counts = Record<ClientState, number>;

interface Status {
  replicas: ReplicaStatus[];
  problems: Problem[];
  counts: Counts;
  matching: number;
  clients: ClientStatus[];
  change_to_ack: Bucket[];
  changes: Change[];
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
  kind: string;
  subject: string;
  cause: string;
  mend: string;
  clients: number;
  nodes: string[];
  replicas: string[];
}

interface ClientStatus {
  node: string;
  user_agent: string;
  user_agent_version: string;
  proxy: string | null;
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
  rejections: { message: string; resources: { name: string; defined: string[] }[] }[];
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
}

interface ServiceSummary {
  name: string;
  sources: string[];
  endpoints: number;
  served: number;
  proxies: string[];
  asked_for: boolean;
}

interface ProxySummary {
  name: string;
  listeners: string[];
  services: number;
}

interface Explanation {
  name: string;
  service: ServiceDetail | null;
  proxy: ProxyDetail | null;
  nodes: NodeDetail[];
  departures: Departure[];
  nearest: string | null;
  problems: Problem[];
}

interface ServiceDetail {
  defined: string[];
  protocol: string;
  balancer: string;
  remarks: string[];
  version: string | null;
  endpoints: EndpointDetail[];
  routes: RouteDetail[];
  policies: PolicyDetail[];
  holders: Holders[];
  changes: Change[];
}

interface EndpointDetail {
  address: string;
  instance: string | null;
  zone: string | null;
  weight: number;
  priority: number;
  served: boolean;
  why: string;
}

interface RouteDetail {
  proxy: string | null;
  entry: string;
  name: string | null;
  matches: string;
  service: string;
  percent: number;
}

interface PolicyDetail {
  entry: string | null;
  route: string | null;
  matches: string | null;
  key: string;
  value: string;
  defined: string[];
}

interface Holders {
  version: string | null;
  current: boolean;
  clients: number;
  nodes: string[];
}

interface ProxyDetail {
  defined: string[];
  routes: RouteDetail[];
  policies: PolicyDetail[];
  client_count: number;
  clients: ClientStatus[];
  changes: Change[];
}

interface NodeDetail {
  client: ClientStatus;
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
  replica: string;
  seconds_ago: number;
  refused: boolean;
  reason: string;
}

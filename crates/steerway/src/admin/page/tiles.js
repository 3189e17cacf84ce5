// The tiles of the graph from sources to clients, each with its health.

import { clientKey, STATES, WORST_FIRST } from "./clients.js";
import { ago, duration, number, plural } from "./format.js";
import { explainHref, viewHref } from "./location.js";
import { kindOf, problemCount } from "./problems.js";
import { health } from "./services.js";

/** @import { Tone } from "./components.js" */

/**
 * @typedef {object} Tile
 * @property {string} id
 * @property {string} title
 * @property {string} note
 * @property {Tone} [tone]
 * @property {string} [href]
 * @property {string[]} from the ids of the tiles in the previous column that lead to this one
 * @property {boolean} [missing] clients ask for it, and no source has it
 */

export const MAX_SERVICES = 5;
const MAX_PROXIES = 4;
const MAX_MISSING = 2;
export const SERVICE_PROBLEMS = ["no_endpoints", "endpoints_failing"];

/** @param {string} kind */
function problemsOf(kind) {
  return viewHref("problems", { kind });
}

/** A source is shown as it is on the replica where it is worst. @param {ReplicaStatus[]} replicas @returns {Tile[]} */
export function sources(replicas) {
  const byName = Map.groupBy(
    replicas.flatMap((replica) => replica.sources),
    ({ name }) => name,
  );
  return [...byName].map(([name, copies]) => {
    const tile = { id: name, title: name, from: [] };
    const stale = copies.filter(({ trouble }) => trouble !== null);
    const faults = Math.max(...copies.map((copy) => copy.faults));
    const changed = copies[0]?.changed_seconds_ago ?? null;
    if (stale.length) {
      const age = duration(Math.max(...stale.map((copy) => copy.age_seconds)));
      const where = stale.length < copies.length ? `, on ${stale.length} of ${copies.length}` : "";
      return { ...tile, tone: "bad", note: `Stale for ${age}${where}`, href: problemsOf("source_stale") };
    }
    if (faults)
      return { ...tile, tone: "warn", note: plural(faults, "problem"), href: problemsOf("source_fault") };
    if (changed === null) return { ...tile, tone: "idle", note: "Loading" };
    return { ...tile, tone: "good", note: `Changed ${ago(changed)}` };
  });
}

/** Names of other types, such as secrets, have no column. @param {Status} status @param {string} kind */
function shownMissing({ problems }, kind) {
  return problems.filter((problem) => problem.kind === kind && problem.type === null).slice(0, MAX_MISSING);
}

/** @param {Status} status @param {string} kind @returns {Tile[]} */
function missing(status, kind) {
  /** @type {Pick<Tile, "tone" | "from" | "missing">} */
  const shared = { tone: "bad", from: [], missing: true };
  const tiles = shownMissing(status, kind).map(({ id, subject, removed }) => ({
    ...shared,
    id,
    title: subject || "(no name)",
    note: removed ? `Removed ${ago(removed.seconds_ago)}` : "Not defined",
    href: explainHref(subject),
  }));
  const rest = problemCount(status, kind) - tiles.length;
  if (!rest) return tiles;
  const title = `${number(rest)} more`;
  return [...tiles, { ...shared, id: kind, title, note: kindOf(kind).title, href: problemsOf(kind) }];
}

/**
 * Picks the services that get their own tile, and maps any service to its tile.
 * @param {Services} serviceList
 * @param {Problem[]} problems
 */
function pickServices(serviceList, problems) {
  const rank = (/** @type {ServiceSummary} */ service) =>
    ["bad", "warn", "good", "idle"].indexOf(health(service, problems)[0]) * 2 + (service.asked_for ? 0 : 1);
  const limit = serviceList.matching > MAX_SERVICES + 1 ? MAX_SERVICES : MAX_SERVICES + 1;
  const shown = serviceList.services.toSorted((a, b) => rank(a) - rank(b)).slice(0, limit);
  const idOf = (/** @type {ServiceSummary} */ service) =>
    shown.includes(service) ? `service ${service.name}` : "more";
  return { shown, idOf };
}

/** @param {Services} serviceList @param {Status} status @param {Tile[]} sourceTiles @returns {Tile[]} */
export function services(serviceList, status, sourceTiles) {
  const { problems } = status;
  const { shown, idOf } = pickServices(serviceList, problems);
  // In the order of their sources, so that few edges cross.
  const sourceIndex = (/** @type {ServiceSummary} */ service) =>
    sourceTiles.findIndex(({ id }) => service.sources.includes(id));
  shown.sort((a, b) => sourceIndex(a) - sourceIndex(b) || a.name.localeCompare(b.name));
  /** @type {Tile[]} */
  const tiles = shown.map((service) => {
    const [tone, note] = health(service, problems);
    return {
      id: idOf(service),
      title: service.name,
      note,
      tone,
      href: explainHref(service.name),
      from: service.sources,
    };
  });
  const rest = serviceList.services.filter((service) => !shown.includes(service));
  if (rest.length) {
    // A problem may be about a service that is beyond the sample.
    const isOfRest = (/** @type {Problem} */ { kind, subject }) =>
      SERVICE_PROBLEMS.includes(kind) && !shown.some(({ name }) => name === subject);
    const isFailing =
      problems.some(isOfRest) || rest.some((service) => health(service, problems)[0] === "bad");
    tiles.push({
      id: "more",
      title: `${number(serviceList.matching - shown.length)} more`,
      note: isFailing ? "Some are failing" : "",
      tone: isFailing ? "bad" : undefined,
      href: viewHref("services"),
      from: rest.flatMap((service) => service.sources),
    });
  }
  return [...tiles, ...missing(status, "unknown_name")];
}

/** @param {ClientStatus[]} clients the worst first @param {string} otherwise @returns {{tone?: Tone, note: string}} */
function worstClientNote([worst], otherwise) {
  if (!worst || worst.state === "in_step") return { note: otherwise };
  return { tone: STATES[worst.state].tone, note: `A client is ${worst.state}` };
}

/** The tiles of the unknown names that these clients are known to ask for. @param {Status} status @param {ClientStatus[]} clients */
function missingFor(status, clients) {
  const keys = new Set(clients.map(clientKey));
  return shownMissing(status, "unknown_name")
    .filter(({ first_clients }) => first_clients.some((client) => keys.has(clientKey(client))))
    .map(({ id }) => id);
}

/** @param {Services} serviceList @param {Status} status @returns {Tile[]} */
export function proxies(serviceList, status) {
  const { idOf } = pickServices(serviceList, status.problems);
  const byProxy = Map.groupBy(status.clients, ({ proxy }) => proxy);
  /** @type {Tile[]} */
  const all = serviceList.proxies.map(({ name, listeners, services }) => {
    const envoys = byProxy.get(name) ?? [];
    const sampled = serviceList.services.filter((service) => service.proxies.includes(name)).map(idOf);
    return {
      id: `proxy ${name}`,
      title: name,
      href: explainHref(name),
      from: [...sampled, ...(services > sampled.length ? ["more"] : []), ...missingFor(status, envoys)],
      ...worstClientNote(envoys, plural(listeners.length, "listener")),
    };
  });
  all.sort((a, b) => Number(!a.tone) - Number(!b.tone));
  const tiles = all.slice(0, all.length > MAX_PROXIES + 1 ? MAX_PROXIES : MAX_PROXIES + 1);
  const unknown = missing(status, "unknown_proxy");
  if (serviceList.matching_proxies > tiles.length) {
    const drawn = new Set([...tiles, ...unknown].map(({ title }) => title));
    const ofRest = status.clients.filter(({ proxy }) => proxy !== null && !drawn.has(proxy));
    tiles.push({
      id: "more",
      title: `${number(serviceList.matching_proxies - tiles.length)} more`,
      href: viewHref("proxies"),
      from: all.slice(tiles.length).flatMap((tile) => tile.from),
      ...worstClientNote(ofRest, ""),
    });
  }
  // The API does not say who asks for a service, so only a service with no proxy is taken to be dialled.
  const dialled = serviceList.services
    .filter((service) => service.asked_for && !service.proxies.length)
    .map(idOf);
  const proxyless = byProxy.get(null) ?? [];
  tiles.push({
    id: "direct",
    title: "No proxy",
    from: [...dialled, ...missingFor(status, proxyless)],
    ...worstClientNote(proxyless, status.mesh.members ? "gRPC and sidecars" : "Proxyless gRPC"),
  });
  return [...tiles, ...unknown];
}

/** @param {Status} status @returns {Tile[]} */
export function clients(status) {
  const { counts, problems } = status;
  /** @type {Tile[]} */
  const connected = WORST_FIRST.map((state) => ({
    id: state,
    title: STATES[state].title,
    note: number(counts[state]),
    tone: counts[state] ? STATES[state].tone : "idle",
    href: viewHref("clients", { state }),
    from: [],
  }));
  const refusals = problems.filter(({ kind }) => kind === "refused");
  if (!refusals.length) return connected;
  // Refused clients that share a node id and an IP address count as one.
  const note = `≥ ${number(Math.max(...refusals.map((problem) => problem.clients)))}`;
  return [
    { id: "refused", title: "Refused", note, tone: "bad", href: problemsOf("refused"), from: [] },
    ...connected,
  ];
}

// The tiles of the graph from sources to clients, each with its health.

import { STATES, WORST_FIRST } from "./clients.js";
import { ago, duration, number, plural } from "./format.js";
import { explainHref, viewHref } from "./location.js";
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

const MAX_SERVICES = 5;
const MAX_PROXIES = 4;
const MAX_MISSING = 2;

/** A source is shown as it is on the replica where it is worst. @param {ReplicaStatus[]} replicas @returns {Tile[]} */
export function sources(replicas) {
  const byName = Map.groupBy(
    replicas.flatMap((replica) => replica.sources),
    ({ name }) => name,
  );
  return [...byName].map(([name, copies]) => {
    const tile = { id: name, title: name, from: [] };
    const stale = copies.filter(({ trouble }) => trouble !== null);
    const errors = Math.max(...copies.map((copy) => copy.faults));
    const changed = copies[0]?.changed_seconds_ago ?? null;
    if (stale.length) {
      const age = duration(Math.max(...stale.map((copy) => copy.age_seconds)));
      const where = stale.length < copies.length ? `, on ${stale.length} of ${copies.length}` : "";
      return { ...tile, tone: "bad", note: `Stale for ${age}${where}`, href: viewHref("problems") };
    }
    if (errors) return { ...tile, tone: "warn", note: plural(errors, "error"), href: viewHref("problems") };
    return { ...tile, tone: "good", note: changed === null ? "Fresh" : `Changed ${ago(changed)}` };
  });
}

/** @param {Problem[]} problems @param {string} kind @returns {Tile[]} */
function missing(problems, kind) {
  const subjects = new Set(problems.filter((problem) => problem.kind === kind).map(({ subject }) => subject));
  return [...subjects].slice(0, MAX_MISSING).map((subject) => ({
    id: `missing ${subject}`,
    title: subject || "(no name)",
    note: "Not defined",
    tone: "bad",
    href: explainHref(subject),
    from: [],
    missing: true,
  }));
}

/** @param {ServiceSummary} service */
function severityRank(service) {
  return ["bad", "warn", "good", "idle"].indexOf(health(service)[0]) * 2 + (service.asked_for ? 0 : 1);
}

/** Picks the services that get their own tile, and maps any service to its tile. @param {Services} serviceList */
function pickServices(serviceList) {
  const limit = serviceList.matching > MAX_SERVICES + 1 ? MAX_SERVICES : MAX_SERVICES + 1;
  const shown = serviceList.services.toSorted((a, b) => severityRank(a) - severityRank(b)).slice(0, limit);
  const idOf = (/** @type {ServiceSummary} */ service) =>
    shown.includes(service) ? `service ${service.name}` : "more";
  return { shown, idOf };
}

/** @param {Services} serviceList @param {Problem[]} problems @param {Tile[]} sourceTiles @returns {Tile[]} */
export function services(serviceList, problems, sourceTiles) {
  const { shown, idOf } = pickServices(serviceList);
  // In the order of their sources, so that few edges cross.
  const sourceIndex = (/** @type {ServiceSummary} */ service) =>
    sourceTiles.findIndex(({ id }) => service.sources.includes(id));
  shown.sort((a, b) => sourceIndex(a) - sourceIndex(b) || a.name.localeCompare(b.name));
  /** @type {Tile[]} */
  const tiles = shown.map((service) => {
    const [tone, note] = health(service);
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
    const failing = rest.filter((service) => health(service)[0] === "bad").length;
    tiles.push({
      id: "more",
      title: `${number(serviceList.matching - shown.length)} more`,
      note: failing ? "Some have no endpoints" : "",
      tone: failing ? "bad" : undefined,
      href: viewHref("services"),
      from: rest.flatMap((service) => service.sources),
    });
  }
  return [...tiles, ...missing(problems, "unknown_name")];
}

/** @param {ClientStatus[]} clients the worst first @param {string} otherwise @returns {{tone?: Tone, note: string}} */
function worstClientNote([worst], otherwise) {
  if (!worst || worst.state === "in_step") return { note: otherwise };
  return { tone: STATES[worst.state].tone, note: `A client is ${worst.state}` };
}

/** @param {Services} serviceList @param {Status} status @returns {Tile[]} */
export function proxies(serviceList, { clients, problems }) {
  const { idOf } = pickServices(serviceList);
  /** @type {Tile[]} */
  const all = serviceList.proxies.map(({ name, listeners }) => ({
    id: `proxy ${name}`,
    title: name,
    href: explainHref(name),
    from: serviceList.services.filter((service) => service.proxies.includes(name)).map(idOf),
    ...worstClientNote(
      clients.filter(({ proxy }) => proxy === name),
      plural(listeners.length, "listener"),
    ),
  }));
  all.sort((a, b) => Number(!a.tone) - Number(!b.tone));
  const tiles = all.slice(0, all.length > MAX_PROXIES + 1 ? MAX_PROXIES : MAX_PROXIES + 1);
  const rest = all.slice(tiles.length);
  if (rest.length) {
    const from = rest.flatMap((tile) => tile.from);
    tiles.push({ id: "more", title: "More proxies", note: "", href: viewHref("services"), from });
  }
  // The API does not say who asks for a service, so only a service with no proxy is known to be dialled.
  const dialled = serviceList.services
    .filter((service) => service.asked_for && !service.proxies.length)
    .map(idOf);
  tiles.push({
    id: "direct",
    title: "No proxy",
    from: [...dialled, ...missing(problems, "unknown_name").map(({ id }) => id)],
    ...worstClientNote(
      clients.filter(({ proxy }) => proxy === null),
      "gRPC dials by name",
    ),
  });
  return [...tiles, ...missing(problems, "unknown_proxy")];
}

/** @param {Counts} counts @returns {Tile[]} */
export function clients(counts) {
  return WORST_FIRST.map((state) => ({
    id: state,
    title: STATES[state].title,
    note: number(counts[state]),
    tone: counts[state] ? STATES[state].tone : "idle",
    href: viewHref("clients", { state }),
    from: [],
  }));
}

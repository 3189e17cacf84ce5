// What stands on the way from sources to clients, and what is wrong with each.

import { STATES, WORST_FIRST } from "./clients.js";
import { explaining, to } from "./place.js";
import { health } from "./services.js";
import { ago, duration, number, some } from "./words.js";

/** @import { Tone } from "./parts.js" */

/**
 * @typedef {object} Station
 * @property {string} id
 * @property {string} title
 * @property {string} note
 * @property {Tone} [tone]
 * @property {string} [href]
 * @property {string[]} from the ids of those in the column before that lead to it
 * @property {boolean} [missing] clients ask for it, and no source has it
 */

const SERVICES = 5;
const PROXIES = 4;
const MISSING = 2;

/** A source is shown as it is on the replica where it is worst. @param {ReplicaStatus[]} replicas @returns {Station[]} */
export function sources(replicas) {
  const everywhere = Map.groupBy(
    replicas.flatMap((replica) => replica.sources),
    ({ name }) => name,
  );
  return [...everywhere].map(([name, copies]) => {
    const station = { id: name, title: name, from: [] };
    const stale = copies.filter(({ trouble }) => trouble !== null);
    const faults = Math.max(...copies.map((copy) => copy.faults));
    const changed = copies[0]?.changed_seconds_ago ?? null;
    if (stale.length) {
      const age = duration(Math.max(...stale.map((copy) => copy.age_seconds)));
      const where = stale.length < copies.length ? `, on ${stale.length} of ${copies.length}` : "";
      return { ...station, tone: "bad", note: `Stale for ${age}${where}`, href: to("problems") };
    }
    if (faults) return { ...station, tone: "warn", note: some(faults, "fault"), href: to("problems") };
    return { ...station, tone: "good", note: changed === null ? "Fresh" : `Changed ${ago(changed)}` };
  });
}

/** @param {Problem[]} problems @param {string} kind @returns {Station[]} */
function missing(problems, kind) {
  const subjects = new Set(problems.filter((problem) => problem.kind === kind).map(({ subject }) => subject));
  return [...subjects].slice(0, MISSING).map((subject) => ({
    id: `missing ${subject}`,
    title: subject || "(no name)",
    note: "Not defined",
    tone: "bad",
    href: explaining(subject),
    from: [],
    missing: true,
  }));
}

/** @param {ServiceSummary} service */
function urgency(service) {
  return ["bad", "warn", "good", "idle"].indexOf(health(service)[0]) * 2 + (service.asked_for ? 0 : 1);
}

/** The services that get a station of their own, and which station stands for any. @param {Services} catalog */
function chosen(catalog) {
  const room = catalog.matching > SERVICES + 1 ? SERVICES : SERVICES + 1;
  const shown = catalog.services.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, room);
  const idOf = (/** @type {ServiceSummary} */ service) =>
    shown.includes(service) ? `service ${service.name}` : "more";
  return { shown, idOf };
}

/** @param {Services} catalog @param {Problem[]} problems @param {Station[]} origins @returns {Station[]} */
export function services(catalog, problems, origins) {
  const { shown, idOf } = chosen(catalog);
  // In the order of their sources, so that few wires cross.
  const origin = (/** @type {ServiceSummary} */ service) =>
    origins.findIndex(({ id }) => service.sources.includes(id));
  shown.sort((a, b) => origin(a) - origin(b) || a.name.localeCompare(b.name));
  /** @type {Station[]} */
  const stations = shown.map((service) => {
    const [tone, note] = health(service);
    return {
      id: idOf(service),
      title: service.name,
      note,
      tone,
      href: explaining(service.name),
      from: service.sources,
    };
  });
  const rest = catalog.services.filter((service) => !shown.includes(service));
  if (rest.length) {
    const failing = rest.filter((service) => health(service)[0] === "bad").length;
    stations.push({
      id: "more",
      title: `${number(catalog.matching - shown.length)} more`,
      note: failing ? "Some have no endpoints" : "",
      tone: failing ? "bad" : undefined,
      href: to("services"),
      from: rest.flatMap((service) => service.sources),
    });
  }
  return [...stations, ...missing(problems, "unknown_name")];
}

/** @param {ClientStatus[]} clients the worst first @param {string} otherwise @returns {{tone?: Tone, note: string}} */
function standing([worst], otherwise) {
  if (!worst || worst.state === "in_step") return { note: otherwise };
  return { tone: STATES[worst.state].tone, note: `A client is ${worst.state}` };
}

/** @param {Services} catalog @param {Status} status @returns {Station[]} */
export function proxies(catalog, { clients, problems }) {
  const { idOf } = chosen(catalog);
  /** @type {Station[]} */
  const all = catalog.proxies.map(({ name, listeners }) => ({
    id: `proxy ${name}`,
    title: name,
    href: explaining(name),
    from: catalog.services.filter((service) => service.proxies.includes(name)).map(idOf),
    ...standing(
      clients.filter(({ proxy }) => proxy === name),
      some(listeners.length, "listener"),
    ),
  }));
  all.sort((a, b) => Number(!a.tone) - Number(!b.tone));
  const stations = all.slice(0, all.length > PROXIES + 1 ? PROXIES : PROXIES + 1);
  const rest = all.slice(stations.length);
  if (rest.length) {
    const from = rest.flatMap((station) => station.from);
    stations.push({ id: "more", title: "More proxies", note: "", href: to("services"), from });
  }
  // The API does not say who asks for a service, so only one with no proxy is known to be dialled.
  const dialled = catalog.services
    .filter((service) => service.asked_for && !service.proxies.length)
    .map(idOf);
  stations.push({
    id: "direct",
    title: "No proxy",
    from: [...dialled, ...missing(problems, "unknown_name").map(({ id }) => id)],
    ...standing(
      clients.filter(({ proxy }) => proxy === null),
      "gRPC dials by name",
    ),
  });
  return [...stations, ...missing(problems, "unknown_proxy")];
}

/** @param {Counts} counts @returns {Station[]} */
export function clients(counts) {
  return WORST_FIRST.map((state) => ({
    id: state,
    title: STATES[state].title,
    note: number(counts[state]),
    tone: counts[state] ? STATES[state].tone : "idle",
    href: to("clients", { state }),
    from: [],
  }));
}

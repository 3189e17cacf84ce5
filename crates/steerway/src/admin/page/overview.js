// The first view: overall health, and where the problems are.

import { ackLatencyCard, replicaCard } from "./charts.js";
import { total } from "./clients.js";
import { card, changeList, heading, icon } from "./components.js";
import { h } from "./dom.js";
import { number, plural } from "./format.js";
import { serviceLoadCard } from "./load.js";
import { viewHref, withParams } from "./location.js";
import { meshCard } from "./mesh.js";
import { kindOf, problemCount, problemList } from "./problems.js";
import { rolloutCard } from "./rollouts.js";
import { MAX_SERVICES, SERVICE_PROBLEMS } from "./tiles.js";
import { topology } from "./topology.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen, Tone } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

const MAX_PROBLEMS = 5;
const MAX_CHANGES = 6;
/** How many clients, services and problems of each kind the graph is drawn from. The API lists the worst first. */
const SAMPLE_SIZE = 100;

/** @param {Status} status @returns {[Tone, string]} */
function overallHealth(status) {
  const { problem_counts, counts, replicas } = status;
  if (problem_counts.length) {
    const isSevere = problem_counts.some(({ kind }) => kindOf(kind).tone === "bad");
    return [isSevere ? "bad" : "warn", plural(problemCount(status), "problem")];
  }
  if (replicas[0]?.condition === "loading") return ["idle", "Reading the sources"];
  if (status.rollouts.length) return ["idle", "A change is being rolled out"];
  const unsynced = total(counts) - counts.in_step;
  if (unsynced) return ["idle", `${plural(unsynced, "client is", "clients are")} not synced yet`];
  return counts.in_step ? ["good", "Every client is synced"] : ["idle", "No client is connected"];
}

/** @param {Status} status */
function problemCard(status) {
  const count = problemCount(status);
  const shown = status.problems.slice(0, MAX_PROBLEMS);
  const all = h("a", { href: viewHref("problems") }, `List all ${number(count)}`);
  const cut = count > shown.length && [`The first ${shown.length}. `, all];
  return count > 0 && card("Problems", cut, problemList(shown));
}

/** @param {Change[]} changes @param {PageLocation} loc */
function recentChangeCard(changes, loc) {
  const isExpanded = loc.params.has("changes");
  const shown = isExpanded ? changes : changes.slice(0, MAX_CHANGES);
  const href = withParams(loc, { changes: isExpanded ? null : "all" });
  const toggle = h("a", { href }, `List the last ${isExpanded ? MAX_CHANGES : changes.length}`);
  return card("Recent changes", changes.length > MAX_CHANGES && toggle, changeList(shown));
}

/**
 * The API's order knows only one replica's subscribers, and not what Envoys report. So a failing service may be
 * beyond the sample.
 * @param {ApiClient} api
 * @param {Services} sample
 * @param {Problem[]} problems
 * @returns {Promise<Services>}
 */
async function withFailingServices(api, sample, problems) {
  const failing = problems.filter(({ kind }) => SERVICE_PROBLEMS.includes(kind)).slice(0, MAX_SERVICES);
  const names = failing
    .map(({ subject }) => subject)
    .filter((subject) => !sample.services.some(({ name }) => name === subject));
  const found = await Promise.all(
    [...new Set(names)].map(async (search) => {
      const { services } = await api("services", { search, limit: 1, proxy_limit: 0 });
      return services.filter(({ name }) => name === search);
    }),
  );
  return { ...sample, services: [...found.flat(), ...sample.services] };
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function overview(api, loc) {
  const [status, sample] = await Promise.all([
    api("status", { limit: SAMPLE_SIZE, problem_limit: SAMPLE_SIZE }),
    api("services", { limit: SAMPLE_SIZE }),
  ]);
  const serviceList = await withFailingServices(api, sample, status.problems);
  const { counts, replicas } = status;
  const [tone, title] = overallHealth(status);
  const summary = [
    `${number(counts.in_step)} of ${plural(total(counts), "client")} synced`,
    plural(serviceList.matching, "service"),
    plural(replicas.length, "replica"),
    `Steerway ${replicas[0]?.release ?? ""}`,
  ];
  const content = [
    heading([icon(tone), title], summary.join(" · ")),
    rolloutCard(status),
    topology(status, serviceList),
    h(
      "div.panels",
      {},
      h("div.stack", {}, problemCard(status), serviceLoadCard(status), recentChangeCard(status.changes, loc)),
      h("div.stack", {}, replicaCard(status), meshCard(status), ackLatencyCard(status.change_to_ack)),
    ),
  ];
  return { title, content };
}

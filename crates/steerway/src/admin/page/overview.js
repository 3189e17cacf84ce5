// The first view: overall health, and where the problems are.

import { ackLatencyCard, replicaCard } from "./charts.js";
import { total } from "./clients.js";
import { card, changeList, heading, icon } from "./components.js";
import { h } from "./dom.js";
import { number, plural } from "./format.js";
import { viewHref } from "./location.js";
import { kindOf, problemList } from "./problems.js";
import { topology } from "./topology.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen, Tone } from "./components.js" */

const MAX_PROBLEMS = 5;
const MAX_CHANGES = 6;
/** How many clients and services the graph is drawn from. The API lists the worst first. */
const SAMPLE_SIZE = 100;

/** @param {Status} status @returns {[Tone, string]} */
function overallHealth({ problems, counts, replicas }) {
  if (problems.length) {
    return [
      problems.some((problem) => kindOf(problem).tone === "bad") ? "bad" : "warn",
      plural(problems.length, "problem"),
    ];
  }
  if (replicas[0]?.condition === "loading") return ["idle", "Reading the sources"];
  if (counts.in_step < total(counts)) return ["idle", "A change is rolling out"];
  return counts.in_step ? ["good", "Every client is synced"] : ["idle", "No client is connected"];
}

/** @param {ApiClient} api @returns {Promise<Screen>} */
export async function overview(api) {
  const [status, serviceList] = await Promise.all([
    api("status", { limit: SAMPLE_SIZE }),
    api("services", { limit: SAMPLE_SIZE }),
  ]);
  const { counts, problems, replicas } = status;
  const [tone, title] = overallHealth(status);
  const summary = [
    `${number(counts.in_step)} of ${plural(total(counts), "client")} synced`,
    plural(serviceList.matching, "service"),
    plural(replicas.length, "replica"),
    `Steerway ${replicas[0]?.release ?? ""}`,
  ];
  const all =
    problems.length > MAX_PROBLEMS &&
    h("a", { href: viewHref("problems") }, `All ${number(problems.length)}`);
  const changes = card("Recent changes", null, changeList(status.changes.slice(0, MAX_CHANGES)));
  const content = [
    heading([icon(tone), title], summary.join(" · ")),
    topology(status, serviceList),
    h(
      "div.panels",
      {},
      h(
        "div.stack",
        {},
        problems.length > 0 && card("Problems", all, problemList(problems.slice(0, MAX_PROBLEMS))),
        changes,
      ),
      h("div.stack", {}, replicaCard(status), ackLatencyCard(status.change_to_ack)),
    ),
  ];
  return { title, content };
}

// The first view: whether all is well, and if not, where and why.

import { landing, spread } from "./charts.js";
import { total } from "./clients.js";
import { h } from "./dom.js";
import { card, changeList, heading, icon } from "./parts.js";
import { to } from "./place.js";
import { kindOf, problemList } from "./problems.js";
import { way } from "./way.js";
import { number, some } from "./words.js";

/** @import { Ask } from "./api.js" */
/** @import { Screen, Tone } from "./parts.js" */

const PROBLEMS = 5;
const CHANGES = 6;
/** The worst clients mark their proxies, and the way picks the services to show from these. */
const SAMPLE = 100;

/** @param {Status} status @returns {[Tone, string]} */
function verdict({ problems, counts, replicas }) {
  if (problems.length) {
    return [
      problems.some((problem) => kindOf(problem).tone === "bad") ? "bad" : "warn",
      some(problems.length, "problem"),
    ];
  }
  if (replicas[0]?.condition === "loading") return ["idle", "Reading the sources"];
  if (counts.in_step < total(counts)) return ["idle", "A change is on its way"];
  return counts.in_step ? ["good", "Every client is in step"] : ["idle", "No client is connected"];
}

/** @param {Ask} ask @returns {Promise<Screen>} */
export async function overview(ask) {
  const [status, catalog] = await Promise.all([
    ask("status", { limit: SAMPLE }),
    ask("services", { limit: SAMPLE }),
  ]);
  const { counts, problems, replicas } = status;
  const [tone, title] = verdict(status);
  const summary = [
    `${number(counts.in_step)} of ${some(total(counts), "client")} in step`,
    some(catalog.matching, "service"),
    some(replicas.length, "replica"),
    `Steerway ${replicas[0]?.release ?? ""}`,
  ];
  const all =
    problems.length > PROBLEMS && h("a", { href: to("problems") }, `All ${number(problems.length)}`);
  const changes = card("Recent changes", null, changeList(status.changes.slice(0, CHANGES)));
  const content = [
    heading([icon(tone), title], summary.join(" · ")),
    way(status, catalog),
    h(
      "div.panels",
      {},
      h(
        "div.stack",
        {},
        problems.length > 0 && card("Problems", all, problemList(problems.slice(0, PROBLEMS))),
        changes,
      ),
      h("div.stack", {}, spread(status), landing(status.change_to_ack)),
    ),
  ];
  return { title, content };
}

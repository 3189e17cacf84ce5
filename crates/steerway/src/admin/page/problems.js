// Problems, each with its cause and its mend.

import { h } from "./dom.js";
import { heading, icon, named, nameList, nothing, prose, quiet } from "./parts.js";
import { capital, some } from "./words.js";

/** @import { Ask } from "./api.js" */
/** @import { Screen, Tone } from "./parts.js" */

/** @type {Map<string, {title: string, tone: Tone, explained?: true}>} */
const KINDS = new Map([
  ["source_stale", { title: "Stale source", tone: "bad" }],
  ["not_reread", { title: "Source not read anew", tone: "warn" }],
  ["replica_unreachable", { title: "Replica out of reach", tone: "bad" }],
  ["replica_down", { title: "Replica down", tone: "bad" }],
  ["replica_diverged", { title: "Replica differs", tone: "warn" }],
  ["not_translated", { title: "Not translated", tone: "bad", explained: true }],
  ["rejected", { title: "Rejected", tone: "bad" }],
  ["unacknowledged", { title: "Not acknowledged", tone: "warn" }],
  ["unknown_proxy", { title: "No such proxy", tone: "bad", explained: true }],
  ["unknown_name", { title: "No such name", tone: "bad", explained: true }],
  ["dns_failure", { title: "DNS lookup fails", tone: "bad", explained: true }],
  ["no_endpoints", { title: "No endpoints", tone: "bad", explained: true }],
  ["source_fault", { title: "Fault in a source", tone: "warn" }],
]);

/** @param {Problem} problem */
export function kindOf({ kind }) {
  return KINDS.get(kind) ?? { title: capital(kind.replaceAll("_", " ")), tone: "warn" };
}

/** @param {Problem} problem */
function item(problem) {
  const { kind, subject, cause, mend, clients, nodes, replicas } = problem;
  const { title, tone, explained } = kindOf(problem);
  const where = replicas.length > 1 ? some(replicas.length, "replica") : replicas.join();
  const line = (/** @type {string} */ term, /** @type {import("./dom.js").Content} */ words) =>
    h("p", {}, quiet(term), h("span", {}, words));
  return h(
    "li",
    { "data-key": `${kind} ${subject}` },
    icon(tone),
    h("h3", {}, title, " ", explained ? named(subject) : h("span.name", {}, subject)),
    h("span.quiet", { title: replicas.join(", ") }, where && `on ${where}`),
    line("Cause", prose(cause)),
    mend && line("Mend", prose(mend)),
    nodes.length > 0 && line("Affects", nameList(nodes, clients)),
  );
}

/** @param {Problem[]} problems */
export function problemList(problems) {
  if (!problems.length) return nothing("No source, replica or client has a problem.");
  return h("ul.problems", {}, problems.map(item));
}

/** @param {Ask} ask @returns {Promise<Screen>} */
export async function problemsView(ask) {
  const { problems } = await ask("status", { limit: 0 });
  const content = [
    heading("Problems", "The gravest come first. At most 20 of each kind are listed."),
    h("section.card", {}, problemList(problems)),
  ];
  return { title: "Problems", content };
}

// Problems, each with its cause and its fix.

import { emptyState, heading, icon, muted, nameLink, nameList, richText } from "./components.js";
import { h } from "./dom.js";
import { capitalize, plural } from "./format.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen, Tone } from "./components.js" */

/** @type {Map<string, {title: string, tone: Tone, linksToExplain?: true}>} */
const KINDS = new Map([
  ["source_stale", { title: "Stale source", tone: "bad" }],
  ["not_reread", { title: "Source not resynced", tone: "warn" }],
  ["replica_unreachable", { title: "Replica unreachable", tone: "bad" }],
  ["replica_down", { title: "Replica down", tone: "bad" }],
  ["replica_diverged", { title: "Replica diverged", tone: "warn" }],
  ["not_translated", { title: "Not translated", tone: "bad", linksToExplain: true }],
  ["rejected", { title: "Rejected", tone: "bad" }],
  ["unacknowledged", { title: "Not acknowledged", tone: "warn" }],
  ["unknown_proxy", { title: "No such proxy", tone: "bad", linksToExplain: true }],
  ["unknown_name", { title: "No such name", tone: "bad", linksToExplain: true }],
  ["dns_failure", { title: "DNS lookup fails", tone: "bad", linksToExplain: true }],
  ["no_endpoints", { title: "No endpoints", tone: "bad", linksToExplain: true }],
  ["source_fault", { title: "Error in a source", tone: "warn" }],
]);

/** @param {Problem} problem */
export function kindOf({ kind }) {
  return KINDS.get(kind) ?? { title: capitalize(kind.replaceAll("_", " ")), tone: "warn" };
}

/** @param {Problem} problem */
function item(problem) {
  const { kind, subject, cause, mend: fix, clients, nodes, replicas } = problem;
  const { title, tone, linksToExplain } = kindOf(problem);
  const where = replicas.length > 1 ? plural(replicas.length, "replica") : replicas.join();
  const line = (/** @type {string} */ term, /** @type {import("./dom.js").Content} */ content) =>
    h("p", {}, muted(term), h("span", {}, content));
  return h(
    "li",
    { "data-key": `${kind} ${subject}` },
    icon(tone),
    h("h3", {}, title, " ", linksToExplain ? nameLink(subject) : h("span.name", {}, subject)),
    h("span.muted", { title: replicas.join(", ") }, where && `on ${where}`),
    line("Cause", richText(cause)),
    fix && line("Fix", richText(fix)),
    nodes.length > 0 && line("Affects", nameList(nodes, clients)),
  );
}

/** @param {Problem[]} problems */
export function problemList(problems) {
  if (!problems.length) return emptyState("No source, replica or client has a problem.");
  return h("ul.problems", {}, problems.map(item));
}

/** @param {ApiClient} api @returns {Promise<Screen>} */
export async function problemsView(api) {
  const { problems } = await api("status", { limit: 0 });
  const content = [
    heading("Problems", "The most severe come first. At most 20 of each kind are listed."),
    h("section.card", {}, problemList(problems)),
  ];
  return { title: "Problems", content };
}

// Problems, each with its cause, its fix and its clients.

import {
  choices,
  clientLink,
  emptyState,
  heading,
  icon,
  inlineList,
  muted,
  nameLink,
  offsetOf,
  PAGE_SIZE,
  pager,
  richText,
} from "./components.js";
import { h } from "./dom.js";
import { capitalize, number, plural, sum } from "./format.js";
import { viewHref, withParams } from "./location.js";

/** @import { ApiClient, Query } from "./api.js" */
/** @import { Screen, Tone } from "./components.js" */
/** @import { Content } from "./dom.js" */
/** @import { PageLocation } from "./location.js" */

/** How many of each kind are listed until one kind is chosen. */
const PER_KIND = 10;

/** @type {Map<string, {title: string, tone: Tone, linksToExplain?: true}>} */
const KINDS = new Map([
  ["source_stale", { title: "Stale source", tone: "bad" }],
  ["not_reread", { title: "Source not resynced", tone: "warn" }],
  ["replica_unreachable", { title: "Replica unreachable", tone: "bad" }],
  ["replica_down", { title: "Replica down", tone: "bad" }],
  ["replica_diverged", { title: "Replica diverged", tone: "warn" }],
  ["refused", { title: "Clients refused", tone: "bad" }],
  ["mesh_certificate", { title: "Certificate of the mesh", tone: "bad" }],
  ["not_translated", { title: "Not translated", tone: "bad", linksToExplain: true }],
  ["rollout_halted", { title: "Rollout halted", tone: "bad", linksToExplain: true }],
  ["rollout_not_stored", { title: "Rollout not stored", tone: "warn", linksToExplain: true }],
  ["rejected", { title: "Rejected", tone: "bad" }],
  ["unacknowledged", { title: "Not acknowledged", tone: "warn" }],
  ["unknown_proxy", { title: "Unknown proxy", tone: "bad", linksToExplain: true }],
  ["unknown_name", { title: "Unknown name", tone: "bad", linksToExplain: true }],
  ["dns_failure", { title: "DNS lookup fails", tone: "bad", linksToExplain: true }],
  ["no_endpoints", { title: "No endpoints", tone: "bad", linksToExplain: true }],
  ["endpoints_failing", { title: "Endpoints failing", tone: "bad", linksToExplain: true }],
  ["zone_imbalance", { title: "Zone imbalance", tone: "warn", linksToExplain: true }],
  ["plain_text_caller", { title: "Caller in plain text", tone: "warn" }],
  ["source_fault", { title: "Error or warning in a source", tone: "warn" }],
]);

/** @param {string} kind */
export function kindOf(kind) {
  return KINDS.get(kind) ?? { title: capitalize(kind.replaceAll("_", " ")), tone: "warn" };
}

/** How many problems there are, listed or not. @param {ProblemPage} page @param {string | null} kind */
export function problemCount({ problem_counts }, kind = null) {
  return sum(problem_counts.filter((entry) => !kind || entry.kind === kind).map(({ count }) => count));
}

/** @param {Problem} problem */
function affectedClients({ id, kind, clients, nodes, first_clients }) {
  const isRefused = kind === "refused";
  // A refused client comes from another port each time that it tries.
  const link = (/** @type {ClientRef} */ client) => clientLink(client, { anyPort: isRefused });
  // A replica of an earlier release sends no addresses.
  const named = first_clients.length === nodes.length ? first_clients.map(link) : nodes.map(nameLink);
  if (clients <= named.length) return inlineList(named);
  const more = `${number(clients - named.length)} more`;
  const href = viewHref("clients", { problem: id });
  return inlineList(named, isRefused ? `${more}, which are not connected` : h("a", { href }, more));
}

/** @param {string} term @param {Content} content */
function line(term, content) {
  return h("p", { "data-key": term }, muted(term), h("span", {}, content));
}

/** @param {Problem} problem */
function item(problem) {
  const { id, kind, subject, mend: fix, nodes, replicas, running, removed } = problem;
  const { title, tone, linksToExplain } = kindOf(kind);
  const cause = problem.cause.split("\n");
  const now = running && cause.pop()?.replace(/^now /, "");
  return h(
    "li",
    { "data-key": id },
    icon(tone),
    h(
      "h3",
      {},
      removed ? `Removed ${removed.kind}` : title,
      " ",
      linksToExplain ? nameLink(subject) : h("span.name", {}, subject),
    ),
    muted(replicas.length === 1 && replicas[0] !== subject && `on ${replicas[0]}`),
    line("Cause", richText(cause.join("\n"))),
    now && line("Now", now),
    fix && line("Fix", richText(fix)),
    nodes.length > 0 && line("Clients", affectedClients(problem)),
    replicas.length > 1 && line("Replicas", replicas.join(", ")),
  );
}

/** @param {Problem[]} problems */
export function problemList(problems) {
  return h("ul.problems", {}, problems.map(item));
}

/** What to ask the API for `problemPages`. @param {PageLocation} loc @returns {Query} */
export function problemQuery(loc) {
  const kind = loc.params.get("kind");
  if (!kind) return { problem_limit: PER_KIND };
  return { problem_kind: kind, problem_offset: offsetOf(loc, "problems"), problem_limit: PAGE_SIZE };
}

/** The first problems of each kind, with a link to the others. @param {ProblemPage} page @param {PageLocation} loc */
function firstOfEachKind({ problems, problem_counts }, loc) {
  const byKind = Map.groupBy(problems, ({ kind }) => kind);
  return problem_counts.map(({ kind, count }) => {
    const listed = byKind.get(kind) ?? [];
    const all = h("a", { href: withParams(loc, { kind, problems: 0 }) }, `List all ${number(count)}`);
    const cut = `${kindOf(kind).title}: ${number(listed.length)} of ${number(count)} are listed. `;
    return h(
      "div",
      { "data-key": kind },
      problemList(listed),
      count > listed.length && h("p.cut", {}, cut, all),
    );
  });
}

/** A card's content: the counts by kind, and one page. @param {ProblemPage} page @param {PageLocation} loc */
export function problemPages(page, loc) {
  const chosen = loc.params.get("kind") || null;
  const count = problemCount(page, chosen);
  if (!chosen && count === page.problems.length && count <= PER_KIND) return firstOfEachKind(page, loc);
  const kinds = new Set([null, ...page.problem_counts.map(({ kind }) => kind), chosen]);
  const options = [...kinds].map((kind) => ({
    label: kind ? kindOf(kind).title : "All",
    count: problemCount(page, kind),
    href: withParams(loc, { kind, problems: 0 }),
    isChosen: kind === chosen,
  }));
  const pages = chosen && pager(loc, count, "problems", "problems");
  const tools = h("div.tools", {}, choices("Kinds of problem", options), pages);
  if (!chosen) return [tools, ...firstOfEachKind(page, loc)];
  return [tools, count ? problemList(page.problems) : emptyState("There is no problem of this kind.")];
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function problemsView(api, loc) {
  const status = await api("status", { limit: 0, ...problemQuery(loc) });
  const count = problemCount(status);
  const title = count ? plural(count, "problem") : "No problems";
  const content = [
    heading(title, count ? "The most severe kind comes first" : "No replica reports one"),
    count > 0 && h("section.card", { tabindex: -1, "aria-label": "Problems" }, problemPages(status, loc)),
  ];
  return { title, content };
}

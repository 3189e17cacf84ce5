// The list of clients.

import {
  badge,
  card,
  choices,
  emptyState,
  filterInput,
  heading,
  inlineList,
  listCard,
  muted,
  nameLink,
  offsetOf,
  PAGE_SIZE,
  pager,
  table,
} from "./components.js";
import { h } from "./dom.js";
import { duration, number, plural, sum, typeName } from "./format.js";
import { explainHref, withParams } from "./location.js";
import { problemList } from "./problems.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen, Tone } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

/** @type {Record<ClientState, {title: string, tone: Tone}>} */
export const STATES = {
  rejecting: { title: "Rejecting", tone: "bad" },
  behind: { title: "Behind", tone: "warn" },
  in_step: { title: "Synced", tone: "good" },
};

/** @type {ClientState[]} */
export const WORST_FIRST = ["rejecting", "behind", "in_step"];

/** @param {Counts} counts */
export function total(counts) {
  return sum(WORST_FIRST.map((state) => counts[state]));
}

/** @param {ClientState} state */
export function stateBadge(state) {
  return badge(STATES[state].tone, STATES[state].title);
}

/** @param {ClientRef} client */
export function clientKey({ node, replica, address }) {
  return `${node} ${replica} ${address}`;
}

/** The streams of one gRPC connection differ only in their targets. @param {ClientStatus} client */
export function streamKey(client) {
  return `${clientKey(client)} ${client.targets}`;
}

/** The names that a gRPC client dials. @param {ClientStatus} client */
export function targetList({ targets, target_count }) {
  const more = target_count > targets.length && `${number(target_count - targets.length)} more`;
  return targets.length > 0 && inlineList(targets.map(nameLink), more);
}

/** @param {ClientStatus} client */
export function stateCell({ state, types }) {
  const unsynced = types.filter((type) => type.state === state && state !== "in_step");
  if (!unsynced.length) return stateBadge(state);
  const longest = Math.max(...unsynced.map((type) => type.for_seconds));
  return [
    stateBadge(state),
    muted(` ${unsynced.map(({ type }) => typeName(type)).join(", ")}, for ${duration(longest)}`),
  ];
}

/** @param {ClientStatus[]} clients @param {string} empty */
export function clientTable(clients, empty) {
  return table(
    clients,
    streamKey,
    [
      ["Node", ({ node, address }) => h("a.name", { href: explainHref(node, address) }, node || "(no id)")],
      ["Address", ({ address }) => address, "mono address"],
      ["State", stateCell],
      ["User agent", ({ user_agent, user_agent_version }) => [user_agent, muted(` ${user_agent_version}`)]],
      ["Proxy or targets", (client) => (client.proxy ? nameLink(client.proxy) : targetList(client))],
      ["Replica", ({ replica }) => replica, "mono address"],
      ["Connected", ({ connected_seconds }) => duration(connected_seconds), "figure"],
    ],
    empty,
  );
}

/** @param {Problem[]} problems @param {PageLocation} loc */
function problemFilter(problems, loc) {
  const all = h("a", { href: withParams(loc, { problem: null, offset: 0 }) }, "List all clients");
  const problem = problems.length
    ? problemList(problems)
    : emptyState("No replica reports this problem now.");
  return card("Only the clients with this problem", all, problem);
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function clientsView(api, loc) {
  const state = WORST_FIRST.find((known) => known === loc.params.get("state")) ?? null;
  const search = loc.params.get("search");
  const proxy = loc.params.get("proxy");
  const problem = loc.params.get("problem");
  const page = { offset: offsetOf(loc), limit: PAGE_SIZE };
  const status = await api("status", { state, search, proxy, problem, ...page });
  const all = total(status.counts);

  // The API counts the states of all clients, which would mislead beside another filter.
  const isFiltered = Boolean(search || proxy || problem);
  const countOf = (/** @type {ClientState | null} */ choice) => (choice ? status.counts[choice] : all);
  const states = [null, ...WORST_FIRST].map((choice) => ({
    label: choice ? STATES[choice].title : "All",
    count: isFiltered ? null : countOf(choice),
    href: withParams(loc, { state: choice, offset: 0 }),
    isChosen: choice === state,
  }));
  const anyProxy = {
    href: withParams(loc, { proxy: null, offset: 0 }),
    "aria-label": `Proxy: ${proxy}. Remove this filter`,
  };
  const tools = [
    filterInput(loc, "Filter by node, address, proxy or target"),
    choices("States", states),
    proxy && h("a.button", anyProxy, `Proxy: ${proxy} ×`),
    pager(loc, status.matching, "clients"),
  ];
  const empty = all
    ? "No client matches."
    : "No client is connected. Generate a client's bootstrap with steerway bootstrap.";
  const matching = status.matching === all ? "" : `${number(status.matching)} of `;
  const { length: replicas } = status.replicas;
  const answering = status.replicas.filter(({ condition }) => condition !== "unreachable").length;
  const where =
    answering < replicas
      ? `the ${answering} of ${replicas} replicas that answer`
      : plural(replicas, "replica");
  const content = [
    heading("Clients", `${matching}${plural(all, "client")}, on ${where}`),
    problem && problemFilter(status.problems, loc),
    listCard("Clients", tools, clientTable(status.clients, status.matching ? "" : empty)),
  ];
  return { title: "Clients", content };
}

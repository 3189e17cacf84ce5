// The list of clients.

import {
  badge,
  filterInput,
  heading,
  muted,
  nameLink,
  offsetOf,
  PAGE_SIZE,
  pager,
  table,
} from "./components.js";
import { h } from "./dom.js";
import { duration, number, plural, sum } from "./format.js";
import { withParams } from "./location.js";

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

/** @param {ClientStatus} client */
export function clientKey({ node, replica, address }) {
  return `${node} ${replica} ${address}`;
}

/** @param {ClientStatus} client */
function stateCell({ state, types }) {
  const unsynced = types.filter((type) => type.state === state && state !== "in_step");
  if (!unsynced.length) return stateBadge(state);
  const longest = Math.max(...unsynced.map((type) => type.for_seconds));
  return [
    stateBadge(state),
    muted(` ${unsynced.map(({ type }) => type).join(", ")}, for ${duration(longest)}`),
  ];
}

/** @param {ClientStatus[]} clients @param {string} empty */
export function clientTable(clients, empty) {
  return table(
    clients,
    clientKey,
    [
      ["Node", ({ node }) => nameLink(node)],
      ["State", stateCell],
      [
        "User agent",
        ({ user_agent, user_agent_version }) => [user_agent, muted(` ${user_agent_version}`)],
        "optional",
      ],
      ["Proxy", ({ proxy }) => proxy && nameLink(proxy)],
      ["Address", ({ address }) => address, "mono optional"],
      ["Replica", ({ replica }) => replica, "mono optional"],
      ["Connected", ({ connected_seconds }) => duration(connected_seconds), "figure optional"],
    ],
    empty,
  );
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function clientsView(api, loc) {
  const state = WORST_FIRST.find((known) => known === loc.params.get("state")) ?? null;
  const search = loc.params.get("search");
  const proxy = loc.params.get("proxy");
  const status = await api("status", { state, search, proxy, offset: offsetOf(loc), limit: PAGE_SIZE });
  const all = total(status.counts);

  const choices = [null, ...WORST_FIRST].map((choice) =>
    h(
      "a",
      { href: withParams(loc, { state: choice, offset: 0 }), "aria-current": choice === state && "true" },
      choice ? STATES[choice].title : "All",
      muted(` ${number(choice ? status.counts[choice] : all)}`),
    ),
  );
  const tools = h(
    "div.tools",
    {},
    filterInput(loc, "Filter by node, user agent, proxy or address"),
    h("nav.choices", { "aria-label": "States" }, choices),
    proxy && h("a.button", { href: withParams(loc, { proxy: null, offset: 0 }) }, `Proxy: ${proxy} ×`),
    pager(loc, status.matching),
  );
  const empty = all
    ? "No client matches."
    : "No client is connected. Generate a client's bootstrap with steerway bootstrap.";
  const matching = status.matching === all ? "" : `${number(status.matching)} of `;
  const content = [
    heading(
      "Clients",
      `${matching}${plural(all, "client")}, on ${plural(status.replicas.length, "replica")}`,
    ),
    h("section.card", {}, tools, clientTable(status.clients, empty)),
  ];
  return { title: "Clients", content };
}

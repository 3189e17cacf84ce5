// The list of clients.

import { h } from "./dom.js";
import { filter, heading, mark, named, offsetOf, PAGE_SIZE, pager, quiet, table } from "./parts.js";
import { varied } from "./place.js";
import { duration, number, some, sum } from "./words.js";

/** @import { Ask } from "./api.js" */
/** @import { Screen, Tone } from "./parts.js" */
/** @import { Place } from "./place.js" */

/** @type {Record<ClientState, {title: string, tone: Tone}>} */
export const STATES = {
  rejecting: { title: "Rejecting", tone: "bad" },
  behind: { title: "Behind", tone: "warn" },
  in_step: { title: "In step", tone: "good" },
};

/** @type {ClientState[]} */
export const WORST_FIRST = ["rejecting", "behind", "in_step"];

/** @param {Counts} counts */
export function total(counts) {
  return sum(WORST_FIRST.map((state) => counts[state]));
}

/** @param {ClientState} state */
export function stateMark(state) {
  return mark(STATES[state].tone, STATES[state].title);
}

/** @param {ClientStatus} client */
export function clientKey({ node, replica, address }) {
  return `${node} ${replica} ${address}`;
}

/** @param {ClientStatus} client */
function standing({ state, types }) {
  const troubled = types.filter((type) => type.state === state && state !== "in_step");
  if (!troubled.length) return stateMark(state);
  const longest = Math.max(...troubled.map((type) => type.for_seconds));
  return [
    stateMark(state),
    quiet(` ${troubled.map(({ type }) => type).join(", ")}, for ${duration(longest)}`),
  ];
}

/** @param {ClientStatus[]} clients @param {string} empty */
export function clientTable(clients, empty) {
  return table(
    clients,
    clientKey,
    [
      ["Node", ({ node }) => named(node)],
      ["State", standing],
      [
        "Kind",
        ({ user_agent, user_agent_version }) => [user_agent, quiet(` ${user_agent_version}`)],
        "spare",
      ],
      ["Proxy", ({ proxy }) => proxy && named(proxy)],
      ["Address", ({ address }) => address, "mono spare"],
      ["Replica", ({ replica }) => replica, "mono spare"],
      ["Connected", ({ connected_seconds }) => duration(connected_seconds), "figure spare"],
    ],
    empty,
  );
}

/** @param {Ask} ask @param {Place} place @returns {Promise<Screen>} */
export async function clientsView(ask, place) {
  const state = WORST_FIRST.find((known) => known === place.params.get("state")) ?? null;
  const [search, proxy] = [place.params.get("search"), place.params.get("proxy")];
  const status = await ask("status", { state, search, proxy, offset: offsetOf(place), limit: PAGE_SIZE });
  const all = total(status.counts);

  const choices = [null, ...WORST_FIRST].map((choice) =>
    h(
      "a",
      { href: varied(place, { state: choice, offset: 0 }), "aria-current": choice === state && "true" },
      choice ? STATES[choice].title : "All",
      quiet(` ${number(choice ? status.counts[choice] : all)}`),
    ),
  );
  const tools = h(
    "div.tools",
    {},
    filter(place, "Filter by node, kind, proxy or address"),
    h("nav.choices", { "aria-label": "States" }, choices),
    proxy && h("a.button", { href: varied(place, { proxy: null, offset: 0 }) }, `Only of ${proxy} ×`),
    pager(place, status.matching),
  );
  const empty = all
    ? "No client matches."
    : "No client is connected. Make one's bootstrap with steerway bootstrap.";
  const matching = status.matching === all ? "" : `${number(status.matching)} of `;
  const content = [
    heading("Clients", `${matching}${some(all, "client")}, on ${some(status.replicas.length, "replica")}`),
    h("section.card", {}, tools, clientTable(status.clients, empty)),
  ];
  return { title: "Clients", content };
}

// The clients of one node id. For each: the view that it gets, its sync status by type, and its last xDS messages.

import { stateBadge, stateCell, streamKey, targetList } from "./clients.js";
import { badge, card, detailList, muted, nameLink, pager, richText, table } from "./components.js";
import { h } from "./dom.js";
import { ago, duration, number, plural, typeName } from "./format.js";
import { explainHref } from "./location.js";
import { kindOf } from "./problems.js";

/** @import { PageLocation } from "./location.js" */

/** What a client has in place of a resource that it rejects. */
const RUNNING = new Map([
  ["nothing", "The client has nothing of this name."],
  ["earlier", "The client has the version that it accepted earlier."],
  ["unknown", "The replica cannot tell whether the client has an earlier version."],
]);

const EVENTS = new Map([
  ["asked", "Subscription"],
  ["sent", "Response"],
  ["accepted", "ACK"],
]);

/** @param {RejectedResource} resource */
function rejectedResource({ name, defined, running }) {
  const origin = defined.length > 0 && muted(` from ${defined.join(", ")}`);
  return h("div", {}, h("div.mono", {}, name, origin), RUNNING.get(running));
}

/** @param {TypeStatus} type */
function reasons({ waits_for, rejections }) {
  const rejected = rejections.map(({ message, resources, more_resources }) => [
    h("blockquote", {}, message),
    ...resources.map(rejectedResource),
    more_resources > 0 &&
      h("div", {}, `The message names no resource, and ${number(more_resources)} more had changed.`),
  ]);
  return [waits_for ? richText(waits_for) : [], ...rejected];
}

/** @param {TypeStatus[]} types */
function typeTable(types) {
  return table(
    types,
    ({ type }) => type,
    [
      ["Type", ({ type }) => typeName(type)],
      [
        "State",
        ({ state, for_seconds }) => [
          stateBadge(state),
          state !== "in_step" && h("div.muted", {}, `for ${duration(for_seconds)}`),
        ],
      ],
      ["Resources", ({ resources }) => number(resources), "figure"],
      ["Why", reasons, "block wide"],
    ],
    "No response has been sent to it yet.",
  );
}

/** @param {Exchange} exchange */
function amount({ event, resources }) {
  if (resources === null) return null;
  if (event !== "asked") return plural(resources, "resource");
  return resources ? plural(resources, "name") : "wildcard or none";
}

/** @param {Exchange[]} exchanges */
function exchangeTable(exchanges) {
  return table(
    exchanges.toReversed(),
    ({ event, type, version }) => `${event} ${type} ${version}`,
    [
      [
        "Message",
        ({ event }) => (event === "rejected" ? badge("bad", "NACK") : (EVENTS.get(event) ?? event)),
      ],
      ["Type", ({ type }) => typeName(type)],
      ["Version", ({ version }) => version, "mono"],
      ["Contents", amount],
      ["When", ({ seconds_ago }) => ago(seconds_ago), "figure"],
    ],
    "There has been no message yet.",
  );
}

/** @param {NodeDetail} node */
export function nodeCard(node) {
  const { client, view, exchanges } = node;
  const about = detailList([
    ["User agent", `${client.user_agent} ${client.user_agent_version}`.trim()],
    ["Proxy", client.proxy && nameLink(client.proxy)],
    ["Targets", targetList(client)],
    ["Address", client.address && h("span.mono", {}, client.address)],
    ["Zone", client.zone],
    ["Replica", h("span.mono", {}, client.replica)],
    ["Protocol", `${client.delta ? "Delta" : "State of the world"}, on ${plural(client.streams, "stream")}`],
    ["Connected", ago(client.connected_seconds)],
    ["Worst problem", worstProblem(node)],
    ["View", richText(view)],
  ]);
  return h(
    "div.stack",
    { "data-key": streamKey(client) },
    card("Client", stateBadge(client.state), about, typeTable(client.types)),
    card("Last xDS messages", "Newest first", exchangeTable(exchanges)),
  );
}

/** @param {string} node @param {string | null} address */
function addressLink(node, address) {
  return address && h("a", { href: explainHref(node, address) }, address);
}

/** @param {NodeDetail} node */
function worstProblem({ problem_kind }) {
  if (!problem_kind) return null;
  const { tone, title } = kindOf(problem_kind);
  return badge(tone, title);
}

/** @param {NodeDetail[]} nodes one page @param {number} total @param {PageLocation} loc */
export function sharedIdCard(nodes, total, loc) {
  const rows = table(
    nodes,
    ({ client }) => streamKey(client),
    [
      ["Address", ({ client }) => addressLink(client.node, client.address), "mono address"],
      nodes.some(({ client }) => client.targets.length) && ["Targets", ({ client }) => targetList(client)],
      ["State", ({ client }) => stateCell(client)],
      ["Worst problem", worstProblem],
      ["User agent", ({ client }) => [client.user_agent, muted(` ${client.user_agent_version}`)]],
      ["Replica", ({ client }) => client.replica, "mono address"],
      ["Connected", ({ client }) => duration(client.connected_seconds), "figure"],
    ],
    "",
  );
  const pages = pager(loc, total, "clients", "nodes");
  return card(
    "Clients with this id",
    "Those with a problem come first",
    pages && h("div.tools", {}, pages),
    rows,
  );
}

/** @param {Explanation} explanation */
export function departureCard({ name, departures, departure_count }) {
  const rows = table(
    departures,
    ({ replica, address }) => `${replica} ${address}`,
    [
      ["Stream", ({ refused }) => (refused ? badge("bad", "Refused") : badge("idle", "Ended"))],
      ["Why", ({ reason }) => richText(reason), "block"],
      ["Address", ({ address }) => addressLink(name, address), "mono address"],
      ["Replica", ({ replica }) => replica, "mono address"],
      ["When", ({ seconds_ago }) => ago(seconds_ago), "figure"],
    ],
    "",
  );
  const cut = `The last ${departures.length} of ${number(departure_count)} are listed. Search for a client's IP:PORT to see its streams.`;
  return card("Earlier streams", null, rows, departure_count > departures.length && h("p.cut", {}, cut));
}

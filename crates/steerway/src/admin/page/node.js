// One client: the view that it gets, its sync status for each type, and its last xDS messages.

import { clientKey, stateBadge } from "./clients.js";
import { badge, card, detailList, muted, nameLink, richText, table } from "./components.js";
import { h } from "./dom.js";
import { ago, capitalize, duration, number, plural } from "./format.js";

/** @param {TypeStatus} type */
function reasons({ waits_for, rejections }) {
  const rejected = rejections.map(({ message, resources }) => [
    h("blockquote", {}, message),
    ...resources.map(({ name, defined }) =>
      h("div.mono", {}, name, defined.length > 0 && muted(` from ${defined.join(", ")}`)),
    ),
  ]);
  return [waits_for ? richText(waits_for) : [], ...rejected];
}

/** @param {TypeStatus[]} types */
function typeTable(types) {
  return table(
    types,
    ({ type }) => type,
    [
      ["Type", ({ type }) => type],
      [
        "State",
        ({ state, for_seconds }) => [
          stateBadge(state),
          state !== "in_step" && muted(` for ${duration(for_seconds)}`),
        ],
      ],
      ["Resources", ({ resources }) => number(resources), "figure"],
      ["Why", reasons, "wide"],
    ],
    "It has asked for nothing yet.",
  );
}

/** @param {Exchange} exchange */
function amount({ event, resources }) {
  if (resources === null) return null;
  if (event !== "asked") return plural(resources, "resource");
  return resources ? plural(resources, "name") : "all";
}

/** @param {Exchange[]} exchanges */
function exchangeTable(exchanges) {
  return table(
    exchanges.toReversed(),
    ({ event, type, version }) => `${event} ${type} ${version}`,
    [
      ["Exchange", ({ event }) => (event === "rejected" ? badge("bad", "Rejected") : capitalize(event))],
      ["Type", ({ type }) => type],
      ["Version", ({ version }) => version, "mono"],
      ["Contents", amount],
      ["When", ({ seconds_ago }) => ago(seconds_ago), "figure"],
    ],
    "Nothing has been exchanged yet.",
  );
}

/** @param {NodeDetail} node */
export function nodeCard({ client, view, exchanges }) {
  const about = detailList([
    ["User agent", `${client.user_agent} ${client.user_agent_version}`.trim()],
    ["Proxy", client.proxy && nameLink(client.proxy)],
    ["Address", client.address && h("span.mono", {}, client.address)],
    ["Replica", h("span.mono", {}, client.replica)],
    ["Protocol", `${client.delta ? "Delta" : "State of the world"}, on ${plural(client.streams, "stream")}`],
    ["Connected", ago(client.connected_seconds)],
    ["View", richText(view)],
  ]);
  return h(
    "div.stack",
    { "data-key": clientKey(client) },
    card("Client", stateBadge(client.state), about, typeTable(client.types)),
    card("Recent exchanges", "Newest first", exchangeTable(exchanges)),
  );
}

/** @param {Departure[]} departures */
export function departureCard(departures) {
  const rows = table(
    departures,
    ({ replica, reason }) => `${replica} ${reason}`,
    [
      ["Stream", ({ refused }) => (refused ? badge("bad", "Refused") : badge("idle", "Ended"))],
      ["Why", ({ reason }) => richText(reason)],
      ["Replica", ({ replica }) => replica, "mono"],
      ["When", ({ seconds_ago }) => ago(seconds_ago), "figure"],
    ],
    "",
  );
  return card("Earlier streams", null, rows);
}

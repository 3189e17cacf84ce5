// One client: the view that it gets, how it stands in each type, and what it last exchanged.

import { clientKey, stateMark } from "./clients.js";
import { h } from "./dom.js";
import { card, facts, mark, named, prose, quiet, table } from "./parts.js";
import { ago, capital, duration, number, some } from "./words.js";

/** @param {TypeStatus} type */
function reasons({ waits_for, rejections }) {
  const rejected = rejections.map(({ message, resources }) => [
    h("blockquote", {}, message),
    ...resources.map(({ name, defined }) =>
      h("div.mono", {}, name, defined.length > 0 && quiet(` from ${defined.join(", ")}`)),
    ),
  ]);
  return [waits_for ? prose(waits_for) : [], ...rejected];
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
          stateMark(state),
          state !== "in_step" && quiet(` for ${duration(for_seconds)}`),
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
  if (event !== "asked") return some(resources, "resource");
  return resources ? some(resources, "name") : "all";
}

/** @param {Exchange[]} exchanges */
function exchangeTable(exchanges) {
  return table(
    exchanges.toReversed(),
    ({ event, type, version }) => `${event} ${type} ${version}`,
    [
      ["Exchange", ({ event }) => (event === "rejected" ? mark("bad", "Rejected") : capital(event))],
      ["Type", ({ type }) => type],
      ["Version", ({ version }) => version, "mono"],
      ["Of", amount],
      ["When", ({ seconds_ago }) => ago(seconds_ago), "figure"],
    ],
    "Nothing has been exchanged yet.",
  );
}

/** @param {NodeDetail} node */
export function nodeCard({ client, view, exchanges }) {
  const about = facts([
    ["Kind", `${client.user_agent} ${client.user_agent_version}`.trim()],
    ["Proxy", client.proxy && named(client.proxy)],
    ["Address", client.address && h("span.mono", {}, client.address)],
    ["Replica", h("span.mono", {}, client.replica)],
    ["Protocol", `${client.delta ? "Delta" : "State of the world"}, on ${some(client.streams, "stream")}`],
    ["Connected", ago(client.connected_seconds)],
    ["View", prose(view)],
  ]);
  return h(
    "div.stack",
    { "data-key": clientKey(client) },
    card("Client", stateMark(client.state), about, typeTable(client.types)),
    card("Recent exchanges", "Newest first", exchangeTable(exchanges)),
  );
}

/** @param {Departure[]} departures */
export function departureCard(departures) {
  const rows = table(
    departures,
    ({ replica, reason }) => `${replica} ${reason}`,
    [
      ["Stream", ({ refused }) => (refused ? mark("bad", "Refused") : mark("idle", "Ended"))],
      ["Why", ({ reason }) => prose(reason)],
      ["Replica", ({ replica }) => replica, "mono"],
      ["When", ({ seconds_ago }) => ago(seconds_ago), "figure"],
    ],
    "",
  );
  return card("Earlier streams", null, rows);
}

// One service: its endpoints, its own routes, what sends to it, and who subscribes to it.

import {
  badge,
  card,
  changeCard,
  clientLink,
  definitions,
  detailList,
  inlineList,
  nameLink,
  pageOf,
  pager,
  richText,
  table,
} from "./components.js";
import { h } from "./dom.js";
import { endpointCard } from "./endpoints.js";
import { capitalize, number, plural, sum } from "./format.js";
import { zoneLoadCard } from "./load.js";
import { viewHref } from "./location.js";
import { policyList } from "./policies.js";
import { callerCard, routeListCard } from "./route-list.js";

/** @import { Tone } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

/** @type {Record<string, Tone>} */
const HEALTH_TONES = { served: "good", partly_served: "warn", no_endpoints: "bad" };

/** @param {string} name @param {ServiceDetail} service */
function summaryCard(
  name,
  { defined, protocol, balancer, version, health, health_reason, remarks, policies },
) {
  const healthBadge = badge(HEALTH_TONES[health] ?? "idle", capitalize(health.replaceAll("_", " ")));
  const about = detailList([
    ["Defined at", definitions(defined)],
    ["Protocol", protocol],
    ["Envoy's balancer", balancer],
    ["Version of the endpoints", version && h("span.mono", {}, version)],
    ["Routes", health_reason && [healthBadge, ": ", ...richText(health_reason)]],
    ["Policies", policyList(policies)],
  ]);
  const href = viewHref("route", { url: `xds:///${name}` });
  const route = protocol !== "tcp" && protocol !== "udp" && h("a.button", { href }, "Route a call");
  const notes = remarks.map((remark) => h("p.remark", {}, richText(capitalize(remark))));
  return card("Service", route, about, notes);
}

/** @param {string[]} uses @param {PageLocation} loc */
function otherUseCard(uses, loc) {
  const items = pageOf(uses, loc, "uses").map((use) => h("p.remark", {}, richText(capitalize(use))));
  return uses.length > 0 && card("Other uses", pager(loc, uses.length, "other uses", "uses"), items);
}

/** @param {Holders} holders */
function subscribers({ clients, nodes, first_clients }) {
  // A replica of an earlier release sends no addresses.
  const hasAddresses = first_clients.length === nodes.length;
  const named = hasAddresses ? first_clients.map((client) => clientLink(client)) : nodes.map(nameLink);
  const all = h("a", { href: viewHref("clients") }, "all clients");
  return inlineList(named, clients > named.length && [`${number(clients - named.length)} more, among `, all]);
}

/** @param {ServiceDetail} service */
function holderCard({ holders, failovers }) {
  const rows = table(
    holders,
    ({ version, current }) => `${version} ${current}`,
    [
      ["Version", ({ version }) => version ?? "none yet", "mono address"],
      ["State", ({ current }) => (current ? badge("good", "Current") : badge("warn", "Not current"))],
      ["Clients", subscribers, "block"],
    ],
    `No client subscribes to its endpoints${failovers.length ? " directly" : ""}.`,
  );
  const total = sum(holders.map(({ clients }) => clients));
  const others =
    failovers.length > 0 &&
    h(
      "p.cut",
      {},
      "The clients of ",
      inlineList(failovers.map(nameLink)),
      " get its endpoints through a failover.",
    );
  return card("Accepted versions", total > 0 && plural(total, "client"), rows, others);
}

/**
 * @param {string} name
 * @param {{service: ServiceDetail, ownRoutes: ServiceDetail, callers: ServiceDetail}} pages the response for each list
 * @param {PageLocation} loc
 */
export function serviceCards(name, { service, ownRoutes, callers }, loc) {
  const own = {
    title: "Its own routes",
    param: "own-routes",
    rows: ownRoutes.own_routes,
    total: ownRoutes.own_route_count,
  };
  const toIt = { title: "Routes to it", param: "callers", rows: callers.routes, total: callers.route_count };
  return [
    summaryCard(name, service),
    endpointCard(service.endpoints, loc),
    zoneLoadCard(service.load),
    service.own_route_count > 0 && routeListCard(own, ownRoutes.own_route_policies, loc),
    callerCard(toIt, loc),
    otherUseCard(service.other_uses, loc),
    holderCard(service),
    changeCard("Changes to the service", service.changes),
  ];
}

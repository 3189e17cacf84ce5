// One proxy: its listeners' policies, its routes and its Envoys.

import { clientTable } from "./clients.js";
import { card, changeCard, definitions, detailList, pageOf, pager, table } from "./components.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { viewHref } from "./location.js";
import { policyList } from "./policies.js";
import { routeListCard } from "./route-list.js";

/** @import { PageLocation } from "./location.js" */

/** @param {PolicyDetail[]} policies @param {PageLocation} loc */
function listenerCard(policies, loc) {
  const ofListeners = policies.filter(({ position }) => position === null);
  const listeners = [...Map.groupBy(ofListeners, ({ entry }) => entry ?? "")];
  const rows = table(
    pageOf(listeners, loc, "listeners"),
    ([address]) => address,
    [
      ["Listener", ([address]) => address, "mono address"],
      ["Policies", ([, own]) => policyList(own), "block wide"],
    ],
    "",
  );
  const pages = pager(loc, listeners.length, "listeners", "listeners");
  return listeners.length > 0 && card("Policies of its listeners", pages, rows);
}

/**
 * @param {string} name
 * @param {{proxy: ProxyDetail, routes: ProxyDetail, envoys: ProxyDetail}} pages the response for each list
 * @param {PageLocation} loc
 */
export function proxyCards(name, { proxy, routes, envoys }, loc) {
  const about = detailList([
    ["Defined at", definitions(proxy.defined)],
    ["Named by", plural(proxy.client_count, "connected Envoy")],
  ]);
  const page = { title: "Its routes", param: "routes", rows: routes.routes, total: routes.route_count };
  const empty = envoys.client_count ? "" : "No connected Envoy names this proxy.";
  return [
    card("Proxy", h("a.button", { href: viewHref("route", { proxy: name }) }, "Route a request"), about),
    listenerCard(proxy.policies, loc),
    routeListCard(page, routes.policies, loc),
    card("Envoys", pager(loc, envoys.client_count, "Envoys", "envoys"), clientTable(envoys.clients, empty)),
    changeCard("Changes to the proxy", proxy.changes),
  ];
}

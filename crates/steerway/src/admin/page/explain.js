// The service, proxy and clients of one name, as `steerway explain` shows them.

import { card, heading, nameLink, offsetOf, PAGE_SIZE, pager, richText } from "./components.js";
import { h } from "./dom.js";
import { capitalize, number } from "./format.js";
import { explainHref } from "./location.js";
import { departureCard, nodeCard, sharedIdCard } from "./node.js";
import { problemCount, problemPages, problemQuery } from "./problems.js";
import { proxyCards } from "./proxy.js";
import { routeQuery } from "./route-list.js";
import { serviceCards } from "./service.js";

/** @import { ApiClient, Query } from "./api.js" */
/** @import { Screen } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

/** @param {Explanation} explanation */
function summary({ service, proxy, node_count, departure_count, removed, nearest }) {
  const clients = node_count > 1 ? `the node id of ${number(node_count)} clients` : "a client";
  const kinds = [service && "a service", proxy && "a proxy", node_count > 0 && clients].filter(Boolean);
  if (kinds.length) return capitalize(kinds.join(", and "));
  if (removed) return `A ${removed.kind} that was removed`;
  if (departure_count) return "A client that is not connected now";
  return [
    "No service, proxy or connected client has this name.",
    ...(nearest ? [" Did you mean ", nameLink(nearest), "?"] : []),
  ];
}

/** @param {Explanation} explanation @param {string} address */
function addressSummary({ name, node_count }, address) {
  // Each ADS stream is a client, and gRPC opens one for each target, often on the same connection.
  const connected =
    node_count > 1 ? `${number(node_count)} clients, one for each ADS stream, at` : "The client at";
  return [
    `${node_count ? connected : "No client with this id is connected from"} ${address}. `,
    h("a", { href: explainHref(name) }, "Everything with this name"),
  ];
}

/** @param {Explanation} explanation @param {PageLocation} loc */
function nodeCards({ nodes, node_count }, loc) {
  if (node_count > 1 && !loc.params.has("address")) return [sharedIdCard(nodes, node_count, loc)];
  return [pager(loc, node_count, "clients", "nodes"), ...nodes.map(nodeCard)];
}

/**
 * The API has one offset for all lists of routes, and one for all lists of clients. So a list that is filtered, or
 * past its first page, takes a request of its own.
 * @param {ApiClient} api
 * @param {Query} query
 * @param {PageLocation} loc
 */
async function fetchPages(api, query, loc) {
  const firstPage = api("explain", query);
  const pageFor = (/** @type {Query} */ list) =>
    Object.values(list).some(Boolean) ? api("explain", { ...query, ...list }) : firstPage;
  const [first, routes, ownRoutes, callers, envoys, nodes] = await Promise.all([
    firstPage,
    pageFor(routeQuery(loc, "routes")),
    pageFor(routeQuery(loc, "own-routes")),
    pageFor(routeQuery(loc, "callers")),
    pageFor({ client_offset: offsetOf(loc, "envoys") }),
    pageFor({ client_offset: offsetOf(loc, "nodes") }),
  ]);
  const { service, proxy } = first;
  return {
    first,
    nodes,
    service: service && {
      service,
      ownRoutes: ownRoutes.service ?? service,
      callers: callers.service ?? service,
    },
    proxy: proxy && { proxy, routes: routes.proxy ?? proxy, envoys: envoys.proxy ?? proxy },
  };
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function explainView(api, loc) {
  const name = loc.params.get("name") ?? "";
  const address = loc.params.get("address");
  const query = { name, address, client_limit: PAGE_SIZE, route_limit: PAGE_SIZE, ...problemQuery(loc) };
  const { first, nodes, service, proxy } = await fetchPages(api, query, loc);
  const { removed } = first;
  const problems = problemCount(first);
  const title = name || "(no id)";
  const definition = [
    removed && card("Removal", null, h("p.remark", {}, richText(capitalize(removed.description)))),
    ...(service ? serviceCards(name, service, loc) : []),
    ...(proxy ? proxyCards(name, proxy, loc) : []),
  ];
  const content = [
    heading(title, address ? addressSummary(first, address) : summary(first)),
    problems > 0 && card("Problems", number(problems), problemPages(first, loc)),
    !address && definition,
    nodeCards(nodes, loc),
    first.departures.length > 0 && departureCard(first),
  ];
  return { title: address ? `${title} at ${address}` : title, content };
}

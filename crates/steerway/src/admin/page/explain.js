// All that goes by one name, as `steerway explain` tells it.

import { clientTable } from "./clients.js";
import { h } from "./dom.js";
import { departureCard, nodeCard } from "./node.js";
import {
  card,
  changeList,
  facts,
  heading,
  mark,
  named,
  nameList,
  offsetOf,
  PAGE_SIZE,
  pager,
  prose,
  quiet,
  table,
} from "./parts.js";
import { to } from "./place.js";
import { problemList } from "./problems.js";
import { capital, number, some } from "./words.js";

/** @import { Ask } from "./api.js" */
/** @import { Screen } from "./parts.js" */
/** @import { Place } from "./place.js" */

/** @template Row @param {Row[]} rows @param {Place} place @param {string} param */
function pageOf(rows, place, param) {
  const offset = offsetOf(place, param);
  return rows.slice(offset, offset + PAGE_SIZE);
}

/** @param {string[]} places */
function definitions(places) {
  return places.length > 0 && places.map((place) => h("div.mono", {}, place));
}

/** @param {string} title @param {RouteDetail[]} routes @param {Place} place @param {string} param */
function routeCard(title, routes, place, param) {
  const rows = table(
    pageOf(routes, place, param),
    ({ proxy, entry, matches, service }) => `${proxy} ${entry} ${matches} ${service}`,
    [
      ["Through", ({ proxy }) => (proxy ? named(proxy) : "gRPC, with no proxy")],
      ["Entry", ({ entry }) => entry, "mono"],
      ["Matches", ({ matches }) => prose(matches)],
      ["To", ({ service }) => named(service)],
      ["Share", ({ percent }) => `${number(percent)}%`, "figure"],
    ],
    "There is no route.",
  );
  return card(title, pager(place, routes.length, param), rows);
}

/** @param {EndpointDetail[]} endpoints @param {Place} place */
function endpointCard(endpoints, place) {
  const rows = table(
    pageOf(
      endpoints.toSorted((a, b) => Number(a.served) - Number(b.served)),
      place,
      "endpoints",
    ),
    ({ address }) => address,
    [
      ["Address", ({ address, instance }) => [address, instance && quiet(` ${instance}`)], "mono"],
      ["State", ({ served }) => (served ? mark("good", "Served") : mark("warn", "Not served"))],
      ["Why", ({ why }) => prose(why)],
      ["Zone", ({ zone }) => zone],
      ["Priority", ({ priority }) => number(priority), "figure"],
      ["Weight", ({ weight }) => number(weight), "figure"],
    ],
    "It has no endpoint.",
  );
  return card("Endpoints", pager(place, endpoints.length, "endpoints"), rows);
}

/** @param {Holders[]} holders */
function holderCard(holders) {
  const rows = table(
    holders,
    ({ version, current }) => `${version} ${current}`,
    [
      ["Version", ({ version }) => version ?? "none yet", "mono"],
      ["State", ({ current }) => (current ? mark("good", "Current") : mark("warn", "Not current"))],
      ["Clients", ({ nodes, clients }) => nameList(nodes, clients)],
    ],
    "No client asks for its endpoints.",
  );
  return card("Who holds it", null, rows);
}

/** @param {ServiceDetail} service @param {Place} place */
function serviceCards(service, place) {
  const { defined, protocol, balancer, remarks, version, endpoints } = service;
  const served = endpoints.filter((endpoint) => endpoint.served).length;
  const about = facts([
    ["Defined at", definitions(defined)],
    ["Protocol", protocol],
    ["Balancer", balancer],
    ["Served", `${number(served)} of ${some(endpoints.length, "endpoint")}`],
    ["Version", version && h("span.mono", {}, version)],
  ]);
  return [
    card(
      "Service",
      null,
      about,
      remarks.map((remark) => h("p.remark", {}, prose(remark))),
    ),
    endpointCard(endpoints, place),
    routeCard("Routes to it", service.routes, place, "routes"),
    holderCard(service.holders),
    card("Changes to the service", null, changeList(service.changes)),
  ];
}

/** @param {string} name @param {ProxyDetail} proxy @param {Place} place */
function proxyCards(name, proxy, place) {
  const all =
    proxy.client_count > proxy.clients.length &&
    h("a", { href: to("clients", { proxy: name }) }, `All ${number(proxy.client_count)}`);
  return [
    card(
      "Proxy",
      null,
      facts([
        ["Defined at", definitions(proxy.defined)],
        ["Named by", some(proxy.client_count, "Envoy")],
      ]),
    ),
    routeCard("Its routes", proxy.routes, place, "proxy-routes"),
    card("Envoys", all, clientTable(proxy.clients, "No Envoy names this proxy.")),
    card("Changes to the proxy", null, changeList(proxy.changes)),
  ];
}

/** @param {Explanation} explanation */
function summary({ service, proxy, nodes, departures, nearest }) {
  const clients = nodes.length > 1 ? "the id of several clients" : "a client";
  const kinds = [service && "a service", proxy && "a proxy", nodes.length > 0 && clients].filter(Boolean);
  if (kinds.length) return capital(kinds.join(", and "));
  if (departures.length) return "A client that is not connected now";
  return [
    "No service, proxy or client has this name.",
    ...(nearest ? [" Did you mean ", named(nearest), "?"] : []),
  ];
}

/** @param {Ask} ask @param {Place} place @returns {Promise<Screen>} */
export async function explainView(ask, place) {
  const name = place.params.get("name") ?? "";
  const explanation = await ask("explain", { name });
  const { service, proxy, nodes, departures, problems } = explanation;
  const title = name || "(no id)";
  const content = [
    heading(title, summary(explanation)),
    problems.length > 0 && card("Problems", null, problemList(problems)),
    service && serviceCards(service, place),
    proxy && proxyCards(name, proxy, place),
    nodes.map(nodeCard),
    departures.length > 0 && departureCard(departures),
  ];
  return { title, content };
}

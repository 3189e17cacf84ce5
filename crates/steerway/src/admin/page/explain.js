// The service, proxy and clients of one name, as `steerway explain` shows them.

import { clientTable } from "./clients.js";
import {
  badge,
  card,
  changeList,
  detailList,
  heading,
  muted,
  nameLink,
  nameList,
  offsetOf,
  PAGE_SIZE,
  pager,
  richText,
  table,
} from "./components.js";
import { h } from "./dom.js";
import { capitalize, number, plural } from "./format.js";
import { viewHref } from "./location.js";
import { departureCard, nodeCard } from "./node.js";
import { problemList } from "./problems.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

/** @template Row @param {Row[]} rows @param {PageLocation} loc @param {string} param */
function pageOf(rows, loc, param) {
  const offset = offsetOf(loc, param);
  return rows.slice(offset, offset + PAGE_SIZE);
}

/** @param {string[]} origins */
function definitions(origins) {
  return origins.length > 0 && origins.map((origin) => h("div.mono", {}, origin));
}

/** @param {string} title @param {RouteDetail[]} routes @param {PageLocation} loc @param {string} param */
function routeCard(title, routes, loc, param) {
  const rows = table(
    pageOf(routes, loc, param),
    ({ proxy, entry, matches, service }) => `${proxy} ${entry} ${matches} ${service}`,
    [
      ["Through", ({ proxy }) => (proxy ? nameLink(proxy) : "gRPC, with no proxy")],
      ["Entry", ({ entry }) => entry, "mono"],
      ["Route", ({ name }) => name, "mono"],
      ["Matches", ({ matches }) => richText(matches)],
      ["To", ({ service }) => nameLink(service)],
      ["Share", ({ percent }) => `${number(percent)}%`, "figure"],
    ],
    "There is no route.",
  );
  return card(title, pager(loc, routes.length, param), rows);
}

/** @param {PolicyDetail[]} policies @param {PageLocation} loc @param {string} param */
function policyCard(policies, loc, param) {
  const rows = table(
    pageOf(policies, loc, param),
    ({ entry, route, matches, key }) => `${entry} ${route} ${matches} ${key}`,
    [
      ["Entry", ({ entry }) => entry, "mono"],
      ["Route", ({ route, matches }) => [route, matches && muted(` ${matches}`)]],
      ["Policy", ({ key }) => key, "mono"],
      ["Value", ({ value }) => value],
      ["From", ({ defined }) => definitions(defined)],
    ],
    "There is no policy.",
  );
  return policies.length > 0 && card("Policies", pager(loc, policies.length, param), rows);
}

/** @param {EndpointDetail[]} endpoints @param {PageLocation} loc */
function endpointCard(endpoints, loc) {
  const rows = table(
    pageOf(
      endpoints.toSorted((a, b) => Number(a.served) - Number(b.served)),
      loc,
      "endpoints",
    ),
    ({ address }) => address,
    [
      ["Address", ({ address, instance }) => [address, instance && muted(` ${instance}`)], "mono"],
      ["State", ({ served }) => (served ? badge("good", "Served") : badge("warn", "Not served"))],
      ["Why", ({ why }) => richText(why)],
      ["Zone", ({ zone }) => zone],
      ["Priority", ({ priority }) => number(priority), "figure"],
      ["Weight", ({ weight }) => number(weight), "figure"],
    ],
    "It has no endpoint.",
  );
  return card("Endpoints", pager(loc, endpoints.length, "endpoints"), rows);
}

/** @param {Holders[]} holders */
function holderCard(holders) {
  const rows = table(
    holders,
    ({ version, current }) => `${version} ${current}`,
    [
      ["Version", ({ version }) => version ?? "none yet", "mono"],
      ["State", ({ current }) => (current ? badge("good", "Current") : badge("warn", "Not current"))],
      ["Clients", ({ nodes, clients }) => nameList(nodes, clients)],
    ],
    "No client subscribes to its endpoints.",
  );
  return card("Accepted versions", null, rows);
}

/** @param {ServiceDetail} service @param {PageLocation} loc */
function serviceCards(service, loc) {
  const { defined, protocol, balancer, remarks, version, endpoints } = service;
  const served = endpoints.filter((endpoint) => endpoint.served).length;
  const about = detailList([
    ["Defined at", definitions(defined)],
    ["Protocol", protocol],
    ["Balancer", balancer],
    ["Served", `${number(served)} of ${plural(endpoints.length, "endpoint")}`],
    ["Version", version && h("span.mono", {}, version)],
  ]);
  return [
    card(
      "Service",
      null,
      about,
      remarks.map((remark) => h("p.remark", {}, richText(remark))),
    ),
    endpointCard(endpoints, loc),
    routeCard("Routes to it", service.routes, loc, "routes"),
    policyCard(service.policies, loc, "policies"),
    holderCard(service.holders),
    card("Changes to the service", null, changeList(service.changes)),
  ];
}

/** @param {string} name @param {ProxyDetail} proxy @param {PageLocation} loc */
function proxyCards(name, proxy, loc) {
  const all =
    proxy.client_count > proxy.clients.length &&
    h("a", { href: viewHref("clients", { proxy: name }) }, `All ${number(proxy.client_count)}`);
  return [
    card(
      "Proxy",
      null,
      detailList([
        ["Defined at", definitions(proxy.defined)],
        ["Named by", plural(proxy.client_count, "Envoy")],
      ]),
    ),
    routeCard("Its routes", proxy.routes, loc, "proxy-routes"),
    policyCard(proxy.policies, loc, "proxy-policies"),
    card("Envoys", all, clientTable(proxy.clients, "No Envoy names this proxy.")),
    card("Changes to the proxy", null, changeList(proxy.changes)),
  ];
}

/** @param {Explanation} explanation */
function summary({ service, proxy, nodes, departures, nearest }) {
  const clients = nodes.length > 1 ? "the id of several clients" : "a client";
  const kinds = [service && "a service", proxy && "a proxy", nodes.length > 0 && clients].filter(Boolean);
  if (kinds.length) return capitalize(kinds.join(", and "));
  if (departures.length) return "A client that is not connected now";
  return [
    "No service, proxy or client has this name.",
    ...(nearest ? [" Did you mean ", nameLink(nearest), "?"] : []),
  ];
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function explainView(api, loc) {
  const name = loc.params.get("name") ?? "";
  const explanation = await api("explain", { name });
  const { service, proxy, nodes, departures, problems } = explanation;
  const title = name || "(no id)";
  const content = [
    heading(title, summary(explanation)),
    problems.length > 0 && card("Problems", null, problemList(problems)),
    service && serviceCards(service, loc),
    proxy && proxyCards(name, proxy, loc),
    nodes.map(nodeCard),
    departures.length > 0 && departureCard(departures),
  ];
  return { title, content };
}

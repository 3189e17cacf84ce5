// The lists of services and proxies.

import {
  badge,
  card,
  filterInput,
  heading,
  muted,
  nameLink,
  nameList,
  offsetOf,
  PAGE_SIZE,
  pager,
  table,
} from "./components.js";
import { h } from "./dom.js";
import { number, plural } from "./format.js";
import { viewHref } from "./location.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen, Tone } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

/**
 * Having no endpoints is an error only for a service that is in use.
 * @param {ServiceSummary} service
 * @returns {[Tone, string]}
 */
export function health({ endpoints, served, proxies, asked_for }) {
  const label = endpoints ? `${number(served)} of ${number(endpoints)} served` : "No endpoints";
  if (!served) return [asked_for || proxies.length ? "bad" : "idle", label];
  return served < endpoints ? ["warn", label] : ["good", plural(served, "endpoint")];
}

/** @param {ServiceSummary[]} services @param {string} empty */
export function serviceTable(services, empty) {
  return table(
    services,
    ({ name }) => name,
    [
      ["Service", ({ name }) => nameLink(name)],
      ["Endpoints", (service) => badge(...health(service))],
      ["Sources", ({ sources }) => sources.join(", "), "optional"],
      ["Proxies", ({ proxies }) => nameList(proxies.slice(0, 3), proxies.length)],
      ["Subscribed on this replica", ({ asked_for }) => (asked_for ? "Yes" : muted("No")), "optional"],
    ],
    empty,
  );
}

/** @param {ProxySummary[]} proxies @param {string} search in any letter case */
export function proxyCard(proxies, search) {
  const matching = proxies.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  if (!matching.length) return null;
  const rows = table(
    matching,
    ({ name }) => name,
    [
      ["Proxy", ({ name }) => nameLink(name)],
      ["Listeners", ({ listeners }) => listeners.join(", "), "mono"],
      ["Routes to", ({ services }) => plural(services, "service")],
      [
        "Clients",
        ({ name }) => h("a", { href: viewHref("clients", { proxy: name }) }, "Its Envoys"),
        "optional",
      ],
    ],
    "",
  );
  return card("Proxies", proxies.length >= 100 && "Among the first 100", rows);
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function servicesView(api, loc) {
  const search = loc.params.get("search");
  const { matching, services, proxies } = await api("services", {
    search,
    offset: offsetOf(loc),
    limit: PAGE_SIZE,
  });
  const tools = h("div.tools", {}, filterInput(loc, "Filter by name"), pager(loc, matching));
  const content = [
    heading(
      "Services",
      `${plural(matching, search ? "matching service" : "service")}, as this replica has them`,
    ),
    h(
      "section.card",
      {},
      tools,
      serviceTable(services, search ? "No service matches." : "No source has a service."),
    ),
    proxyCard(proxies, search ?? ""),
  ];
  return { title: "Services", content };
}

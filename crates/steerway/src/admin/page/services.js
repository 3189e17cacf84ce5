// The lists of services and proxies.

import { h } from "./dom.js";
import {
  card,
  filter,
  heading,
  mark,
  named,
  nameList,
  offsetOf,
  PAGE_SIZE,
  pager,
  quiet,
  table,
} from "./parts.js";
import { to } from "./place.js";
import { number, some } from "./words.js";

/** @import { Ask } from "./api.js" */
/** @import { Screen, Tone } from "./parts.js" */
/** @import { Place } from "./place.js" */

/**
 * To have no endpoint is a fault only in a service that is in use.
 * @param {ServiceSummary} service
 * @returns {[Tone, string]}
 */
export function health({ endpoints, served, proxies, asked_for }) {
  const words = endpoints ? `${number(served)} of ${number(endpoints)} served` : "No endpoints";
  if (!served) return [asked_for || proxies.length ? "bad" : "idle", words];
  return served < endpoints ? ["warn", words] : ["good", some(served, "endpoint")];
}

/** @param {ServiceSummary[]} services @param {string} empty */
export function serviceTable(services, empty) {
  return table(
    services,
    ({ name }) => name,
    [
      ["Service", ({ name }) => named(name)],
      ["Endpoints", (service) => mark(...health(service))],
      ["Sources", ({ sources }) => sources.join(", "), "spare"],
      ["Proxies", ({ proxies }) => nameList(proxies.slice(0, 3), proxies.length)],
      ["Asked for on this replica", ({ asked_for }) => (asked_for ? "Yes" : quiet("No")), "spare"],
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
      ["Proxy", ({ name }) => named(name)],
      ["Listeners", ({ listeners }) => listeners.join(", "), "mono"],
      ["Routes to", ({ services }) => some(services, "service")],
      ["Clients", ({ name }) => h("a", { href: to("clients", { proxy: name }) }, "Its Envoys"), "spare"],
    ],
    "",
  );
  return card("Proxies", proxies.length >= 100 && "Of the first 100", rows);
}

/** @param {Ask} ask @param {Place} place @returns {Promise<Screen>} */
export async function servicesView(ask, place) {
  const search = place.params.get("search");
  const { matching, services, proxies } = await ask("services", {
    search,
    offset: offsetOf(place),
    limit: PAGE_SIZE,
  });
  const tools = h("div.tools", {}, filter(place, "Filter by name"), pager(place, matching));
  const content = [
    heading(
      "Services",
      `${some(matching, search ? "matching service" : "service")}, as this replica has them`,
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

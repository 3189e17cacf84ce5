// The list of proxies.

import { filterInput, heading, listCard, nameLink, offsetOf, PAGE_SIZE, pager, table } from "./components.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { viewHref } from "./location.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

/** @param {ProxySummary[]} proxies @param {string} empty */
export function proxyTable(proxies, empty) {
  return table(
    proxies,
    ({ name }) => name,
    [
      ["Proxy", ({ name }) => nameLink(name)],
      ["Listeners", ({ listeners }) => listeners.join(", "), "mono"],
      ["Sends to", ({ services }) => plural(services, "service")],
      ["Clients", ({ name }) => h("a", { href: viewHref("clients", { proxy: name }) }, "Its Envoys")],
    ],
    empty,
  );
}

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function proxiesView(api, loc) {
  const search = loc.params.get("search");
  const query = { limit: 0, proxy_search: search, proxy_offset: offsetOf(loc), proxy_limit: PAGE_SIZE };
  const { matching_proxies: matching, proxies } = await api("services", query);
  const adjective = search ? "matching " : "";
  const empty = search ? "No proxy matches." : "This replica has no proxy.";
  const content = [
    heading("Proxies", `${plural(matching, `${adjective}proxy`, `${adjective}proxies`)} on this replica`),
    listCard(
      "Proxies",
      [filterInput(loc, "Filter by name"), pager(loc, matching, "proxies")],
      proxyTable(proxies, matching ? "" : empty),
    ),
  ];
  return { title: "Proxies", content };
}

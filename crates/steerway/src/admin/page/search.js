// Services, proxies and clients that match what is typed.

import { clientTable } from "./clients.js";
import { card, heading } from "./components.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { explainHref, viewHref } from "./location.js";
import { proxyCard, serviceTable } from "./services.js";

/** @import { ApiClient } from "./api.js" */
/** @import { Screen } from "./components.js" */
/** @import { PageLocation } from "./location.js" */

const SHOWN = 10;

/** @param {ApiClient} api @param {PageLocation} loc @returns {Promise<Screen>} */
export async function searchView(api, loc) {
  const search = loc.params.get("search") ?? "";
  const query = { search, limit: SHOWN };
  const [serviceList, status] = await Promise.all([api("services", query), api("status", query)]);
  const all = (/** @type {string} */ view, /** @type {number} */ count) =>
    count > SHOWN && h("a", { href: viewHref(view, { search }) }, `All ${number(count)}`);
  const found = [
    serviceList.matching > 0 &&
      card("Services", all("services", serviceList.matching), serviceTable(serviceList.services, "")),
    proxyCard(serviceList.proxies, search),
    status.matching > 0 && card("Clients", all("clients", status.matching), clientTable(status.clients, "")),
  ];
  const summary = found.some(Boolean)
    ? [
        h("kbd", {}, "Enter"),
        " opens the best match, ",
        h("kbd", {}, "↓"),
        " picks another, and ",
        h("kbd", {}, "Esc"),
        " goes back.",
      ]
    : [
        "Nothing matches. ",
        h("a", { href: explainHref(search) }, "Look for a near name, or a client that has left"),
        ".",
      ];
  return { title: "Search", content: [heading(`Search for “${search}”`, summary), ...found] };
}
